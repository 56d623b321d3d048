"""What a worker says of each page, and the sum of that over a run."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from threadrec.export.pages import PageTrees
from threadrec.indent.findings import Finding
from threadrec.sources.pages import Skipped
from threadrec.sources.rewriting import Rewrite

MAX_LISTED = 10_000
"""Skipped pages past this many are only counted, so that a run's memory stays flat."""


@dataclass(frozen=True, slots=True, kw_only=True)
class PageResult:
    """One page, or one thread of a flat discussion. A job fills in only what its caller will use."""

    name: str = ""
    skipped: Skipped | None = None
    notice: str | None = None
    no_section: str | None = None
    """The complaint, if the page lacks the section that was asked for."""
    language: str = "en"
    is_page: bool = True
    threads: int = 0
    turns: int = 0
    closed_threads: int = 0
    closed_turns: int = 0
    old_threads: int = 0
    changed: bool = False
    findings: tuple[Finding, ...] = ()
    lines: bytes = b""
    """Its rows or findings, as JSON lines."""
    trees: PageTrees | None = None
    rewrite: Rewrite | None = None
    checked: int = 0
    """The turns whose parents a file of decisions gave."""


@dataclass(slots=True)
class Summary:
    pages: int = 0
    threads: int = 0
    turns: int = 0
    closed_threads: int = 0
    closed_turns: int = 0
    old_threads: int = 0
    """This and the two above count what a repair left alone: as closed, and for `--since`."""
    changed: int = 0
    fixed: Counter[str] = field(default_factory=Counter)
    flagged: Counter[str] = field(default_factory=Counter)
    """This and `fixed` count findings by rule."""
    languages: Counter[str] = field(default_factory=Counter)
    skipped: int = 0
    failed: int = 0
    reasons: list[str] = field(default_factory=list)
    """Why pages were skipped."""
    errors: list[str] = field(default_factory=list)
    """Why pages or files failed."""
    notices: list[str] = field(default_factory=list)
    no_section: str | None = None
    checked: int = 0

    @property
    def is_empty(self) -> bool:
        return not (self.pages or self.threads)

    def add(self, result: PageResult) -> None:
        if result.skipped:
            self.skip(result.skipped)
        elif result.notice:
            self.notices += [result.notice][: MAX_LISTED - len(self.notices)]
        elif result.no_section:
            self.no_section = self.no_section or result.no_section
        else:
            self.pages += result.is_page
            self.threads += result.threads
            self.turns += result.turns
            self.closed_threads += result.closed_threads
            self.closed_turns += result.closed_turns
            self.old_threads += result.old_threads
            self.checked += result.checked
            self.changed += result.changed
            if result.turns:
                self.languages[result.language] += 1
            for finding in result.findings:
                (self.fixed if finding.fixed else self.flagged)[finding.rule] += 1

    def skip(self, skipped: Skipped) -> None:
        self.skipped += not skipped.failed
        self.failed += skipped.failed
        listed = self.errors if skipped.failed else self.reasons
        if len(listed) < MAX_LISTED:
            listed.append(skipped.message)

    def merge(self, other: "Summary") -> None:
        for name, theirs in other.to_json().items():
            if isinstance(theirs, int | Counter):
                setattr(self, name, getattr(self, name) + theirs)
            elif isinstance(theirs, list):
                getattr(self, name).extend(theirs[: MAX_LISTED - len(getattr(self, name))])
        self.no_section = self.no_section or other.no_section

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Summary":
        counters: dict[str, Any] = {
            k: Counter(value) for k, value in record.items() if isinstance(value, dict)
        }
        return cls(**record | counters)
