"""The work of `fix-indent` on one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from threadrec.batch.jobs import Readable, Scoring, refusal, require_readable
from threadrec.batch.results import PageResult
from threadrec.errors import ThreadrecError, named
from threadrec.export.rows import finding_row, json_lines
from threadrec.indent.editor import ChoiceRefused, require_made
from threadrec.indent.findings import Options, Repair
from threadrec.indent.repair import repair, repair_all
from threadrec.scoring.protocol import Scorer
from threadrec.sources.pages import Page
from threadrec.sources.rewriting import Rewrite


@dataclass(frozen=True, slots=True, kw_only=True)
class RepairJob:
    options: Options
    scoring: Scoring | None
    """None where no rule needs a model."""
    with_lines: bool = False
    with_text: bool = False
    lenient: bool = False
    """Whether a move that the editor asked for may stay unmade, as after a question that warned of it."""

    def run(self, items: Sequence[Readable]) -> list[PageResult]:
        """Repair each page. An error in repairing several is raised, so that each is then tried alone."""
        pages = [item for item in items if isinstance(item, Page)]
        if len(pages) < len(items):
            raise ThreadrecError("a flat discussion has no indentation to repair")
        if len(pages) == 1:
            return [self.repair(pages[0])]
        given = ((page.text, within_anchor(self.options, page), page.language) for page in pages)
        return list(map(self.repair, pages, repair_all(given, self._scorer(self.options))))

    def repair(self, page: Page, done: Repair | None = None) -> PageResult:
        """The page's result, or why it has none. `done` is its repair, if that is made already."""
        try:
            done = self._checked(page, done, self.options) if done else self.mend(page, self.options)
        except ThreadrecError as error:
            rewrite = None if isinstance(error, ChoiceRefused) else self._rewrite(page, page.text)
            return replace(refusal(error), name=page.name, rewrite=rewrite)
        return self.result(page, done)

    def mend(self, page: Page, options: Options) -> Repair:
        scorer = self._scorer(options)
        with named(page.name):
            done = repair(page.text, scorer, within_anchor(options, page), page.language)
        return self._checked(page, done, options)

    def _checked(self, page: Page, done: Repair, options: Options) -> Repair:
        require_readable(page, done.threads, options.section)
        if options.follows_editor and not self.lenient:
            with named(page.name):
                require_made(done, options)
        return done

    def result(self, page: Page, done: Repair) -> PageResult:
        records = (finding_row(page.name, finding, page.source) for finding in done.findings)
        recent = [thread for thread in done.threads if not self.options.is_too_old(thread)]
        closed = [] if self.options.include_closed else [sum(t.closed for t in each.turns) for each in recent]
        return PageResult(
            name=page.name,
            language=page.language.code,
            threads=len(done.threads),
            turns=sum(len(thread.turns) for thread in done.threads),
            closed_threads=sum(map(bool, closed)),
            closed_turns=sum(closed),
            old_threads=len(done.threads) - len(recent),
            changed=done.text != page.text,
            findings=done.findings,
            lines=json_lines(records) if self.with_lines else b"",
            rewrite=self._rewrite(page, done.text),
        )

    def _scorer(self, options: Options) -> Scorer | None:
        return self.scoring.load() if self.scoring and options.needs_model else None

    def _rewrite(self, page: Page, text: str) -> Rewrite | None:
        return Rewrite(page.name, page.text, text, page.encoding, page.path) if self.with_text else None


def within_anchor(options: Options, page: Page) -> Options:
    """The options with the section that the page's URL names, unless they name one."""
    return replace(options, section=page.section) if options.section is None and page.section else options
