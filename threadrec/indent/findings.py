"""The rules, the choices that steer a repair, and what a repair reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from threadrec.discussion import Evidence, Thread
from threadrec.errors import ThreadrecError
from threadrec.indent.markup_rules import MARKUP_RULES

PARENT_RULES = ("wrong-parent", "out-of-place")
RULES = (*MARKUP_RULES, *PARENT_RULES)


def known_rules(names: Iterable[str]) -> frozenset[str]:
    rules = frozenset([names] if isinstance(names, str) else names)
    if unknown := sorted(rules.difference(RULES)):
        raise ThreadrecError(f"no rule is called {unknown[0]!r}; the rules are {', '.join(RULES)}")
    return rules


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """What to repair."""

    rules: frozenset[str] = frozenset(RULES)
    min_confidence: float | None = None
    """The confidence from which a new parent is applied. By default the model's own rule, in the
    languages where its harm is measured; in the others new parents are then only flagged."""
    include_closed: bool = False
    section: str | None = None
    """Only the threads under this heading."""
    since: datetime | None = None
    """Only the threads with a turn from this moment on."""
    accept: frozenset[str] | None = None
    """Apply the proposed parents of exactly these turns, by id, whatever their confidence."""
    parents: Mapping[str, str | None] = field(default_factory=dict)
    """Parents that an editor chose, by turn id. They are accepted too, and overrule the model."""
    refused_fixes: frozenset[tuple[str, int]] = frozenset()
    """The rule and line of each markup finding that an editor refused."""

    @property
    def needs_model(self) -> bool:
        return not self.rules.isdisjoint(PARENT_RULES)

    @property
    def follows_editor(self) -> bool:
        return self.accept is not None or bool(self.parents)

    def is_too_old(self, thread: Thread) -> bool:
        since = self.since
        return since is not None and not any(t.timestamp and t.timestamp >= since for t in thread.turns)

    def __post_init__(self) -> None:
        known_rules(self.rules)
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise ThreadrecError(f"a confidence lies between 0 and 1, and {self.min_confidence} does not")


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One fault. Its line is 1-based and refers to the original text; turns are named by id."""

    rule: str
    line: int
    message: str
    fixed: bool
    thread: str
    turn: str
    parent: str | None = None
    """This and the fields below are set for `wrong-parent` and `out-of-place` only."""
    written_parent: str | None = None
    confidence: float | None = None
    evidence: tuple[Evidence, ...] = ()
    replies: int = 0
    """How many replies, direct or not, move with the turn."""

    def __str__(self) -> str:
        confidence = "" if self.confidence is None else f" {self.confidence:.0%}"
        return f"{self.line}: {self.rule}{confidence}: {self.message}{'' if self.fixed else ' (not fixed)'}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Repair:
    """A repaired page."""

    text: str
    findings: tuple[Finding, ...]
    threads: tuple[Thread, ...]
    """The threads as they were written."""


def made_moves(repair: Repair) -> list[Finding]:
    """The findings of the turns that got a new parent. An edit without any is a minor one."""
    return [finding for finding in repair.findings if finding.fixed and finding.rule in PARENT_RULES]
