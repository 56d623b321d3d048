"""The review page: one HTML file that holds its own style and script, and may load nothing else."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from string import Template
from xml.etree.ElementTree import Element

from threadrec.app.markup import html, tag
from threadrec.app.threads import ThreadView, tally
from threadrec.discussion import Thread
from threadrec.indent.findings import Finding
from threadrec.indent.review import Proposal, Review
from threadrec.text import one_line


@dataclass(frozen=True, slots=True, kw_only=True)
class Command:
    """The `fix-indent` command that repeats this repair."""

    arguments: str
    """What follows `--accept IDS`, quoted for the shell."""
    writing: tuple[tuple[str, str], ...] = ()
    """The flag that writes this page back, if one does, with its description."""


def review_page(
    name: str, review: Review, repaired: Sequence[Thread], command: Command, notice: str = ""
) -> str:
    """The page's HTML. `repaired` holds the threads of the repaired text."""
    repair, proposals = review.default, review.proposals
    accepted = ",".join(proposal.finding.turn for proposal in proposals if proposal.finding.fixed) or "''"
    script = _asset("review.js")
    outputs = (("", "Print the page"), ("--diff", "Show a diff"), *command.writing)
    texts = {
        "name": one_line(name),
        "tally": outcome(review),
        "notice": notice,
        "state": "with-proposals" if proposals else "with-findings" if repair.findings else "clean",
        "arguments": command.arguments,
        "command": f"threadrec fix-indent --accept {accepted} {command.arguments}",
        "wikitext": repair.text.replace("\0", "\ufffd"),  # as a browser and MediaWiki both would
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return Template(_asset("review.html")).substitute(
        {key: escape(text) for key, text in texts.items()},
        style=_asset("review.css"),
        script=script,
        outputs=html(tag("option", text, value=flag) for flag, text in outputs),
        threads=html(_threads(review, repaired)),
    )


def outcome(review: Review) -> str:
    signed = any(turn.signed for thread in review.default.threads for turn in thread.turns)
    nothing = "Nothing to fix" if signed else "No signed comments found"
    return tally(review.default.findings, review.proposals) or nothing


def _threads(review: Review, repaired: Sequence[Thread]) -> Iterable[Element]:
    repair, proposals = review.default, review.proposals
    findings: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in repair.findings:
        findings[finding.thread].append(finding)
    proposed: defaultdict[str, list[Proposal]] = defaultdict(list)
    for proposal in proposals:
        proposed[proposal.thread.id].append(proposal)
    for before, after in zip(repair.threads, repaired, strict=True):
        if before.id in findings:
            view = ThreadView(before, after, findings[before.id], proposed[before.id])
            # Threads with nothing to decide start folded, so that the decisions stand out.
            yield view.section(unfolded=bool(proposed[before.id]) or not proposals)


def _asset(name: str) -> str:
    return files("threadrec.app").joinpath(name).read_text(encoding="utf-8")
