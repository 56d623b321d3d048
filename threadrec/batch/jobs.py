"""The work itself. `work` is the one function that runs, whether in this process, a pool or a cluster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from threadrec.batch.batches import Batch, BatchPlace
from threadrec.batch.results import PageResult
from threadrec.discussion import ReplyTree, Thread, in_batches
from threadrec.errors import SectionNotFound, ThreadrecError, named, with_name
from threadrec.export.pages import PageTrees, written_tree
from threadrec.export.rows import finding_row, json_lines, rows
from threadrec.indent.findings import Options, Repair
from threadrec.indent.repair import repair, repair_all
from threadrec.scoring.protocol import Scorer
from threadrec.sources.formats import Discussion, Item
from threadrec.sources.pages import Page, PageBytes, Skipped
from threadrec.sources.rewriting import Rewrite
from threadrec.tree import link_all
from threadrec.wikitext.detection import check_readable

Readable = Page | Discussion


@dataclass(frozen=True, slots=True)
class Scoring:
    """Which scorer to use. Only this travels to a worker, which loads the model once."""

    model: Path | None = None
    modified: int = 0
    """A worker that outlives a run must notice a retrained model."""
    flat: bool = False
    kind: Literal["ranker", "lexical-pairs"] = "ranker"

    @classmethod
    def of(
        cls, model: Path | None, flat: bool = False, kind: Literal["ranker", "lexical-pairs"] = "ranker"
    ) -> Scoring:
        if model is None:
            return cls(None, 0, flat, kind)
        with named(model):
            return cls(model.absolute(), model.stat().st_mtime_ns, flat, kind)

    def load(self) -> Scorer:
        return _load(self)


@lru_cache(maxsize=1)
def _load(scoring: Scoring) -> Scorer:

    from threadrec.scoring.model import load_model  # noqa: PLC0415 - markup rules do without numpy

    return load_model(scoring.model).scorer(flat=scoring.flat, kind=scoring.kind)


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportJob:
    scoring: Scoring | None
    """None takes the tree as it is written."""
    section: str | None = None
    as_lines: bool = True
    """Whether to return JSON lines, or the trees."""

    def run(self, items: Sequence[Readable]) -> list[PageResult]:
        """Export each item.

        Pages are scored together, since the fixed cost of a call outweighs that of a small page.
        """
        read = [self._read(item) for item in items]
        trees = iter(self._link([thread for each in read if isinstance(each, list) for thread in each]))
        return [
            self._result(item, [next(trees) for _ in each]) if isinstance(each, list) else each
            for item, each in zip(items, read, strict=True)
        ]

    def _read(self, item: Readable) -> list[Thread] | PageResult:
        if isinstance(item, Discussion):
            if self.section in (None, item.thread.title, item.thread.id):
                return [item.thread]
            return PageResult(no_section=f"{item.name}: no thread has the title or id {self.section!r}")
        try:
            threads = item.threads(self.section)
            _check_readable(item, threads, self.section)
        except ThreadrecError as error:
            return _refusal(error)
        return threads

    def _link(self, threads: list[Thread]) -> list[ReplyTree]:
        if self.scoring is None or not threads:
            return [written_tree(thread) for thread in threads]

        scorer = self.scoring.load()
        batches = in_batches(threads, lambda thread: thread)
        return [tree for batch in batches for tree in link_all(batch, scorer.score(batch))]

    def _result(self, item: Readable, trees: list[ReplyTree]) -> PageResult:
        source = item.source if isinstance(item, Page) else {}
        records = (row for tree in trees for row in rows(item.name, tree, source))
        return PageResult(
            name=item.name,
            language=trees[0].thread.language if trees else "en",
            is_page=isinstance(item, Page),
            threads=len(trees),
            turns=sum(len(tree.parents) for tree in trees),
            lines=json_lines(records) if self.as_lines else b"",
            trees=None if self.as_lines else PageTrees(item.name, trees, source),
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class RepairJob:
    options: Options
    scoring: Scoring | None
    """None where no rule needs a model."""
    with_lines: bool = False
    with_text: bool = False

    def run(self, items: Sequence[Readable]) -> list[PageResult]:
        """Repair each page. Any error among several pages is raised, so that each is then tried alone."""

        pages = [item for item in items if isinstance(item, Page)]
        if len(pages) < len(items):
            raise ThreadrecError("a flat discussion has no indentation to repair")
        if len(pages) == 1:
            return [self.repair(pages[0])]
        given = ((page.text, within_anchor(self.options, page), page.language) for page in pages)
        repairs = list(zip(pages, repair_all(given, self._scorer(self.options)), strict=True))
        for page, done in repairs:
            _check_readable(page, done.threads, self.options.section)
        return [self.result(page, done) for page, done in repairs]

    def repair(self, page: Page) -> PageResult:
        try:
            done = self.mend(page, self.options)
        except ThreadrecError as error:
            return replace(_refusal(error), name=page.name, rewrite=self._rewrite(page, page.text))
        return self.result(page, done)

    def mend(self, page: Page, options: Options) -> Repair:

        scorer = self._scorer(options)
        with named(page.name):
            done = repair(page.text, scorer, within_anchor(options, page), page.language)
        _check_readable(page, done.threads, options.section)
        return done

    def result(self, page: Page, done: Repair) -> PageResult:
        records = (finding_row(page.name, finding, page.source) for finding in done.findings)
        return PageResult(
            name=page.name,
            language=page.language.code,
            threads=len(done.threads),
            turns=sum(len(thread.turns) for thread in done.threads),
            changed=done.text != page.text,
            findings=done.findings,
            lines=json_lines(records) if self.with_lines else b"",
            rewrite=self._rewrite(page, done.text),
        )

    def _scorer(self, options: Options) -> Scorer | None:
        return self.scoring.load() if self.scoring and options.needs_model else None

    def _rewrite(self, page: Page, text: str) -> Rewrite | None:
        return Rewrite(page.name, page.text, text, page.encoding, page.path) if self.with_text else None


Job = ExportJob | RepairJob


def within_anchor(options: Options, page: Page) -> Options:
    """The options with the section that the page's URL names, unless they name one."""
    return replace(options, section=page.section) if options.section is None and page.section else options


class _Unreadable(ThreadrecError):
    """Most of a page's signatures are in a form that is not known."""


def _check_readable(page: Page, threads: Sequence[Thread], section: str | None) -> None:

    try:
        check_readable(page.text, page.language, threads, section or page.section)
    except ThreadrecError as error:
        raise _Unreadable(f"{page.name}: {error}") from None


def _refusal(error: ThreadrecError) -> PageResult:
    if isinstance(error, SectionNotFound):
        return PageResult(no_section=str(error))
    return PageResult(skipped=Skipped(str(error), failed=not isinstance(error, _Unreadable)))


def work(job: Job, lang: str | None, batch: Batch) -> tuple[BatchPlace, list[PageResult]]:
    """A result for each item. A bad page costs only itself."""
    if job.scoring:
        job.scoring.load()  # A model that will not load is the run's failure, not a page's.
    opened = [_open(item, lang) for item in batch.items]
    done = iter(_isolated(job, [each for each in opened if not isinstance(each, Skipped)]))
    return batch.place, [
        PageResult(skipped=each) if isinstance(each, Skipped) else _placed(next(done), batch.dump)
        for each in opened
    ]


def _open(item: Item, lang: str | None) -> Readable | Skipped:
    if not isinstance(item, PageBytes):
        return item
    try:
        return item.decoded(lang)
    except Exception as error:
        return _failure(item.name, error)


def _isolated(job: Job, items: Sequence[Readable]) -> list[PageResult]:
    try:
        return job.run(items)
    except Exception as error:
        if len(items) == 1:
            return [PageResult(skipped=_failure(items[0].name, error))]
    return [result for item in items for result in _isolated(job, [item])]


def _failure(name: str, error: Exception) -> Skipped:
    if isinstance(error, ThreadrecError):
        return Skipped(with_name(name, str(error)))
    if isinstance(error, MemoryError):
        return Skipped(f"{name}: out of memory")
    return Skipped(f"{name}: a bug in threadrec; please report it with this page: {error!r:.200}")


def _placed(result: PageResult, dump: str | None) -> PageResult:
    """The result, with its dump's name before any complaint: a title does not say which file it is in."""
    if not (dump and result.skipped):
        return result
    return replace(result, skipped=replace(result.skipped, message=f"{dump}: {result.skipped.message}"))
