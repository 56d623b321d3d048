"""Text files as people save them, read and written back in the same form."""

import codecs
import io
import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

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
DRAFT_PREFIX = ".threadrec-"
_GZIP_START = b"\x1f\x8b"
_BZIP2_STARTS = tuple(b"BZh%d%s" % (n, block) for n in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90"))

# Talk pages pack about 4 to 1, and dumps with every revision about 30 to 1.
MAX_UNPACK_RATIO = 500
UNCHECKED_UNPACKED_BYTES = 64_000_000


@dataclass(frozen=True, slots=True)
class Encoding:
    """How a file's text was stored."""

    codec: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"
    """What a newline of the text is in the file."""

    def encode(self, text: str) -> bytes:
        return self.mark + text.replace("\n", self.newline).encode(self.codec)


def decode(data: bytes, name: str) -> tuple[str, Encoding]:
    """The text of a file, with its line ends untouched."""
    for mark, codec in _MARKS:
        if data.startswith(mark):
            try:
                return data[len(mark) :].decode(codec), Encoding(codec, mark)
            except UnicodeDecodeError as error:
                raise ThreadrecError(
                    f"{name}: marked as {codec.upper()}, but damaged at byte {error.start + len(mark)}"
                ) from None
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
    """To read such a file as Windows-1252 would garble every name in it."""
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


@contextmanager
def named_errors(name: object) -> Iterator[None]:
    """Turn a failure of the operating system into an error that names the file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ThreadrecError(f"{name}: {error.strerror or error}") from None


def open_binary(path: str | Path) -> io.BufferedReader:
    if path == "":
        raise ThreadrecError("a file's name cannot be empty")
    with named_errors(path):
        return Path(path).open("rb")


def is_packed(start: bytes) -> bool:
    return start.startswith((_GZIP_START, *_BZIP2_STARTS))


def unpacked(stream: io.BufferedReader, name: str) -> io.BufferedReader:
    """The stream's bytes, unpacked if they are gzip or bzip2. Damage and bombs raise `ThreadrecError`."""
    with named_errors(name):
        start = stream.peek(16)
    return io.BufferedReader(_Unpacker(stream, name, start), 1 << 16) if is_packed(start) else stream


class _Counter:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.count = stream, 0

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        self.count += len(data)
        return data


class _Unpacker(io.RawIOBase):
    def __init__(self, stream: BinaryIO, name: str, start: bytes) -> None:
        import bz2
        import gzip

        packed: Any = _Counter(stream)
        self.name, self.count, self.packed = name, 0, packed
        gzipped = start.startswith(_GZIP_START)
        self.file = gzip.GzipFile(mode="rb", fileobj=packed) if gzipped else bz2.BZ2File(packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            # One read at a time, so that everything before a damaged spot is delivered.
            data = self.file.read1(len(buffer))
        except EOFError:
            raise ThreadrecError(f"{self.name}: truncated; the compressed data ends too early") from None
        except (OSError, zlib.error) as error:
            raise ThreadrecError(f"{self.name}: the compressed data is damaged ({error})") from None
        self.count += len(data)
        if self.count > max(UNCHECKED_UNPACKED_BYTES, MAX_UNPACK_RATIO * self.packed.count):
            raise ThreadrecError(
                f"{self.name}: unpacks to more than {MAX_UNPACK_RATIO} times its size, which is the limit; "
                "if you trust it, unpack it first"
            )
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. Mode and links are kept.

    It reaches the disk first if it replaces a file, or if it is to be `durable`.
    """
    with named_errors(path):
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        if target.exists() and not os.access(target, os.W_OK):  # A rename would not ask.
            raise ThreadrecError(f"{path}: the file is read-only")
        draft = target.with_name(f"{DRAFT_PREFIX}{os.urandom(8).hex()}")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    _copy_access(target, draft)
                yield stream
                if durable or target.exists():
                    stream.flush()
                    os.fsync(stream.fileno())
            if target.exists() and target.stat().st_nlink > 1:
                _overwrite(draft, target)
            else:
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _copy_access(source: Path, draft: Path) -> None:
    old = source.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # Only root may give a file away, and only a member may set its group.
            os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    draft.chmod(stat.S_IMODE(old.st_mode))


def _overwrite(draft: Path, target: Path) -> None:
    """A rename would part the file from its other hard links, so write into it, and undo on failure."""
    old, new = target.read_bytes(), draft.read_bytes()
    with target.open("r+b", buffering=0) as stream:
        try:
            if stream.write(new) != len(new):
                raise OSError("the disk is full")
        except BaseException:
            stream.seek(0)
            stream.write(old)
            stream.truncate()
            raise
        stream.truncate()


def write_atomically(path: Path, data: bytes, *, durable: bool = False) -> None:
    with replacing(path, durable=durable) as stream:
        stream.write(data)
