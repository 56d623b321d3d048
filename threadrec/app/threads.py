"""One thread of the review page: a row for each turn, as written beside as repaired."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from threadrec.app.excerpts import pieces
from threadrec.app.lines import ReplyLine, reply_lines
from threadrec.app.markup import Content, tag
from threadrec.discussion import Thread, Turn
from threadrec.export.captions import author_of, mention, place_of, time_of, title_of
from threadrec.indent.findings import Finding
from threadrec.indent.review import Proposal, clashes
from threadrec.text import one_line, shortened

DEEPEST = 24
OPENING, OPENING_OF_PROPOSAL, OPENING_OF_PARENT = 190, 420, 120


class ThreadView:
    """Draws one thread. A repair never reorders, so the two sides share their rows."""

    def __init__(
        self, written: Thread, repaired: Thread, findings: Sequence[Finding], proposals: Sequence[Proposal]
    ) -> None:
        self.written, self.repaired, self.findings = written, repaired, findings
        self.proposals = {proposal.turn: proposal for proposal in proposals}
        self.notes: defaultdict[int, list[Finding]] = defaultdict(list)
        rows = {turn.id: row for row, turn in enumerate(written.turns)}
        offered = {proposal.finding for proposal in proposals}
        for finding in findings:
            if finding not in offered:
                self.notes[rows[finding.turn]].append(finding)
        # A quotation is highlighted where it is made, and in the turn that it is taken from.
        self.excerpts: defaultdict[int | None, list[str | None]] = defaultdict(list)
        for finding in findings:
            for fact in finding.evidence:
                self.excerpts[rows.get(finding.turn)].append(fact.excerpt)
                if finding.parent and fact.excerpt and len(fact.excerpt.split()) > 2:
                    self.excerpts[rows.get(finding.parent)].append(fact.excerpt)

    def section(self, *, unfolded: bool) -> Element:
        depths = [[min(turn.depth, DEEPEST) for turn in side.turns] for side in (self.written, self.repaired)]
        lines = zip(
            reply_lines(depths[0], self._written_links()),
            reply_lines(depths[1], self._repaired_links()),
            strict=True,
        )
        rows = [
            tag(
                "li.turn",
                tag("div.side.written", *left, self._written_card(row), style=f"--depth:{depths[0][row]}"),
                tag("div.side.repaired", *right, self._repaired_card(row), style=f"--depth:{depths[1][row]}"),
                id=self._anchor(row),
            )
            for row, (left, right) in enumerate(lines)
        ]
        deepest = max(1, *depths[0], *depths[1])
        pairs = [[a.finding.turn, x, b.finding.turn, y] for a, x, b, y in clashes([*self.proposals.values()])]
        return tag(
            "details.thread",
            tag(
                "summary",
                tag("h2", title_of(self.written), dir="auto"),
                tag("span.tally", tally(self.findings, self.proposals.values())),
            ),
            tag(
                "div.columns",
                tag("span.written", "As written"),
                tag("span.repaired", "As repaired by default"),
            ),
            tag("ol.turns", *rows, style=f"--deepest:{deepest}"),
            open=unfolded,
            data_clashes=json.dumps(pairs) if pairs else None,
        )

    def _written_links(self) -> Iterable[ReplyLine]:
        for row, turn in enumerate(self.written.turns):
            if turn.written_parent is not None:
                yield ReplyLine(turn.written_parent, row, "old" if row in self.proposals else "")

    def _repaired_links(self) -> Iterable[ReplyLine]:
        for row, turn in enumerate(self.repaired.turns):
            proposal = self.proposals.get(row)
            if turn.written_parent is not None:
                yield ReplyLine(
                    turn.written_parent, row, "new" if proposal and proposal.finding.fixed else ""
                )
            if proposal and not proposal.finding.fixed and proposal.parent is not None:
                yield ReplyLine(proposal.parent, row, "suggested")

    def _written_card(self, row: int) -> Element:
        turn = self.written.turns[row]
        place = f"As written, answers {mention(self.written, turn.written_parent)}"
        if row not in self.proposals:
            return tag("div.card", _byline(turn), tag("p.unseen", place), self._text(row))
        return tag("div.card.doubted", _byline(turn), self._text(row), tag("p.verdict", place))

    def _repaired_card(self, row: int) -> Element:
        turn, now = self.written.turns[row], self.repaired.turns[row]
        byline = _byline(turn, now)
        notes = [_note(finding) for finding in self.notes[row]]
        if proposal := self.proposals.get(row):
            look = "moved" if proposal.finding.fixed else "flagged"
            return tag(f"div.card.{look}", byline, self._text(row), *notes, self._choice(proposal))
        place = tag("p.unseen", f"As repaired, answers {mention(self.written, now.written_parent)}")
        return tag("div.card", byline, place, self._text(row), *notes)

    def _text(self, row: int) -> Element:
        opening = OPENING_OF_PROPOSAL if row in self.proposals else OPENING
        content: list[Content] = []
        for text, marked, folded in pieces(self.written.turns[row].text, self.excerpts[row], opening):
            if folded:
                more = tag(
                    "button.more", "…", type="button", tabindex="-1", aria_label="Show the whole comment"
                )
                content += [tag("span.folded", text), more]
            else:
                content.append(tag("mark", text) if marked else text)
        return tag("p.text", *content, dir="auto", lang=self.written.language)

    def _choice(self, proposal: Proposal) -> Element:
        finding, turn = proposal.finding, self.written.turns[proposal.turn]
        reasons = "; ".join(one_line(fact.reason) for fact in finding.evidence) or one_line(finding.message)
        return tag(
            "fieldset.choice",
            tag(
                "legend",
                tag("span.unseen", f"New parent for {mention(self.written, proposal.turn)}. "),
                tag("b.badge", f"{'Moved' if finding.fixed else 'Suggested'} · {finding.confidence:.0%}"),
                " ",
                reasons,
            ),
            self._option(proposal, "accept", proposal.parent, checked=finding.fixed),
            self._option(proposal, "reject", proposal.written_parent, checked=not finding.fixed),
            tag("p.clash", hidden=True),
            data_turn=finding.turn,
            data_place=place_of(turn),
        )

    def _option(self, proposal: Proposal, value: str, parent: int | None, *, checked: bool) -> Element:
        if parent is None:
            who: Content = "no one"
            words = "It stands at the margin."
        else:
            who = tag("a", tag("bdi", mention(self.written, parent)), href=f"#{self._anchor(parent)}")
            words = shortened(self.written.turns[parent].text, OPENING_OF_PARENT)
        return tag(
            f"label.{value}",
            tag("input", type="radio", name=proposal.finding.turn, value=value, checked=checked),
            tag(
                "span",
                tag("b", value.capitalize()),
                ": answers " if value == "accept" else ": still answers ",
                who,
                tag("span.opening", words, dir="auto"),
            ),
        )

    def _anchor(self, row: int) -> str:
        return f"turn-{self.written.turns[row].id}"


def tally(findings: Iterable[Finding], proposals: Iterable[Proposal]) -> str:
    """The findings counted by kind, such as `2 moves · 1 suggestion · 5 markup fixes`."""
    offered = {proposal.finding for proposal in proposals}
    kinds = [(finding in offered, finding.fixed) for finding in findings]
    names = {
        (True, True): ("move", "moves"),
        (True, False): ("suggestion", "suggestions"),
        (False, True): ("markup fix", "markup fixes"),
        (False, False): ("fault left as it is", "faults left as they are"),
    }
    return " · ".join(f"{n:,} {name[n != 1]}" for kind, name in names.items() if (n := kinds.count(kind)))


def _byline(turn: Turn, now: Turn | None = None) -> Element:
    markers = ("outdent " if (now or turn).outdent else "") + (now or turn).markers
    changed = now is not None and (now.markers, now.outdent) != (turn.markers, turn.outdent)
    return tag(
        "p.byline",
        tag("bdi.author", author_of(turn)),
        " ",
        tag("span", " · ".join(filter(None, (time_of(turn), place_of(turn), "closed" * turn.closed)))),
        " ",
        tag("code.changed" if changed else "code", markers.strip(), title="Its markers") if markers else None,
    )


def _note(finding: Finding) -> Element:
    confidence = "" if finding.confidence is None else f" {finding.confidence:.0%}"
    state = "Fixed" if finding.fixed else "Not fixed"
    return tag(
        "p.note" if finding.fixed else "p.note.open",
        tag("b", f"{state}: {finding.rule}{confidence}"),
        f", line {finding.line}: {one_line(finding.message)}",
    )
