"""User names, and the links that give them."""

import ipaddress
import re
import unicodedata
from functools import cache, lru_cache
from urllib.parse import unquote

from threadrec.wikitext.entities import unescape
from threadrec.wikitext.language import Language
from threadrec.wikitext.timestamps import DIRECTION_MARKS

_NO_MARKS = str.maketrans("_", " ", DIRECTION_MARKS)
_IPV4 = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
_ILLEGAL = re.compile(r"[<>\[\]{}|/\x00-\x1f\x7f]")
_MAX_NAME = 255


def any_of(names: tuple[str, ...]) -> str:
    """A pattern for any of these titles, however they are spaced."""
    spaced = (re.escape(name).replace(r"\ ", "[ _]++").replace(":", "[ _]*+:[ _]*+") for name in names)
    return f"(?:{'|'.join(spaced) or '(?!)'})"


@cache
def user_link(language: Language) -> re.Pattern[str]:
    """Matches the target of a user, user talk or contributions link; group 1 is the raw name."""
    gap = rf"[ _\xa0{DIRECTION_MARKS}]*+"
    page = rf"{any_of(language.user_namespaces)}{gap}:|{any_of(language.contributions)}{gap}/"
    name = r"(?:\{\{\{[^{}\[\]\n]*+\}\}\})?[^\[\]|\n]*+"  # a substituted template may leave {{{1|Name}}}
    return re.compile(rf"\[\[{gap}:?{gap}(?i:(?:[a-z]{{1,6}}:){{0,2}}?(?:{page}))({name})(?=[|\]])")


@lru_cache(maxsize=4096)
def user_name(raw: str) -> str | None:
    """The name as MediaWiki normalises it. None for a subpage or anything else that is no name."""
    if len(raw) > 4 * _MAX_NAME:
        return None
    name = unescape(unquote(raw)).partition("#")[0]
    name = unicodedata.normalize("NFC", " ".join(name.translate(_NO_MARKS).split()))
    if not name or len(name) > _MAX_NAME or _ILLEGAL.search(name):
        return None
    if _IPV4.fullmatch(name) and max(parts := [int(part) for part in name.split(".")]) < 256:
        return ".".join(map(str, parts))
    if name.count(":") > 1:
        try:
            return ":".join(f"{int(word, 16):X}" for word in ipaddress.IPv6Address(name).exploded.split(":"))
        except ValueError:
            pass
    if name.startswith(":"):
        return None
    first = name[0].title()  # unlike upper(), this leaves Georgian alone, as MediaWiki does
    return (first if len(first) == 1 else name[0]) + name[1:]
