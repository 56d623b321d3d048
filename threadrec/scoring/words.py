"""The tokeniser. Words are handled as CRC-32 hashes, so that all later work is on arrays."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from threadrec.discussion import Turn
from threadrec.scoring.arrays import Array, steps_within

TOKENISER = "words-1"
"""Model files name this. Any change to the words that `split` gives needs a new name."""

# Only a long turn's two ends are read, which bounds the work for each turn.
_HEAD, _TAIL = 6000, 2000
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_SIGNS = dict.fromkeys("“”„«»「」『』", '"') | dict.fromkeys("？؟", "?")
_KEEP = bytes(b if b > 127 or chr(b).isalnum() or b in b'?"' else 32 for b in range(256))


def clipped(text: str) -> str:
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]} {text[-_TAIL:]}"


def split(text: str) -> list[bytes]:
    """Lower-case words, `?` and `"`. In scripts without spaces each two neighbouring letters are a word."""
    text = text.lower()
    if not text.isascii():
        text = _NOT_ASCII.sub(_spaced, text)
    return text.encode().translate(_KEEP).replace(b"?", b" ? ").replace(b'"', b' " ').split()


def _spaced(found: re.Match[str]) -> str:
    run = found[0]
    if not run.isalpha():
        run = "".join(c if unicodedata.category(c)[0] in "LMN" else _SIGNS.get(c, " ") for c in run)
    return _UNSPACED_RUN.sub(_letter_pairs, run)


def _letter_pairs(found: re.Match[str]) -> str:
    run = found[0]
    return f" {' '.join(run[at : at + 2] for at in range(max(1, len(run) - 1)))} "


def hashes(words: Sequence[bytes]) -> Array:
    return np.fromiter(map(crc32, words), np.uint32, len(words))


def joined(first: Array, second: Array) -> Array:
    """The hash of two words, or n-grams, in a row."""
    hashed: Array = (first ^ (first >> np.uint32(15))) * np.uint32(0x9E3779B1) + second
    return hashed


QUESTION_MARK, _QUOTATION_MARK = crc32(b"?"), crc32(b'"')


@dataclass(frozen=True, slots=True)
class Words:
    """The words of many turns, end to end."""

    hash: Array
    turn: Array
    place: Array
    """How many words of its turn come before it."""
    left: Array
    """How many come after it."""
    quoted: Array
    counts: Array
    """For each turn, its number of words."""
    size: Array
    """Its length in bytes, if `measure` was asked for."""

    @classmethod
    def of(cls, turns: Sequence[Turn], *, measure: bool = False) -> "Words":
        words: list[bytes] = []
        lengths = []
        for turn in turns:
            found = split(_with_quotation_marks(turn))
            words += found
            lengths.append(len(found))
        hashed = hashes(words)
        owner = np.repeat(np.arange(len(turns)), lengths)
        marks = hashed == _QUOTATION_MARK
        in_turn = np.bincount(owner[marks], minlength=len(turns))
        before = np.cumsum(in_turn) - in_turn
        counts = np.array(lengths, np.intp) - in_turn
        kept = ~marks
        owner = owner[kept]
        quoted = (np.cumsum(marks)[kept] - before[owner]) & 1 == 1
        place = steps_within(counts)
        size = np.fromiter(map(len, words), np.intp, len(words))[kept] if measure else np.empty(0)
        return cls(hashed[kept], owner, place, counts[owner] - place - 1, quoted, counts, size)


def _with_quotation_marks(turn: Turn) -> str:
    text = clipped(turn.text)
    for quotation in turn.quotations[:10]:
        if quotation and f'"{quotation}' not in text:
            text = text.replace(quotation, f'"{quotation}"', 1)
    return text
