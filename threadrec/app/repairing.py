"""A page's repair as an editor's answers make it, computed by the code of `fix-indent`."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from threadrec.app.answers import ACCEPT, REJECT, Answers, chosen_parents, fix_key, turn_keys
from threadrec.app.views import Fix, LineChange, Question, Rival, ThreadView, TurnRow, tally
from threadrec.discussion import Thread
from threadrec.export.captions import mention
from threadrec.indent.findings import Finding, Options, Repair
from threadrec.indent.markup_rules import MARKUP_RULES
from threadrec.indent.repair import RepairedThread, repair, repaired_threads
from threadrec.indent.review import Proposal, crosses, review
from threadrec.scoring.protocol import Scorer
from threadrec.sources.pages import Page
from threadrec.text import count
from threadrec.wikitext.lines import Line
from threadrec.wikitext.reader import Section

_LONGEST_LINE = 160


@dataclass
class _Choices:
    """One thread's parents, by turn index."""

    thread: Thread
    keys: list[str]
    chosen: dict[int, int | None]
    proposals: dict[int, Proposal] = field(default_factory=dict)
    defaults: dict[int, int | None] = field(default_factory=dict)
    """The unreviewed moves of the default repair. They give way to whatever the editor chooses."""

    def by_id(self) -> dict[str, str | None]:
        ids: dict[int | None, str] = {index: turn.id for index, turn in enumerate(self.thread.turns)}
        return {self.thread.turns[turn].id: ids.get(at) for turn, at in (self.defaults | self.chosen).items()}

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {turn.id: index for index, turn in enumerate(self.thread.turns)}

    def index(self, turn_id: str) -> int:
        return self._indexes[turn_id]

    def written_parent(self, finding: Finding) -> int | None:
        return self._indexes.get(finding.written_parent or "")


class ChosenRepair:
    """The repair of those `sections` of a page that have a thread.

    An answer that cannot be followed is left out, and `dropped` has its key with the reason.
    """

    def __init__(
        self, page: Page, sections: Sequence[Section], scorer: Scorer, options: Options, answers: Answers
    ) -> None:
        self.page, self.sections, self._answers = page, sections, answers
        self.dropped: dict[str, str] = {}
        self._threads: dict[str, _Choices] = {}
        for thread in (section.thread for section in sections if section.thread):
            keys = turn_keys(thread)
            self._threads[thread.id] = _Choices(thread, keys, chosen_parents(keys, answers))
        self.notices = list(_notices(page, sections, scorer, options))
        self.review = review(page.text, scorer, options, page.language, sections)
        for proposal in self.review.proposals:
            choices = self._threads[proposal.thread.id]
            choices.proposals[proposal.turn] = proposal
            if proposal.finding.fixed and not _is_overruled(proposal, choices.chosen):
                choices.defaults[proposal.turn] = proposal.parent
        self._options = replace(options, accept=frozenset(), refused_fixes=frozenset(self._refused_fixes()))
        self._repaired = self._settle()

    def repair(self) -> Repair:
        return repair(self.page.text, None, self._options, self.page.language, self.sections)

    @cached_property
    def views(self) -> list[ThreadView]:
        """Every thread: first those with new parents, then those with other findings."""
        flagged: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in self.review.default.findings:
            if finding.rule not in MARKUP_RULES:
                flagged[finding.thread].append(finding)
        views = [
            self._view(self._threads[section.thread.id], section.lines, flagged[section.thread.id])
            for section in self.sections
            if section.thread
        ]
        return sorted(views, key=lambda view: (not self._threads[view.thread.id].proposals, not view.tally))

    def _refused_fixes(self) -> Iterator[tuple[str, int]]:
        starts = {
            key: turn.first_line or 0
            for each in self._threads.values()
            for key, turn in zip(each.keys, each.thread.turns, strict=True)
        }
        for key, answer in self._answers.items():
            match key.split("_"):
                case [turn, rule, offset] if (
                    answer == REJECT and turn in starts and offset.removeprefix("-").isdecimal()
                ):
                    yield rule, starts[turn] + int(offset)

    def _settle(self) -> dict[str, RepairedThread]:
        """Repair, and withdraw each move that was not made, until all that are left hold."""
        while True:
            parents = {turn: at for each in self._threads.values() for turn, at in each.by_id().items()}
            self._options = replace(self._options, parents=parents)
            repaired = repaired_threads(self.page.text, self._options, self.page.language, self.sections)
            if not sum(self._withdraw(each, repaired[id_]) for id_, each in self._threads.items()):
                return repaired

    def _withdraw(self, choices: _Choices, repaired: RepairedThread) -> bool:
        """Withdraw the thread's failed defaults, or else its failed choices. Returns whether it had any."""
        thread = choices.thread
        failed = {
            choices.index(each.turn): each.message.rpartition("; ")[2]
            for each in repaired.findings
            if each.rule not in MARKUP_RULES and not each.fixed
        }
        for turn in failed.keys() & choices.defaults.keys() or failed:
            if turn in choices.defaults:
                del choices.defaults[turn]
            else:
                parent = mention(thread, choices.chosen.pop(turn))
                reason = f"{mention(thread, turn)} cannot answer {parent}: {failed[turn]}."
                self.dropped[choices.keys[turn]] = reason
        return bool(failed)

    def _view(self, choices: _Choices, written: list[Line], flagged: list[Finding]) -> ThreadView:
        thread, repaired = choices.thread, self._repaired[choices.thread.id]
        rows = [
            TurnRow(turn=turn, key=key, parent=turn.written_parent, depth=turn.depth)
            for key, turn in zip(choices.keys, repaired.thread.turns, strict=True)
        ]
        for turn, proposal in choices.proposals.items():
            finding = proposal.finding
            rows[turn].confidence = finding.confidence
            rows[turn].rivals = [
                Rival(proposal.parent, "Accept", "y", finding.evidence),
                Rival(choices.written_parent(finding), "Keep as written", "n"),
            ]
        for finding in repaired.findings:
            row = rows[choices.index(finding.turn)]
            if finding.rule not in MARKUP_RULES:
                row.changed, row.replies = True, finding.replies
                row.rivals = row.rivals or [Rival(choices.written_parent(finding), "Keep as written", "n")]
                if row.parent not in (rival.parent for rival in row.rivals):
                    row.rivals.insert(0, Rival(row.parent, "Your choice"))
            elif finding.fixed or (finding.rule, finding.line) in self._options.refused_fixes:
                key = fix_key(row.key, finding.rule, finding.line - (row.turn.first_line or 0))
                row.fixes.append(Fix(key, finding, self._answers.get(key)))
            else:
                row.notes.append(finding)
        for turn in choices.chosen:
            rows[turn].answered = True
        for finding in flagged:
            if not (row := rows[choices.index(finding.turn)]).rivals:
                row.notes.append(finding)
        _add_wikitext(rows, written, repaired.lines)
        view = ThreadView(thread, rows, [], tally(rows))
        for turn, row in enumerate(rows):
            view.questions.extend(Question(fix.key, None, ACCEPT, REJECT) for fix in row.fixes)
            if turn in choices.proposals:
                answers = [view.answer_for(rival.parent) for rival in row.rivals[-2:]]
                view.questions.append(Question(row.key, row.confidence, *answers))
        return view


def _notices(page: Page, sections: Sequence[Section], scorer: Scorer, options: Options) -> Iterator[str]:
    """Why the repair does less than an editor may expect."""
    if options.min_confidence is None and page.language.code not in scorer.languages:
        yield "The model is not measured well enough in this language, so new parents are only suggested."
    closed = sum(turn.closed for section in sections if section.thread for turn in section.thread.turns)
    if closed and not options.include_closed:
        yield f"Closed discussions are left alone: {count(closed, 'turn')}."


def _is_overruled(proposal: Proposal, chosen: Mapping[int, int | None]) -> bool:
    """Whether the editor has chosen this turn's parent, or one that cannot be shown with the proposed one."""
    return any(
        turn == proposal.turn
        or crosses(turn, parent, proposal.parent if turn < proposal.turn else None)
        or crosses(proposal.turn, proposal.parent, parent if turn > proposal.turn else None)
        for turn, parent in chosen.items()
    )


def _add_wikitext(rows: list[TurnRow], written: list[Line], repaired: list[Line]) -> None:
    """Give each row its first line, and every line of its own or just above it that the repair changed."""
    ends = [row.turn.last_line or 0 for row in rows[:-1]]
    now: defaultdict[int, list[Line]] = defaultdict(list)  # An added line has the number of the one above.
    for line in repaired:
        now[line.number].append(line)
    for old in written:
        row = rows[bisect_left(ends, old.number)]
        if not now[old.number]:
            row.wikitext.append(LineChange(old.markers + old.rest, None, ""))
            continue
        new, *added = now[old.number]
        if new != old or old.number == row.turn.first_line:
            rest = min(old.rest, new.rest, key=len)
            before, after = ((line.markers + line.rest).removesuffix(rest) for line in (old, new))
            row.wikitext.append(LineChange(before, after, rest[:_LONGEST_LINE]))
        row.wikitext += [LineChange(None, "", "")] * len(added)
