"""`fix-indent --save`: fetch, repair, show, ask and save, one page after another."""

from __future__ import annotations

import functools
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import click

from threadrec.cli import terminal
from threadrec.errors import ThreadrecError
from threadrec.indent.findings import MARKUP_RULES, RULES, Options, Repair
from threadrec.sources.pages import Page, is_remote, is_url

if TYPE_CHECKING:
    from threadrec.sources.wiki import Wiki
    from threadrec.sources.wiki_client import Credentials

ATTEMPTS = 3
DEFAULT_THROTTLE = 10.0
_LONGEST_SUMMARY = 500
_NO_DISCUSSION = "no comment is signed, so this may be no discussion"


@dataclass(frozen=True, slots=True, kw_only=True)
class Saving:
    """What the options of `--save` ask for."""

    yes: bool = False
    summary: str | None = None
    throttle: float | None = None
    include_archives: bool = False
    include_user_talk: bool = False


_OPTIONS = (
    click.option("--save", is_flag=True, help="Show the diff, ask, and save the page to its wiki."),
    click.option(
        "--yes",
        is_flag=True,
        help="Save without asking, as a bot: markup rules only, unless --select names wrong-parent.",
    ),
    click.option("--summary", metavar="TEXT", help="Add this to the edit summary."),
    click.option(
        "--throttle",
        metavar="SECONDS",
        type=click.FloatRange(0, 86_400),
        help=f"The least time between saves.  [default: {DEFAULT_THROTTLE:g}]",
    ),
    click.option("--include-archives", is_flag=True, help="With --yes, save archives too."),
    click.option("--include-user-talk", is_flag=True, help="With --yes, save user talk pages too."),
)


def options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of saving to a command, which gets them as one argument, `saving`."""

    @functools.wraps(command)
    def with_saving(*args: Any, save: bool, **arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in Saving.__dataclass_fields__}
        for name, value in given.items():
            if not save and value is not None and value is not False:
                raise click.UsageError(f"--{name.replace('_', '-')} needs --save")
        return command(*args, saving=Saving(**given) if save else None, **arguments)

    for option in reversed(_OPTIONS):
        with_saving = option(with_saving)
    return with_saving


def edit_summary(repair: Repair, addition: str | None) -> str:
    """It links to the section, if only one changed."""
    fixed = [finding for finding in repair.findings if finding.fixed]
    counts = Counter(finding.rule for finding in fixed)
    anchors = {finding.thread for finding in fixed}
    section = anchors.pop() if len(anchors) == 1 else None
    rules = ", ".join(f"{rule} ({counts[rule]})" for rule in RULES if counts[rule])
    summary = f"Repair indentation with threadrec: {rules}" + (f"; {addition}" if addition else "")
    # A heading that the wiki would read as markup is left out, and a long one must not crowd out the rules.
    if section and len(section) <= 200 and not any(mark in section for mark in ("*/", "[[", "]]", "\n")):
        summary = f"/* {section.replace('_', ' ')} */ {summary}"
    return summary[:_LONGEST_SUMMARY]


def _credentials() -> Credentials:
    from threadrec.sources.wiki_client import Credentials, environment_credentials

    if not sys.stdin.isatty():
        return environment_credentials()
    return Credentials(
        os.environ.get("THREADREC_USERNAME")
        or click.prompt("User name (as at Special:BotPasswords)", err=True),
        os.environ.get("THREADREC_PASSWORD") or click.prompt("Bot password", hide_input=True, err=True),
    )


@dataclass(kw_only=True)
class _Saver:
    saving: Saving
    lang: str | None
    options: Options
    mend: Callable[[Page, Options], Repair]
    show: Callable[[Page, Repair], None]
    decide: Callable[[Page, Options], Options] | None
    next_save: float = 0
    stopped: bool = False
    interrupted: bool = False

    def work_on(self, wiki: Wiki, target: str) -> str:
        """Returns what became of the page."""
        from threadrec.sources.wiki import EditConflict, named

        with named(target):
            wiki.check_can_save()
        page = wiki.fetch(target, self.lang)
        if not wiki.is_current(page) and wiki.fetch(target, self.lang).revision_id == page.revision_id:
            raise ThreadrecError(f"{target}: an old revision; saving it would undo the later edits")
        for _ in range(ATTEMPTS):
            try:
                return self._attempt(wiki, page)
            except EditConflict:
                terminal.warn(f"{target}: someone else has edited the page; working it out again")
                newest = wiki.fetch(page.title or target, self.lang)
                if newest.page_id != page.page_id:
                    raise ThreadrecError(
                        f"{target}: not saved, since another page now has this title"
                    ) from None
                page = replace(newest, name=page.name, section=page.section)
        raise ThreadrecError(f"{target}: not saved, since the page changed {ATTEMPTS} times meanwhile")

    def _attempt(self, wiki: Wiki, page: Page) -> str:
        if self.saving.yes and (reason := self._reason_to_skip(wiki, page)):
            return f"skipped: {reason}"
        repair = self.mend(page, self._decided(page))
        if not any(turn.signed for thread in repair.threads for turn in thread.turns):
            # In an article, a blank line between two lists may well be meant.
            if self.saving.yes:
                return f"skipped: {_NO_DISCUSSION}"
            terminal.warn(f"{page.name}: {_NO_DISCUSSION}")
        self.show(page, repair)
        if repair.text == page.text:
            return "nothing to save"
        if self.interrupted:
            return "not saved"
        summary = edit_summary(repair, self.saving.summary)
        if not self.saving.yes and not self._confirmed(wiki, page, summary):
            return "not saved"
        time.sleep(max(0, self.next_save - time.monotonic()))
        minor = all(finding.rule in MARKUP_RULES for finding in repair.findings if finding.fixed)
        revision = wiki.save(page, repair.text, summary, minor=minor, bot=self.saving.yes)
        throttle = self.saving.throttle
        self.next_save = time.monotonic() + (DEFAULT_THROTTLE if throttle is None else throttle)
        return f"saved as revision {revision}" if revision else "the wiki already has this text"

    def _decided(self, page: Page) -> Options:
        if self.decide is None:
            return self.options
        from threadrec.cli.interactive import Stopped

        try:
            return self.decide(page, self.options)
        except Stopped as stop:
            self.stopped, self.interrupted = True, stop.interrupted
            return stop.options

    def _reason_to_skip(self, wiki: Wiki, page: Page) -> str | None:
        from threadrec.sources.wiki import named
        from threadrec.sources.wiki_etiquette import excludes_bot, is_archive, is_user_talk

        if not self.saving.include_user_talk and is_user_talk(page):
            return "a user talk page (see --include-user-talk)"
        if not self.saving.include_archives and is_archive(page):
            return "an archive (see --include-archives)"
        if wiki.client.user is None:
            with named(page.name):
                wiki.log_in()
        return "it is closed to this bot" if excludes_bot(page, wiki.client.user or "") else None

    def _confirmed(self, wiki: Wiki, page: Page, summary: str) -> bool:
        from threadrec.sources.wiki_etiquette import is_archive

        sys.stdout.flush()
        if is_archive(page):
            terminal.warn(f"{page.title} looks like an archive, and archives are usually left as they are")
        terminal.note(f"Edit summary: {terminal.printable(summary)}")
        question = terminal.printable(f"Save {page.title} on {wiki.client.address.parts.netloc}?")
        click.echo(f"{question} [y/N] ", nl=False, err=True)
        answer = sys.stdin.readline()
        if not answer or not sys.stdin.isatty():
            click.echo(err=True)
        if not answer:
            self.stopped = True
            raise ThreadrecError(f"{page.name}: not saved, since no answer came; bots pass --yes")
        return answer.strip().lower() in ("y", "yes")


def save_pages(
    targets: Sequence[str],
    saving: Saving,
    *,
    wiki: str | None,
    lang: str | None,
    options: Options,
    select: frozenset[str] | None,
    mend: Callable[[Page, Options], Repair],
    show: Callable[[Page, Repair], None],
    decide: Callable[[Page, Options], Options] | None = None,
) -> int:
    """Returns the exit code. A page that fails costs only itself, but a failed login ends the run."""
    from threadrec.cli.main import EXIT_ERROR, EXIT_INTERRUPTED
    from threadrec.sources.wiki import Wikis
    from threadrec.sources.wiki_client import LoginError

    if local := [target for target in targets if not is_remote(target, wiki)]:
        raise click.UsageError(
            f"--save needs a page's URL, or a title with --wiki, and {local[0]!r} is neither; "
            "for a file, use --in-place"
        )
    if saving.yes and decide:
        raise click.UsageError("--yes and --interactive cannot be used together")
    if saving.yes and "wrong-parent" not in (select or ()):
        if options.accept:
            raise click.UsageError("--yes applies new parents only if --select names wrong-parent")
        options = replace(options, rules=options.rules & frozenset(MARKUP_RULES))
    saver = _Saver(saving=saving, lang=lang, options=options, mend=mend, show=show, decide=decide)
    wikis = Wikis(_credentials, saving_to=[target if is_url(target) else str(wiki) for target in targets])
    status = 0
    for target in dict.fromkeys(targets):
        try:
            terminal.note(terminal.printable(f"{target}: {saver.work_on(wikis.of(target, wiki), target)}"))
        except click.Abort:
            raise KeyboardInterrupt from None
        except ThreadrecError as error:
            terminal.error(str(error))
            status = EXIT_ERROR
            if isinstance(error, LoginError):
                break
        if saver.stopped:
            break
    return EXIT_INTERRUPTED if saver.interrupted else status
