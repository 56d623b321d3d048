"""Opening files, and unpacking gzip, bzip2 and zstd within limits."""

import bz2
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from threadrec.errors import ThreadrecError, named
from threadrec.io.decoding import decode

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP_START = b"\x1f\x8b"
_BZIP2_STARTS = tuple(b"BZh%d%s" % (n, block) for n in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90"))
_ZSTD_START = b"\x28\xb5\x2f\xfd"
_OTHER_CONTAINERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xfd7zXZ")
_CHUNK = 2**20
BLOCK_BYTES = 4 * 2**20

# Talk pages pack about 4 to 1, and dumps with every revision about 30 to 1.
MAX_UNPACK_RATIO = 500
UNCHECKED_UNPACKED_BYTES = 64_000_000
MAX_FILE_BYTES = 256 * 2**20
"""Of what is held whole, after unpacking: a file that cannot be streamed, or one line or record."""
TOO_LARGE = f"holds more than the limit of {MAX_FILE_BYTES >> 20} MB in one piece; split it"


def open_binary(path: str | Path) -> io.BufferedReader:
    if path == "":
        raise ThreadrecError("a file's name cannot be empty")
    with named(path):
        return Path(path).open("rb")


def is_packed(start: bytes) -> bool:
    return start.startswith((_GZIP_START, _ZSTD_START, *_BZIP2_STARTS))


def unpacked(stream: io.BufferedReader, name: str) -> io.BufferedReader:
    """The stream's bytes, unpacked if they are compressed. Damage and bombs raise `ThreadrecError`."""
    with named(name):
        start = stream.peek(16)
    return io.BufferedReader(_Unpacker(stream, name, start), 1 << 16) if is_packed(start) else stream


def read_text(packed: io.BufferedReader, name: str, encoding: str | None = None) -> str:
    """The whole text of a stream that may be compressed."""
    data = io.BytesIO()
    with named(name):
        stream = _plain(packed, name)
        while chunk := stream.read(_CHUNK):
            if data.tell() + len(chunk) > MAX_FILE_BYTES:
                raise ThreadrecError(TOO_LARGE)
            data.write(chunk)
    return decode(data.getvalue(), name, encoding)[0]


def read_lines(packed: io.BufferedReader, name: str) -> Iterator[bytes]:
    """The lines of a stream of any length that may be compressed."""
    with named(name):
        stream = _plain(packed, name)
        while line := stream.readline(MAX_FILE_BYTES + 1):
            if len(line) > MAX_FILE_BYTES:
                raise ThreadrecError(TOO_LARGE)
            yield line


def read_blocks(packed: io.BufferedReader, name: str, encoding: str | None = None) -> Iterator[str]:
    """The text of a stream of any length, in runs of whole lines. What precedes damage is delivered."""
    stream = unpacked(packed, name)
    if b"\0" in stream.peek(_CHUNK)[:4096]:  # In UTF-16 and UTF-32 a newline's byte need not end a line.
        yield read_text(stream, name, encoding)
        return
    block, place, damage = bytearray(), name, None
    try:
        for number, line in enumerate(read_lines(stream, name), 1):
            block += line
            if len(block) >= BLOCK_BYTES:
                data, block = bytes(block), bytearray()
                yield decode(data, place, encoding)[0]
                place = f"{name}: after line {number}"
    except ThreadrecError as error:
        damage = error
    if block:
        yield decode(bytes(block), place, encoding)[0]
    if damage:
        raise damage


def _plain(packed: io.BufferedReader, name: str) -> io.BufferedReader:
    stream = unpacked(packed, name)
    if stream.peek(8).startswith(_OTHER_CONTAINERS):
        raise ThreadrecError(f"{name}: a workbook or an archive; save the sheet as CSV, or unpack it")
    return stream


class _Counter:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.count = stream, 0

    def read(self, size: int = -1) -> bytes:
        data = self.stream.read(size)
        self.count += len(data)
        return data


class _Unpacker(io.RawIOBase):
    def __init__(self, stream: BinaryIO, name: str, start: bytes) -> None:
        packed: Any = _Counter(stream)
        self.name, self.count, self.packed = name, 0, packed
        self.file: io.BufferedIOBase
        if start.startswith(_GZIP_START):
            self.file = gzip.GzipFile(mode="rb", fileobj=packed)
        elif start.startswith(_ZSTD_START):  # Reddit's dumps need the widest window.
            widest = zstd.DecompressionParameter.window_log_max
            self.file = zstd.ZstdFile(packed, options={widest: widest.bounds()[1]})
        else:
            self.file = bz2.BZ2File(packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            # One read at a time, so that everything before a damaged spot is delivered.
            data = self.file.read1(len(buffer))
        except EOFError:
            raise ThreadrecError(f"{self.name}: truncated; the compressed data ends too early") from None
        except (OSError, zlib.error, zstd.ZstdError) as error:
            raise ThreadrecError(f"{self.name}: the compressed data is damaged ({error})") from None
        self.count += len(data)
        if self.count > max(UNCHECKED_UNPACKED_BYTES, MAX_UNPACK_RATIO * self.packed.count):
            raise ThreadrecError(
                f"{self.name}: unpacks to more than {MAX_UNPACK_RATIO} times its size, which is the limit; "
                "if you trust it, unpack it first"
            )
        buffer[: len(data)] = data
        return len(data)
