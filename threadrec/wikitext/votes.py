"""The signs of a vote in a turn's markup."""

import re
from functools import cache

from threadrec.wikitext.language import Language

_BOLD_OPENING = re.compile(r"[^\w\n]{0,12}?(?:'''|<b>)")
_MARKED = re.compile(r"'''([^'\n]{1,40})'''|<b>([^<\n]{1,40})</b>|\{\{([^{}|\n]{1,24})[|}]")
_READ = 2000


def opens_in_bold(markup: str) -> bool:
    return _BOLD_OPENING.match(markup) is not None


def is_vote(markup: str, language: Language) -> bool:
    """Whether a vote word stands in bold, as a template, or alone at the start."""
    word, opening = _vote_patterns(language)
    if opening.match(markup):
        return True
    marked = (
        _MARKED.finditer(markup, 0, _READ) if "'''" in markup or "{{" in markup or "<b>" in markup else ()
    )
    return any(word.search(found[found.lastindex or 0]) for found in marked)


@cache
def _vote_patterns(language: Language) -> tuple[re.Pattern[str], re.Pattern[str]]:
    words = "|".join(map(re.escape, language.vote_words))
    # A longer phrase in bold is emphasis: "do not remove the map again".
    word = rf"^\W*(?:\w+\W+){{0,2}}(?:{words})(?!\w)"
    return re.compile(word, re.I), re.compile(rf"[\s'(]*(?:{words})[\s']*(?:[.,:;!)–—-]|per\b|$)", re.I)
