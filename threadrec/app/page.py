"""The review page: one HTML file that holds its own style and script, and may load nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import groupby

from threadrec.app.repairing import ChosenRepair
from threadrec.app.views import render, tally
from threadrec.export.captions import place_of
from threadrec.indent.choices import accept_argument
from threadrec.indent.review import clashes


@dataclass(frozen=True, slots=True, kw_only=True)
class Command:
    """The `fix-indent` command that repeats this repair, quoted for the shell."""

    program: str = "threadrec"
    arguments: str
    """What follows the accepted parents."""
    writing: tuple[tuple[str, str], ...] = ()
    """The flag that writes this page back, if one does, with its description."""


def review_page(name: str, repair: ChosenRepair, command: Command, notices: Sequence[str] = ()) -> str:
    """The page's HTML."""
    views = [view for view in repair.views if view.tally]
    rows = {row.turn.id: row for view in views for row in view.rows}
    proposals = repair.review.proposals
    pins = {each.finding: accept_argument({each.finding.turn: each.finding.parent}) for each in proposals}
    start = f"{command.program} fix-indent --accept"
    accepted = ",".join(pin for finding, pin in pins.items() if finding.fixed) or "''"
    style, script = _static("style.css"), _static("questions.js") + _static("review.js")
    data = {
        "start": start,
        "end": command.arguments,
        "wikitext": repair.repair().text,
        "proposals": {
            rows[each.turn].key: {"pin": pin, "accepted": each.fixed, "place": place_of(rows[each.turn].turn)}
            for each, pin in pins.items()
        },
        "clashes": [
            (rows[first.finding.turn].key, one, rows[second.finding.turn].key, other)
            for _, in_thread in groupby(proposals, lambda each: each.thread.id)
            for first, one, second, other in clashes(list(in_thread))
        ],
    }
    return render(
        "review.html",
        name=name,
        outcome=outcome(repair),
        notices=[*repair.notices, *notices],
        views=views,
        data=data,
        command=f"{start} {accepted} {command.arguments}",
        outputs=(("", "Print the page"), ("--diff", "Show a diff"), *command.writing),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def outcome(repair: ChosenRepair) -> str:
    rows = [row for view in repair.views for row in view.rows]
    signed = any(row.turn.signed for row in rows)
    return tally(rows) or ("Nothing to fix" if signed else "No signed comments found")


def _static(name: str) -> str:
    return files("threadrec.app").joinpath("static", name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
