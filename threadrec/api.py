"""The functions of the public API. They take text, and touch no file but a model's."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from types import UnionType
from typing import Literal

from threadrec.discussion import ReplyTree, Thread
from threadrec.errors import ThreadrecError
from threadrec.indent.findings import RULES, Options, Repair, known_rules
from threadrec.indent.repair import repair
from threadrec.scoring.model import Model, load_model
from threadrec.tree import link_all
from threadrec.wikitext.detection import check_readable, detect_language
from threadrec.wikitext.language import Language, load_language
from threadrec.wikitext.reader import read_threads


def read(text: str, *, lang: str | None = None, section: str | None = None) -> list[Thread]:
    """The threads of a talk page, one for each section or subsection that has turns.

    `lang` is a code such as `de`; by default it is detected. `section` is a heading or its anchor.
    """
    language = _language(text, lang)
    threads = read_threads(text, language, section)
    check_readable(text, language, threads, section)
    return threads


def reconstruct(
    source: str | Thread | Iterable[Thread],
    *,
    model: Model | None = None,
    flat: bool = False,
    scorer: Literal["ranker", "lexical-pairs"] = "ranker",
) -> list[ReplyTree]:
    """The likeliest reply tree of each thread, given wikitext or threads. `flat` ignores indentation."""
    threads = read(source) if isinstance(source, str) else _checked(source)
    return link_all(threads, _model(model).scorer(flat=flat, kind=scorer).score(threads))


def fix_indent(
    text: str,
    *,
    select: Iterable[str] = RULES,
    ignore: Iterable[str] = (),
    min_confidence: float | None = None,
    include_closed: bool = False,
    section: str | None = None,
    accept: Iterable[str] | None = None,
    parents: Mapping[str, str | None] | None = None,
    lang: str | None = None,
    model: Model | None = None,
) -> Repair:
    """The repaired text and the findings. The options are those of `threadrec fix-indent`.

    `parents` gives turns, by id, the parents that an editor chose.
    """
    if parents is not None and accept is None:
        accept = ()
    options = Options(
        rules=known_rules(select) - known_rules(ignore),
        min_confidence=min_confidence,
        include_closed=include_closed,
        section=section,
        accept=None if accept is None else frozenset([accept] if isinstance(accept, str) else accept),
        parents=parents or {},
    )
    language = _language(text, lang)
    scorer = _model(model).scorer() if options.needs_model else None
    repaired = repair(text, scorer, options, language)
    check_readable(text, language, repaired.threads, section)
    return repaired


def _language(text: str, lang: str | None) -> Language:
    _require(text, str, "the page must be its text, a str")
    return load_language(lang) if lang else detect_language(text)


def _model(model: Model | None) -> Model:
    _require(model, Model | None, "a model must come from load_model()")
    return model or load_model()


def _checked(source: Thread | Iterable[Thread]) -> list[Thread]:
    """The threads, with their types checked: those built from a table often hold NaN or numbers."""
    threads = list(source) if isinstance(source, Iterable) else [source]
    for thread in threads:
        _require(thread, Thread, "the source must be a page's text or Threads")
        for turn in thread.turns:
            place = f"thread {thread.id!r}, turn {turn.id!r}"
            _require(turn.text, str, f"{place}: text must be a str")
            _require(turn.author, str | None, f"{place}: author must be a str or None")
            _require(turn.timestamp, datetime | None, f"{place}: timestamp must be a datetime or None")
    return threads


def _require(value: object, kind: type | UnionType, rule: str) -> None:
    if not isinstance(value, kind):
        raise ThreadrecError(f"{rule}, not {type(value).__name__}")
