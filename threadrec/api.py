"""The functions of the public API. They take text, and touch no file but a model's."""

from collections.abc import Iterable, Mapping
from typing import Literal

from threadrec.discussion import ReplyTree, Thread
from threadrec.indent.findings import PARENT_RULES, RULES, Options, Repair, known_rules
from threadrec.indent.repair import repair
from threadrec.scoring.model import Model, load_model
from threadrec.tree import link_all
from threadrec.wikitext.language import Language, check_readable, detect_language, load_language
from threadrec.wikitext.reader import read_threads


def read(text: str, *, lang: str | None = None, section: str | None = None) -> list[Thread]:
    """The threads of a talk page, one for each section or subsection that has turns.

    `lang` is a code such as `de`; by default it is detected. `section` is a heading or its anchor.
    """
    language = _language(text, lang)
    threads = read_threads(text, language, section)
    if section is None:
        check_readable(text, language, threads)
    return threads


def reconstruct(
    source: str | Iterable[Thread],
    *,
    model: Model | None = None,
    flat: bool = False,
    scorer: Literal["ranker", "lexical-pairs"] = "ranker",
) -> list[ReplyTree]:
    """The likeliest reply tree of each thread, given wikitext or threads. `flat` ignores indentation."""
    threads = read(source) if isinstance(source, str) else list(source)
    return link_all(threads, (model or load_model()).scorer(flat=flat, kind=scorer).score(threads))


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
    options = Options(
        rules=known_rules(select) - known_rules(ignore),
        min_confidence=min_confidence,
        include_closed=include_closed,
        section=section,
        accept=None if accept is None else frozenset([accept] if isinstance(accept, str) else accept),
        parents=parents or {},
    )
    language = _language(text, lang)
    scorer = (model or load_model()).scorer() if options.rules.intersection(PARENT_RULES) else None
    repaired = repair(text, scorer, options, language)
    if section is None:
        check_readable(text, language, repaired.threads)
    return repaired


def _language(text: str, lang: str | None) -> Language:
    return load_language(lang) if lang else detect_language(text)
