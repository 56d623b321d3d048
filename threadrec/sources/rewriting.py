"""Writing a repaired page back, in the form in which it was stored."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from threadrec.errors import ThreadrecError, named
from threadrec.io.decoding import Encoding
from threadrec.io.writing import write_atomically
from threadrec.sources.inputs import Source

_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|% ]')


@dataclass(frozen=True, slots=True)
class Rewrite:
    """A page's text before and after its repair."""

    name: str
    before: str
    after: str
    encoding: Encoding
    path: Path | None

    def encoded(self) -> bytes:
        try:
            return self.encoding.encode(self.after)
        except UnicodeEncodeError:
            raise ThreadrecError(
                f"{self.name}: the repair needs a character that {self.encoding.codec} lacks; "
                "save it as UTF-8"
            ) from None

    def write_into(self, folder: Path) -> None:
        write_atomically(folder / (self.path.name if self.path else _file_name(self.name)), self.encoded())

    def write_in_place(self) -> None:
        """Replace the page's file, unless someone has changed it since it was read."""
        assert self.path
        with named(self.name):
            if self.path.read_bytes() != self.encoding.encode(self.before):
                raise ThreadrecError("changed while it was being repaired; run again")
        write_atomically(self.path, self.encoded())


def prepare_folder(folder: Path, sources: Sequence[Source]) -> None:
    """Make the folder, unless writing the sources there would overwrite one of them or each other."""
    with named(folder, OSError):
        # Unlike Path.resolve, realpath does not fail on a loop of links; the write explains it.
        taken = set(map(os.path.realpath, folder.iterdir())) if folder.is_dir() else set()
        names: dict[str, str] = {}
        for source in sources:
            if source.path is None:
                continue
            if taken and os.path.realpath(source.path) in taken:
                raise ThreadrecError(f"--out-dir would overwrite {source.name}; use --in-place for that")
            if (other := names.setdefault(source.path.name, source.name)) != source.name:
                raise ThreadrecError(f"{other} and {source.name} would be the same file in --out-dir")
        folder.mkdir(parents=True, exist_ok=True)


def _file_name(title: str) -> str:
    return _NOT_IN_FILE_NAMES.sub(lambda m: "_" if m[0] == " " else f"%{ord(m[0]):02X}", title) + ".wiki"
