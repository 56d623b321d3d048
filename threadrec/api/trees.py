"""Reading threads and reconstructing their trees from Python."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from threadrec.api.checks import language_of, model_or_built_in, require_type
from threadrec.discussion import ReplyTree, Thread
from threadrec.scoring.model import Model
from threadrec.tree import link_all
from threadrec.wikitext.detection import check_readable
from threadrec.wikitext.reader import read_threads


def read(text: str, *, lang: str | None = None, section: str | None = None) -> list[Thread]:
    """The threads of a talk page, one for each section or subsection that has turns.

    `lang` is a code such as `de`; by default it is detected. `section` is a heading or its anchor.
    """
    language = language_of(text, lang)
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
    return link_all(threads, model_or_built_in(model).scorer(flat=flat, kind=scorer).score(threads))


def _checked(source: Thread | Iterable[Thread]) -> list[Thread]:
    """The threads, with their types checked: those built from a table often hold NaN or numbers."""
    threads = list(source) if isinstance(source, Iterable) else [source]
    for thread in threads:
        require_type(thread, Thread, "the source must be a page's text or Threads")
        for turn in thread.turns:
            place = f"thread {thread.id!r}, turn {turn.id!r}"
            require_type(turn.text, str, f"{place}: text must be a str")
            require_type(turn.author, str | None, f"{place}: author must be a str or None")
            require_type(turn.timestamp, datetime | None, f"{place}: timestamp must be a datetime or None")
    return threads
