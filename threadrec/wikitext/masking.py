"""Hide what MediaWiki does not read as wikitext, keeping every offset and newline."""

import re
from functools import cache

HIDDEN = "\x7f"
"""Stands for each character that shows no words. MediaWiki reserves it too."""

_LITERAL_TAGS = ("nowiki", "pre", "syntaxhighlight", "source", "math", "chem", "ce", "hiero")
_SILENT_TAGS = (
    *("ref", "references", "gallery", "imagemap", "timeline", "score", "graph", "inputbox"),
    *("templatedata", "mapframe", "maplink", "categorytree", "includeonly"),
)
_OPENER = re.compile(rf"<(?:!--|((?i:{'|'.join(_LITERAL_TAGS + _SILENT_TAGS)}))(?:\s[^<>]*+)?(?<!/)>)", re.A)
_SYNTAX = "[]{}<>|':=*#;!_-"
_STAND_INS = "".join(chr(0xFDD0 + i) for i in range(len(_SYNTAX)))  # Unicode keeps these for internal use
_DISARM = str.maketrans(_SYNTAX, _STAND_INS)
_RESTORE = str.maketrans(_STAND_INS, _SYNTAX)
_STAND_IN = re.compile(f"[{_STAND_INS}]")

Range = tuple[int, int]


def mask(text: str) -> tuple[str, list[Range], list[Range]]:
    """The masked text, the ranges masked, and the ranges that are left readable but must not be edited."""
    pieces: list[str] = []
    masked: list[Range] = []
    runaway: list[Range] = []
    closers: dict[str, re.Match[str] | None] = {}
    done = 0
    for opener in _OPENER.finditer(text):
        if opener.start() < done:
            continue
        tag = (opener[1] or "").lower()
        closer = closers.get(tag)
        if tag not in closers or (closer and closer.start() < opener.end()):
            closer = closers[tag] = _closer(tag).search(text, opener.end())
        if closer is None and not tag:  # an unclosed comment hides the rest; an unclosed tag is text
            pieces += (text[done : opener.start()], hide(text[opener.start() :]))
            masked.append((opener.start(), done := len(text)))
            break
        if closer is None:
            continue
        if tag and _took_anothers_closer(text, opener, closer):
            runaway.append((opener.start(), closer.end()))
            continue
        body = text[opener.end() : closer.start()]
        body = body.translate(_DISARM) if tag in _LITERAL_TAGS else hide(body)
        pieces += (text[done : opener.start()], hide(opener[0]), body, hide(closer[0]))
        masked.append((opener.start(), done := closer.end()))
    return "".join([*pieces, text[done:]]), masked, runaway


def restore(text: str) -> str:
    """Masked text as it is shown."""
    text = text.replace(HIDDEN, "")
    return text.translate(_RESTORE) if _STAND_IN.search(text) else text


def _took_anothers_closer(text: str, opener: re.Match[str], closer: re.Match[str]) -> bool:
    """Whether a tag was left unclosed, and the closer belongs to the same tag on a later line."""
    again = _reopener(opener[1].lower()).search(text, opener.end(), closer.start())
    return again is not None and text.find("\n", opener.end(), again.start()) >= 0


@cache
def _closer(tag: str) -> re.Pattern[str]:
    return re.compile(rf"</{tag}\s*+>" if tag else "-->", re.I)


@cache
def _reopener(tag: str) -> re.Pattern[str]:
    return re.compile(rf"<{tag}(?:\s[^<>]*+)?(?<!/)>", re.I)


def hide(text: str) -> str:
    return "\n".join(HIDDEN * len(line) for line in text.split("\n"))
