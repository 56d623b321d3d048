"""Where the results of `fix-indent` go: the terminal, a diff, JSON, the file itself or a folder."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from threadrec.batch.inputs import Source
from threadrec.batch.results import Result, Rewrite
from threadrec.cli import terminal
from threadrec.errors import ThreadrecError
from threadrec.indent.findings import Finding
from threadrec.sources.files import Encoding, named_errors, write_atomically
from threadrec.sources.pages import Kind

_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|% ]')


@dataclass(slots=True, kw_only=True)
class Output:
    check: bool = False
    diff: bool = False
    as_json: bool = False
    in_place: bool = False
    out_dir: Path | None = None
    prints_page: bool = False
    _json_started: bool = False

    @property
    def applies(self) -> bool:
        """Whether the repaired text is kept anywhere."""
        return self.in_place or self.out_dir is not None or self.prints_page

    @property
    def reports(self) -> bool:
        return self.check or self.diff or self.as_json

    def prepare(self, sources: Sequence[Source]) -> None:
        """Refuse what cannot be done before any work, or any writing, begins."""
        for source in sources:
            name = terminal.printable(source.name)
            if source.kind is Kind.DISCUSSIONS:
                raise click.UsageError(
                    f"{name} holds flat discussions, which have no indentation to repair; "
                    "`export --format wikitext` writes them indented"
                )
            if source.kind is Kind.DUMP and (self.applies or not self.reports):
                raise click.UsageError(f"{name} is a dump, which cannot be rewritten; use --check or --diff")
            if self.in_place and (source.remote or source.stream):
                hint = "--save edits a wiki" if source.remote else "leave it out to print the page"
                raise click.UsageError(f"--in-place needs a file, and {name} is none; {hint}")
            if self.out_dir and source.stream:
                raise click.UsageError(f"--out-dir needs a file's name, and {name} has none")
        if self.out_dir:
            _prepare_folder(self.out_dir, sources)
        self.prints_page = len(sources) == 1 and not (self.applies or self.reports)

    def put(self, result: Result) -> None:
        """A page that was read but could not be repaired comes out as it went in."""
        if self.as_json:
            self._print_json(result.lines)
        elif result.findings:
            terminal.note("\n".join(_finding_line(result.name, finding) for finding in result.findings))
        if (rewrite := result.rewrite) is None:
            return
        if self.diff and result.changed:
            _print_diff(result.name, rewrite)
        if self.prints_page and not result.no_section:
            terminal.write(rewrite.after.encode() if sys.stdout.isatty() else _encoded(result.name, rewrite))
        elif self.out_dir:
            name = rewrite.path.name if rewrite.path else _file_name(result.name)
            write_atomically(self.out_dir / name, _encoded(result.name, rewrite))
        elif self.in_place and result.changed and rewrite.path:
            with named_errors(result.name):
                if rewrite.path.read_bytes() != rewrite.encoding.encode(rewrite.before):
                    raise ThreadrecError(f"{result.name}: changed while it was being repaired; run again")
            write_atomically(rewrite.path, _encoded(result.name, rewrite))

    def close(self) -> None:
        if self.as_json:
            terminal.write(b"\n]\n" if self._json_started else b"[]\n")
        sys.stdout.flush()

    def _print_json(self, lines: bytes) -> None:
        """One array, printed as it grows."""
        if lines:
            terminal.write((b",\n" if self._json_started else b"[\n") + b",\n".join(lines.splitlines()))
            self._json_started = True


def _prepare_folder(folder: Path, sources: Sequence[Source]) -> None:
    with named_errors(folder):
        taken = {file.resolve() for file in folder.iterdir()} if folder.is_dir() else set()
        names: dict[str, str] = {}
        for source in sources:
            if source.path is None:
                continue
            if taken and source.path.resolve() in taken:
                raise ThreadrecError(f"--out-dir would overwrite {source.name}; use --in-place for that")
            if (other := names.setdefault(source.path.name, source.name)) != source.name:
                raise ThreadrecError(f"{other} and {source.name} would be the same file in --out-dir")
        folder.mkdir(parents=True, exist_ok=True)


def _file_name(title: str) -> str:
    return _NOT_IN_FILE_NAMES.sub(lambda m: "_" if m[0] == " " else f"%{ord(m[0]):02X}", title) + ".wiki"


def _encoded(name: str, rewrite: Rewrite) -> bytes:
    try:
        return rewrite.encoding.encode(rewrite.after)
    except UnicodeEncodeError:
        raise ThreadrecError(
            f"{name}: the repair needs a character that {rewrite.encoding.codec} lacks; save it as UTF-8"
        ) from None


def _finding_line(name: str, finding: Finding) -> str:
    line, rule, rest = terminal.printable(str(finding)).split(": ", 2)
    colour = "green" if finding.fixed else "yellow"
    return f"{terminal.printable(name)}:{line}: {terminal.styled(rule, err=True, fg=colour)}: {rest}"


def _print_diff(name: str, rewrite: Rewrite) -> None:
    from threadrec.cli.diff import coloured, unified_diff

    if sys.stdout.isatty():
        terminal.show(coloured(unified_diff(rewrite.before, rewrite.after, name)))
        return
    # `patch` compares bytes, so the diff keeps the file's encoding, where that has ASCII newlines.
    encoding = rewrite.encoding if rewrite.encoding.codec[:5] not in ("utf-1", "utf-3") else Encoding()
    mark = encoding.mark.decode()
    lines = unified_diff(mark + rewrite.before, mark + rewrite.after, name)
    terminal.write("".join(lines[:2]).encode() + "".join(lines[2:]).encode(encoding.codec, "replace"))
