"""`threadrec export`."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import click

from threadrec.batch.batches import divide
from threadrec.batch.export_job import ExportJob
from threadrec.batch.jobs import Scoring
from threadrec.batch.results import PageResult, Summary
from threadrec.batch.run import Run
from threadrec.batch.workers import Workers
from threadrec.cli import options, reporting, terminal
from threadrec.discussion import Genre
from threadrec.export import formats
from threadrec.io.writing import replacing
from threadrec.sources.formats import ReadOptions
from threadrec.sources.inputs import find_sources
from threadrec.text import printable


@click.command("export")
@options.pages
@click.option(
    "--format",
    "format_",
    type=click.Choice(formats.FORMATS),
    help="[default: by the suffix of -o, else jsonl]",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(allow_dash=True, readable=False, path_type=Path),
    help="Write here, whole or not at all.  [default: stdout]",
)
@click.option(
    "--graph",
    type=click.Choice(formats.GRAPHS),
    default="replies",
    show_default=True,
    help="Turns and their parents, or who replies to whom.",
)
@click.option(
    "--tree",
    type=click.Choice(formats.TREES),
    default="inferred",
    show_default=True,
    help="The model's tree, or the one that the indentation shows.",
)
@options.section
@options.flat
@options.scorer
@options.genre
@options.model
@options.batch
def command(
    *,
    paths: tuple[str, ...],
    format_: str | None,
    output: Path | None,
    graph: str,
    tree: str,
    section: str | None,
    flat: bool,
    scorer: Literal["ranker", "lexical-pairs"],
    genre: Genre | None,
    model: Path | None,
    reading: ReadOptions,
    workers: Workers,
    shards: Path | None,
) -> None:
    """Work out who answers whom, and export the reply trees.

    PATH is a file of wikitext, a folder of *.wiki files, a page's URL, an XML dump, flat discussions as JSONL
    or CSV, or - for standard input. Dumps and discussions may be compressed with gzip or bzip2.

    \b
    Examples:
      threadrec export --format jsonl Talk_page.wiki
      threadrec export --format tree --section "Opening date" Talk_page.wiki
      threadrec export -o replies.svg Talk_page.wiki
      threadrec export --graph users -o users.graphml pages/
      threadrec export --format wikitext forum.csv
      threadrec export --shards rows/ dump.xml.bz2
    """

    options.refuse_together(("--shards", "--output"), ("--genre", "--model"))
    output = None if output == Path("-") else output
    view = formats.View(
        _format(format_, output),
        graph,
        tree,
        colour=output is None and terminal.has_colour(sys.stdout),
        width=shutil.get_terminal_size((100, 24)).columns if output is None else 100,
    )
    if shards and view.format != "jsonl":
        raise click.UsageError(f"--shards are JSONL, not {view.format}")
    if tree == "written":
        options.refuse_together(("--tree", "--flat --scorer --genre --model"))
    sources = find_sources(paths, reading.wiki)
    if (
        output
        and output.is_file()
        and any(source.path and output.samefile(source.path) for source in sources)
    ):
        raise click.UsageError(f"-o would overwrite the input {printable(str(output))}")
    scoring = Scoring.of(model, flat, scorer, genre) if tree == "inferred" else None
    job = ExportJob(scoring=scoring, section=section, as_lines=view.format == "jsonl")
    run = Run(divide(sources), reading, job, workers)
    if shards:
        summary = reporting.to_shards(run, shards)
    else:
        _write(run, summary := Summary(), view, output)
    if scoring:
        reporting.note_other_languages(summary, "only the features that need no language are used")
    raise click.exceptions.Exit(reporting.conclude(summary))


def _format(chosen: str | None, output: Path | None) -> str:
    found = chosen or (formats.format_of(output) if output else "jsonl")
    if found is None:
        raise click.UsageError(f"the suffix of {printable(str(output))} names no format; add --format")
    return found


def _write(run: Run, summary: Summary, view: formats.View, output: Path | None) -> None:

    def results() -> Iterator[PageResult]:
        # Output that scrolls by is progress enough, and a bar would be mixed into it.
        for result in reporting.results(run, bar=bool(output) or not sys.stdout.isatty()):
            summary.add(result)
            yield result
        if summary.is_empty and reporting.exit_code(summary):  # Leave an earlier export in place.
            raise click.exceptions.Exit(reporting.conclude(summary))

    if view.format != "jsonl":
        formats.write(
            (result.trees for result in results() if result.trees), view, output or sys.stdout.buffer
        )
    elif output:
        with replacing(output) as stream:
            stream.writelines(result.lines for result in results())
    else:
        for result in results():
            terminal.write(result.lines)
    sys.stdout.flush()
