"""What a wiki says about itself, kept on disk for a day, so that a later run need not ask again."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadrec.errors import ThreadrecError
from threadrec.io.writing import write_atomically

LIFETIME = 24 * 60 * 60


def cache_folder() -> Path | None:
    """Where the commands keep their cache. None if THREADREC_CACHE is `off`."""
    if chosen := os.environ.get("THREADREC_CACHE"):
        return None if chosen.lower() == "off" else Path(chosen).absolute()
    caches = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    with suppress(RuntimeError):  # An account may have no home.
        return Path(caches or Path.home() / ".cache", "threadrec")
    return None


@dataclass(frozen=True, slots=True)
class Cache:
    """One host's answers. Without a folder, or with one that cannot be used, each is asked for anew."""

    folder: Path | None = None
    origin: str = ""

    def recall(self, question: object, ask: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """The stored answer to the question, or else what `ask` gives. A failure is never stored."""
        if self.folder is None:
            return ask()
        file = self.folder / f"{_digest(self.origin)}-{_digest(question)}.json"
        with suppress(OSError, ValueError):
            is_fresh = abs(time.time() - file.stat().st_mtime) < LIFETIME
            if is_fresh and isinstance(stored := json.loads(file.read_bytes()), dict):
                return stored
        answer = ask()
        with suppress(OSError, ThreadrecError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # A wiki may be private.
            write_atomically(file, json.dumps(answer).encode())
        return answer

    def forget(self) -> None:
        with suppress(OSError):
            for file in self.folder.glob(f"{_digest(self.origin)}-*.json") if self.folder else ():
                file.unlink()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
