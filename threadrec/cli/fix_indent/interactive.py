"""`fix-indent --interactive`: a question in the terminal for each proposed parent."""

import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from threadrec.app.excerpts import pieces
from threadrec.batch.repair_job import RepairJob, within_anchor
from threadrec.cli import terminal
from threadrec.discussion import Thread
from threadrec.errors import ThreadrecError, named
from threadrec.export.captions import mention, time_of, title_of
from threadrec.indent.findings import Options
from threadrec.indent.review import Answer, Proposal, can_show, review, still_applying
from threadrec.scoring.protocol import Scorer
from threadrec.sources.articles import Articles
from threadrec.sources.discussions.decisions import DecisionFile
from threadrec.sources.pages import Page
from threadrec.text import count, printable, shortened, wrapped

ANSWERS = ("yes", "no", "another", "skip", "quit")
HELP = """\
  y  yes: move it under the proposed parent
  n  no: the written parent is right
  a  another parent is right; choose it from a list
  s  skip: leave it as written, and record no decision
  q  quit: apply the answers so far, and leave the rest as written"""
BIASED = "They cover only turns that the model doubted, so they are a biased sample."

Decided = dict[int, int | None]
"""The parents that the editor chose in one thread, by turn."""


class Stopped(Exception):
    """The editor left before the last question. `options` apply the answers given until then."""

    def __init__(self, options: Options, interrupted: bool) -> None:
        super().__init__()
        self.options, self.interrupted = options, interrupted


def decide(
    page: Page,
    scorer: Scorer | None,
    options: Options,
    *,
    decisions: Path | None = None,
    answers: dict[str, Answer] | None = None,
    asks: bool = True,
) -> Options:
    """Ask about each proposed parent, and return the options that apply exactly the answers.

    `answers` holds those given on an earlier revision of the page. The ones that still apply are not asked
    for again, and the new ones are added.
    """
    try:
        file = DecisionFile(decisions) if decisions else None
    except ThreadrecError as error:  # no fault of this page, so it ends the whole run
        raise click.BadParameter(printable(str(error)), param_hint="--decisions") from None
    reviewed = review(page.text, scorer, options, page.language)
    proposals, answers = reviewed.proposals, {} if answers is None else answers
    _forget_outdated(answers, reviewed.default.threads)
    unanswered = [each for each in proposals if asks and each.finding.turn not in answers]
    title, group = page.title or Path(page.name).stem, Articles().of(page) if file else ""
    decided: dict[str, Decided] = {}
    answer = ""
    try:
        for number, proposal in enumerate(unanswered, 1):
            _show(proposal, f"[{number}/{len(unanswered)}] {page.name}:{proposal.finding.line}")
            in_thread = decided.setdefault(proposal.thread.id, {})
            moves = _moves(proposal.thread, answers)
            if (answer := _ask(proposal, proposals, moves)) == "quit":
                break
            parent = moves.get(proposal.turn, proposal.written_parent)
            answers[proposal.finding.turn] = Answer.of(proposal.thread, proposal.turn, parent)
            if answer != "skip":
                in_thread[proposal.turn] = parent
            if file and answer != "skip":  # saved at once, so that even a killed terminal loses nothing
                try:
                    file.record(title, group, proposal.thread, in_thread)
                except ThreadrecError as error:
                    terminal.error(f"{error}; further answers are applied to the page, but not saved")
                    file = None
    except EOFError:
        answer = "quit"
    except KeyboardInterrupt:
        if not any(decided.values()):
            raise
        answer = "interrupt"
        terminal.note("")
    if file and (total := sum(map(len, decided.values()))):
        terminal.note(f"Saved {count(total, 'decision')} in {printable(str(decisions))}. {BIASED}")
    chosen = _applying(options, proposals, answers)
    if answer in ("quit", "interrupt"):
        raise Stopped(chosen, interrupted=answer == "interrupt")
    return chosen


def _forget_outdated(answers: dict[str, Answer], threads: Sequence[Thread]) -> None:
    if answers:
        kept = still_applying(answers, threads)
        terminal.note(f"Keeping {len(kept):,} of your {count(len(answers), 'answer')}.")
        answers.clear()
        answers.update(kept)


def _moves(thread: Thread, answers: dict[str, Answer]) -> Decided:
    indexes = {turn.id: index for index, turn in enumerate(thread.turns)}
    return {
        indexes[turn]: indexes.get(answers[turn].parent or "") for turn in indexes.keys() & answers.keys()
    }


def _applying(options: Options, proposals: Sequence[Proposal], answers: dict[str, Answer]) -> Options:
    """The options for the answers. A yes is accepted as well, so that its finding keeps its evidence."""
    moves = {turn: each.parent for turn, each in answers.items() if each.parent != each.written_parent}
    proposed = {(each.finding.turn, each.finding.parent) for each in proposals}
    accept = frozenset(turn for turn, _ in moves.items() & proposed)
    return replace(options, accept=accept, parents=moves)


def _show(proposal: Proposal, place: str) -> None:
    thread, finding = proposal.thread, proposal.finding
    terminal.note(f"\n{_styled(printable(place), bold=True)}  {shortened(title_of(thread), 60)}")
    _show_parent("Written parent: ", thread, proposal.written_parent, "yellow")
    _show_parent("Proposed parent: ", thread, proposal.parent, "cyan")
    _show_byline("The turn: ", thread, proposal.turn, bold=True)
    excerpts = [fact.excerpt for fact in finding.evidence]
    short = "".join(
        " […] " if piece.folded else piece.text
        for piece in pieces(thread.turns[proposal.turn].text, excerpts, 400)
    )
    marked = pieces("\n".join(wrapped(short, _width(), 20)), excerpts, len(short))
    text = "".join(_styled(piece.text, reverse=True) if piece.marked else piece.text for piece in marked)
    terminal.note("    " + text.replace("\n", "\n    "))
    reasons = "; ".join(fact.reason for fact in finding.evidence) or finding.message
    lines = "\n    ".join(wrapped(reasons, _width() - 4, 4))
    terminal.note(f"  {_styled(f'{finding.confidence:.0%}', bold=True)}: {lines}")


def _show_byline(role: str, thread: Thread, index: int | None, **style: Any) -> None:
    time = "" if index is None else time_of(thread.turns[index])
    terminal.note(f"  {_styled(role + mention(thread, index), **style)}  {_styled(time, dim=True)}".rstrip())


def _show_parent(role: str, thread: Thread, index: int | None, colour: str) -> None:
    _show_byline(role, thread, index, fg=colour)
    for line in [] if index is None else wrapped(thread.turns[index].text, _width(), 3):
        terminal.note(f"    {line}")


def _ask(proposal: Proposal, proposals: Sequence[Proposal], decided: Decided) -> str:
    """Put the choice, if the answer makes one, into `decided`."""
    question = f"Does it answer {mention(proposal.thread, proposal.parent)}?"
    showable = partial(can_show, proposal, proposals=proposals, decided=decided)
    if not showable(proposal.parent):
        terminal.note(
            "  After your other answers, indentation cannot show this parent; a yes only records it."
        )
    elif not showable(proposal.written_parent):
        terminal.note("  A move that you accepted above can be shown only if this turn moves too.")
    while True:
        typed = _read(f"{question} [y]es, [n]o, [a]nother parent, [s]kip, [q]uit: ")
        answer = next((word for word in ANSWERS if typed and word.startswith(typed)), None)
        if answer in ("yes", "no"):
            decided[proposal.turn] = proposal.parent if answer == "yes" else proposal.written_parent
        elif answer is None:
            terminal.note(HELP)
            continue
        elif answer == "another" and not _ask_for_parent(proposal, showable, decided):
            continue
        return answer


def _ask_for_parent(proposal: Proposal, showable: Callable[[int | None], bool], decided: Decided) -> bool:
    thread = proposal.thread
    candidates = {str(number): index for number, index in enumerate([None, *range(proposal.turn)])}
    hidden = {index for index in candidates.values() if not showable(index)}
    for number, index in candidates.items():
        words = "" if index is None else f": {thread.turns[index].text[:400]}"
        line = shortened(mention(thread, index) + words, _width() - 4)
        terminal.note(f"  {number:>3}{'*' if index in hidden else ' '} {line}")
    if hidden:
        terminal.note(
            "  * Indentation cannot show this parent without moving the turn, so the choice is only recorded."
        )
    while typed := _read(f"Which one? 0 to {proposal.turn}, or Enter to go back: "):
        if typed in candidates:
            decided[proposal.turn] = candidates[typed]
            return True
    return False


def _read(prompt: str) -> str:
    # Both input() and click.prompt write to stdout, where the repaired page goes.
    click.echo(_styled(prompt, bold=True), nl=False, err=True)
    line = sys.stdin.buffer.readline()
    if not (line and sys.stdin.isatty()):
        terminal.note("")
    if not line:
        raise EOFError
    return line.decode(errors="replace").strip().lower()


def _styled(text: str, **style: Any) -> str:
    return terminal.styled(text, err=True, **style)


def _width() -> int:
    return max(30, min(shutil.get_terminal_size().columns, 100) - 6)


def decide_for_job(
    page: Page, job: RepairJob, options: Options, decisions: Path | None, **earlier: Any
) -> Options:
    """Ask about a page with the job's model, and within the section that its URL names."""
    scorer = job.scoring.load() if job.scoring else None
    with named(page.name, ThreadrecError):
        return decide(page, scorer, within_anchor(options, page), decisions=decisions, **earlier)
