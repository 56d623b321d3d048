"""Find closed discussions. In doubt a discussion counts as closed, since that only spares it edits."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from threadrec.wikitext.language import Language
from threadrec.wikitext.masking import Range
from threadrec.wikitext.plain import visible
from threadrec.wikitext.spans import Ranges, Spans

_BOX = re.compile(
    r"""<div\s[^<>]{0,300}?class\s*+=\s*+["']?(?:boilerplate|[^<>"']{0,80}?\barchived(?:talk)?\b)""", re.I
)
_NOTICE_LEAD = " '<"


def notice_kind(content: str, language: Language) -> str | None:
    """`close-top` or `close-bottom` for the italic lines that a substituted closing template leaves."""
    if "''" not in content[:120] or content[0] not in _NOTICE_LEAD:
        return None
    shown = visible(content[:400]).lstrip(" :").lower()
    if shown.startswith(language.closed_openers):
        return "close-top"
    return "close-bottom" if shown.startswith(language.closed_closers) else None


def closed_ranges(spans: Spans, footers: Sequence[int], headings: Sequence[Range]) -> Ranges:
    """The offsets of each closed discussion.

    `footers` are the offsets of closing notices, and `headings` the offset and level of each heading.
    """
    tops = [template.start for template in spans.templates if template.role == "close-top"]
    tops += (box.start() for box in _BOX.finditer(spans.text))
    if not tops:
        return Ranges(())
    bottoms = sorted([*footers, *(t.end for t in spans.templates if t.role == "close-bottom")])
    ranges: list[Range] = []
    opened: list[int] = []
    for at, is_top in sorted([(at, True) for at in tops] + [(at, False) for at in bottoms]):
        if is_top:
            opened.append(at)
        elif opened:
            ranges.append((opened.pop(), at))
    div_ends = dict(spans.divs)
    later = sorted([*bottoms, *(t.end for t in spans.templates if t.role == "collapse-bottom")])
    sections = [at for at, level in headings if level <= 2]
    for top in opened:
        end = _next(bottoms, top) or div_ends.get(top) or _next(later, top)
        ranges.append((top, end or _section_end(spans.text, sections, top)))
    return Ranges(ranges + [(top, div_ends[top]) for top in tops if top in div_ends])


def _next(offsets: Sequence[int], after: int) -> int | None:
    index = bisect_left(offsets, after)
    return offsets[index] if index < len(offsets) else None


def _section_end(text: str, sections: Sequence[int], top: int) -> int:
    """Where a box's section ends. A box often opens just above the heading that it closes."""
    own_heading = text.find("\n", top, top + 500) + 2
    return _next(sections, max(top, own_heading)) or len(text)
