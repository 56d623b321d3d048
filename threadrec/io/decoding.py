"""Bytes to text, and back in the same form."""

import codecs
import re
from dataclasses import dataclass

from threadrec.errors import ThreadrecError

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_BINARY_STARTS = (b"%PDF-", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x1f\x8b", b"{\\rtf")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SAMPLE = 4096


@dataclass(frozen=True, slots=True)
class Encoding:
    """How a file's text was stored."""

    codec: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"
    """What a newline of the text is in the file."""

    def encode(self, text: str) -> bytes:
        return self.mark + text.replace("\n", self.newline).encode(self.codec)


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, Encoding]:
    """The text of a file, with its line ends untouched. A byte order mark outranks `encoding`."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            try:
                return data[len(mark) :].decode(codec), Encoding(codec, mark)
            except UnicodeDecodeError as error:
                raise ThreadrecError(
                    f"{name}: marked as {codec.upper()}, but damaged at byte {error.start + len(mark)}"
                ) from None
    if encoding:
        try:
            return data.decode(encoding), Encoding(encoding)
        except (UnicodeError, LookupError) as error:
            raise ThreadrecError(f"{name}: cannot be read as {encoding}: {error}") from None
    for codec in () if data.startswith(_BINARY_STARTS) else _plausible_codecs(data[:_SAMPLE]):
        try:
            text = data.decode(codec)
        except UnicodeDecodeError as error:
            if codec == "utf-8" and _is_mostly_utf8(data):
                line = data.count(b"\n", 0, error.start) + 1
                raise ThreadrecError(f"{name}: UTF-8, but damaged in line {line}") from None
            continue
        if len(_CONTROL.findall(text, 0, _SAMPLE)) <= min(len(text), _SAMPLE) / 20:
            return text, Encoding(codec)
        break
    raise ThreadrecError(f"{name}: a binary file; pass plain text, such as the page's wikitext (?action=raw)")


def _is_mostly_utf8(data: bytes) -> bool:
    """Whether the data is UTF-8 with a little damage. Windows-1252 would garble every name in it."""
    text = data.decode(errors="replace")
    damaged, outside_ascii = text.count("\ufffd"), len(text) - len(text.encode("ascii", "ignore"))
    return outside_ascii > 2 * damaged


def wide_codec(start: bytes) -> str | None:
    """UTF-16 or UTF-32, if the file starts with the mark of one."""
    return next((codec for mark, codec in _MARKS if start.startswith(mark) and codec != "utf-8"), None)


def _plausible_codecs(sample: bytes) -> tuple[str, ...]:
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 20 and min(even, odd) < max(even, odd) / 5:
        return ("utf-16-le" if odd > even else "utf-16-be",)
    # Latin-1 takes the five bytes that Windows-1252 leaves undefined, so nothing is lost.
    return ("utf-8", "cp1252", "latin-1")
