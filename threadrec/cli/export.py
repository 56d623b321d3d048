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
from threadrec.export.checked import CheckedParents
from threadrec.export.pseudonyms import Pseudonyms
from threadrec.io.writing import replacing
from threadrec.sources.formats import ReadOptions
from threadrec.sources.inputs import find_sources
from threadrec.text import count, printable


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
@click.option("--per", type=click.Choice(["page", "thread"]), help="A graph of users for each of these.")
@click.option("--compact", is_flag=True, help="Draw replies three inches wide, for a column of a paper.")
@click.option("--keep-columns", is_flag=True, help="Add a table's other columns to its rows.")
@click.option("--pseudonymise", is_flag=True, help="Replace people's names, in the text too.")
@click.option(
    "--decisions",
    metavar="FILE",
    type=click.Path(dir_okay=False),
    help="Lay the checked parents in this file over the trees.",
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
    per: str | None,
    compact: bool,
    keep_columns: bool,
    pseudonymise: bool,
    decisions: str | None,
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

    PATH is a file of wikitext, a folder of *.wiki files, a page's URL, an XML dump, a forum, mail or chat
    archive, a table of messages, or - for standard input. Dumps and discussions may be compressed.

    \b
    Examples:
      threadrec export --format jsonl Talk_page.wiki
      threadrec export --format tree --section "Opening date" Talk_page.wiki
      threadrec export -o replies.svg Talk_page.wiki
      threadrec export --compact -o replies.pdf Talk_page.wiki
      threadrec export --graph users --per page --pseudonymise -o edges.csv pages/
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
        per=per,
        compact=compact,
        keep_columns=keep_columns,
        checked=decisions is not None,
    )
    if shards and view.format != "jsonl":
        raise click.UsageError(f"--shards are JSONL, not {view.format}")
    if tree == "written":
        options.refuse_together(("--tree", "--flat --scorer --genre --model"))
    sources = find_sources(paths, reading.wiki)
    checked = None if decisions is None else CheckedParents.read(decisions)
    inputs = [decisions, *(source.path for source in sources)]
    if output and output.is_file() and any(map(output.samefile, filter(None, inputs))):
        raise click.UsageError(f"-o would overwrite the input {printable(str(output))}")
    scoring = Scoring.of(model, flat, scorer, genre) if tree == "inferred" else None
    job = ExportJob(
        scoring=scoring,
        section=section,
        as_lines=view.format == "jsonl",
        keep_columns=keep_columns,
        decisions=checked,
        pseudonyms=Pseudonyms.keyed_by(sources) if pseudonymise else None,
    )
    run = Run(divide(sources), reading, job, workers)
    if shards:
        summary = reporting.to_shards(run, shards)
    else:
        _write(run, summary := Summary(), view, output)
    if checked and summary.checked < len(checked):
        unused = len(checked) - summary.checked
        terminal.warn(
            f"{decisions}: {unused:,} of {count(len(checked), 'decision')} matched no exported turn"
        )
    if scoring:
        reporting.note_other_languages(summary, scoring, "only the features that need no language are used")
    raise click.exceptions.Exit(reporting.conclude(summary))


def _format(chosen: str | None, output: Path | None) -> str:
    found = chosen or (formats.format_of(output) if output else "jsonl")
    if found is None:
        raise click.UsageError(f"the suffix of {printable(str(output))} names no format; add --format")
    return found


def _write(run: Run, summary: Summary, view: formats.View, output: Path | None) -> None:
    replaces = output is not None and (output.is_file() or (output.is_dir() and any(output.iterdir())))

    def results() -> Iterator[PageResult]:
        # Output that scrolls by is progress enough, and a bar would be mixed into it.
        for result in reporting.results(run, bar=bool(output) or not sys.stdout.isatty()):
            summary.add(result)
            yield result
        spared = replaces and (run.cut_short or not summary.turns)
        if spared or (summary.is_empty and reporting.exit_code(summary)):
            code = reporting.conclude(summary)
            if spared:
                cause = "an input could not be read to its end" if run.cut_short else "no turn was found"
                terminal.warn(f"{output}: left as it was, since {cause}")
            raise click.exceptions.Exit(code)  # This discards the draft.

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
