"""`threadrec study`: repeat the lexical-pair study of Jamison and Gurevych (2014)."""

from dataclasses import asdict

import click

from threadrec.cli import options, terminal
from threadrec.errors import ThreadrecError
from threadrec.export.rows import json_lines
from threadrec.sources.formats import ReadOptions
from threadrec.sources.inputs import find_sources
from threadrec.study import corpus, experiment
from threadrec.study.reading import read_extraction, read_pairs
from threadrec.study.report import report
from threadrec.text import count, printable


@click.command("study")
@click.argument("paths", metavar="PAGES...", nargs=-1, required=True, type=options.PAGE)
@click.option(
    "--sample",
    type=click.Choice(["whole", "paper"]),
    default="whole",
    show_default=True,
    help="As many pairs as balance allows, or like the paper: a few articles with many pairs each.",
)
@click.option(
    "--labels",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Reply labels over wikitext, to measure the precision of the pair extraction.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@options.seed
@options.reading
def command(
    paths: tuple[str, ...],
    sample: str,
    labels: str | None,
    as_json: bool,
    seed: int,
    reading: ReadOptions,
) -> None:
    """Repeat "Adjacency Pair Recognition in Wikipedia Discussions using Lexical Pairs" on your data.

    Classifiers guess from two turns' text whether the second answers the first, and indentation or reply
    links say whether they are right. PAGES are talk pages, dumps or flat discussions that cover at least five
    articles or threads.

    \b
    Examples:
      threadrec study talk/
      threadrec study --sample paper --labels labels.jsonl talk/
      threadrec study --json export.xml.gz > study.json
    """
    extraction = read_extraction(labels, reading) if labels else None
    sources = find_sources(paths, reading.wiki)
    with terminal.progress("reading", sum(source.size for source in sources) or None, "B") as advance:
        read = read_pairs(sources, reading, advance)
    for error in read.errors:
        terminal.error(error)
    for notice in read.notices:
        terminal.warn(notice)
    if read.foreign_pages:
        terminal.warn(f"{count(read.foreign_pages, 'page')} not in English, the language of the word lists")
    examples = corpus.distinct(read.pairs)
    found = corpus.size_of(examples)
    drawn = corpus.paper_sample(examples, seed) if sample == "paper" else corpus.whole_sample(examples, seed)
    with terminal.progress("studying", experiment.STEPS, "row") as advance:
        study = experiment.run_study(drawn, seed, advance)
    if as_json:
        record = {"found": asdict(found), **asdict(study), "extraction": extraction and asdict(extraction)}
        terminal.write(json_lines([record]))
    else:
        lines = report(study, found, extraction)
        terminal.write("".join(f"{printable(line)}\n" for line in lines).encode())
    if read.errors:
        raise ThreadrecError(
            f"the study leaves out {count(len(read.errors), 'input')} that could not be read"
        )
