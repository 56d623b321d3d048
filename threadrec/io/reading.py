"""Opening files, and unpacking gzip and bzip2 within limits."""

import bz2
import gzip
import io
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from threadrec.errors import ThreadrecError, named
from threadrec.io.decoding import decode

_GZIP_START = b"\x1f\x8b"
_BZIP2_STARTS = tuple(b"BZh%d%s" % (n, block) for n in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90"))
_OTHER_CONTAINERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_CHUNK = 2**20

# Talk pages pack about 4 to 1, and dumps with every revision about 30 to 1.
MAX_UNPACK_RATIO = 500
UNCHECKED_UNPACKED_BYTES = 64_000_000
MAX_FILE_BYTES = 256 * 2**20
"""Of one file, after unpacking."""


def open_binary(path: str | Path) -> io.BufferedReader:
    if path == "":
        raise ThreadrecError("a file's name cannot be empty")
    with named(path):
        return Path(path).open("rb")


def is_packed(start: bytes) -> bool:
    return start.startswith((_GZIP_START, *_BZIP2_STARTS))


def unpacked(stream: io.BufferedReader, name: str) -> io.BufferedReader:
    """The stream's bytes, unpacked if they are gzip or bzip2. Damage and bombs raise `ThreadrecError`."""
    with named(name):
        start = stream.peek(16)
    return io.BufferedReader(_Unpacker(stream, name, start), 1 << 16) if is_packed(start) else stream


def read_text(packed: io.BufferedReader, name: str) -> str:
    """The whole text of a stream that may be compressed."""
    data = io.BytesIO()
    with named(name):
        stream = unpacked(packed, name)
        if stream.peek(8).startswith(_OTHER_CONTAINERS):
            raise ThreadrecError(f"{name}: a workbook or an archive; save the sheet as CSV, or unpack it")
        while chunk := stream.read(_CHUNK):
            if data.tell() + len(chunk) > MAX_FILE_BYTES:
                raise ThreadrecError(
                    f"{name}: holds more than the limit of {MAX_FILE_BYTES >> 20} MB; "
                    "split it into several files"
                )
            data.write(chunk)
    return decode(data.getvalue(), name)[0]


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
