"""Files that are written whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from threadrec.errors import ThreadrecError, named

DRAFT_PREFIX = ".threadrec-"


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole. Mode and links are kept.

    It reaches the disk first if it replaces a file, or if it is to be `durable`.
    """
    with named(path, OSError):
        with suppress(FileNotFoundError):
            path.stat()  # Fails for a loop of links, which `exists` takes for a free name.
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
    """Write into the file, and undo that on failure. A rename would part it from its other hard links."""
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
