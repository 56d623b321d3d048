"""How one hostile page's cost grows, as JSON. `speed.py` runs it in a process for each page."""

import contextlib
import gc
import json
import os
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from hostile import HOSTILE

from threadrec.cli.main import main
from threadrec.sources.pages import open_page


def command(*args):
    """The real command, but in this process: start-up would hide the growth."""
    with (
        Path(os.devnull).open("w") as nowhere,
        contextlib.redirect_stdout(nowhere),
        contextlib.redirect_stderr(nowhere),
    ):
        if main([*args, "--jobs", "1"], standalone_mode=False):
            raise RuntimeError(f"threadrec {args[0]} failed")


STAGES = {
    "read": lambda path: open_page(path).threads(),
    "export": lambda path: command("export", "--format", "jsonl", path),
    "fix-indent": lambda path: command("fix-indent", path),
}


def seconds(stage, path):
    """The best of at least three runs."""
    runs = []
    while len(runs) < 3 or sum(runs) < 0.2:
        gc.collect()
        start = time.process_time()
        stage(path)
        runs.append(time.process_time() - start)
    return min(runs)


def peak_bytes(stage, path):
    tracemalloc.start()
    stage(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(name):
    size, page = HOSTILE[name]
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{count}.wiki" for count in (size // 10, size)]
        for path, count in zip(paths, (size // 10, size), strict=True):
            Path(path).write_text(page(count), "utf-8")
        return {
            measure.__name__: [[measure(stage, path) for path in paths] for stage in STAGES.values()]
            for measure in (seconds, peak_bytes)
        }


if __name__ == "__main__":
    print(json.dumps(growth(sys.argv[1])))
