"""The commands and Python examples of the docs, run as a reader would: in order, beside `samples`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NEEDS_POSIX = pytest.mark.skipif(os.name == "nt", reason="the commands are for a POSIX shell")
NEEDS_DOT = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path}
    result = subprocess.run(command, cwd=folder, env=environment, input=b"y\n" * 50, capture_output=True)
    assert result.returncode == 0, f"{command[-1]}\n{result.stderr.decode()}"
    return result.stdout.decode()


def run_commands(page, folder):
    commands = [line for block in blocks(page, "sh") for line in block.splitlines()]
    assert commands
    for command in commands:
        run(["sh", "-c", command], folder)


def run_python(page, folder):
    assert blocks(page, "python")
    return run([sys.executable, "-c", "\n".join(blocks(page, "python"))], folder)


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    return tmp_path


@NEEDS_POSIX
def test_page_for_editors(folder):
    run_commands("docs/editors.md", folder)
    assert {"review.html", "decisions.jsonl", "mine.model"} <= {path.name for path in folder.iterdir()}
    assert (folder / "samples/Talk_page.wiki").read_bytes() != (ROOT / "samples/Talk_page.wiki").read_bytes()


@NEEDS_POSIX
@NEEDS_DOT
def test_page_for_researchers(folder):
    run_commands("docs/researchers.md", folder)
    printed = run_python("docs/researchers.md", folder)
    assert re.search(r"^line \d+: .+ answers .+ \(\d+%\)$", printed, re.M)
    assert re.search(r"^[1-9]\d* of \d+ turns seem misindented", printed, re.M)


def test_python_in_the_readme(folder):
    assert run_python("README.md", folder).strip()
