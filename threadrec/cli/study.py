"""`threadrec study`: repeat the lexical-pair study of Jamison and Gurevych (2014)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from threadrec.cli import options, terminal
from threadrec.errors import ThreadrecError

if TYPE_CHECKING:
    from threadrec.batch.inputs import Item, Reading
    from threadrec.study.corpus import Example
    from threadrec.study.extras import Extraction


@click.command("study", short_help="Repeat the lexical-pair study of Jamison and Gurevych (2014).")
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
@click.option(
    "--seed",
    metavar="N",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    help="For the sample and the folds.  [default: 0]",
)
@options.lang
@options.wiki
def command(
    paths: tuple[str, ...],
    sample: str,
    labels: str | None,
    as_json: bool,
    seed: int,
    lang: str | None,
    wiki: str | None,
) -> None:
    """Repeat "Adjacency Pair Recognition in Wikipedia Discussions using Lexical Pairs" on talk pages.

    Classifiers guess from two turns' text whether the second answers the first, and indentation says whether
    they are right. PAGES are files, folders, URLs or XML dumps that cover at least five articles.

    \b
    Examples:
      threadrec study talk/
      threadrec study --sample paper --labels labels.jsonl talk/
      threadrec study --json export.xml.gz > study.json
    """
    from dataclasses import asdict

    from threadrec.batch.inputs import Reading
    from threadrec.export.rows import json_lines
    from threadrec.study import corpus, experiment
    from threadrec.study.report import report

    extraction = _extraction(labels, lang) if labels else None
    examples, failures = _read(paths, Reading(lang=lang, wiki=wiki))
    examples = corpus.distinct(examples)
    found = corpus.size_of(examples)
    drawn = corpus.paper_sample(examples, seed) if sample == "paper" else corpus.whole_sample(examples, seed)
    with terminal.progress("studying", experiment.STEPS, "row") as advance:
        study = experiment.run_study(drawn, seed, advance)
    if as_json:
        record = {"found": asdict(found), **asdict(study), "extraction": extraction and asdict(extraction)}
        terminal.write(json_lines([record]))
    else:
        lines = report(study, found, extraction)
        terminal.write("".join(f"{terminal.printable(line)}\n" for line in lines).encode())
    if failures:
        raise ThreadrecError(
            f"the study leaves out {terminal.count(failures, 'input')} that could not be read"
        )


def _extraction(labels: str, lang: str | None) -> Extraction:
    from threadrec.evaluation.gold import load_gold
    from threadrec.study.extras import extraction_precision

    extraction = extraction_precision(load_gold(labels, lang=lang).labelled)
    if not extraction.adjacent + extraction.non_adjacent:
        raise ThreadrecError(f"{labels}: labels no pair of indented turns; pass labels over wikitext")
    return extraction


def _read(paths: tuple[str, ...], reading: Reading) -> tuple[list[Example], int]:
    """The pairs of every page that can be read, and how many inputs cannot."""
    from threadrec.batch.inputs import Discussion, PageBytes
    from threadrec.sources.pages import Skipped, decode_page
    from threadrec.study.articles import Articles
    from threadrec.study.corpus import examples_of

    articles = Articles()
    examples: list[Example] = []
    failures = foreign = 0
    for item in _items(paths, reading):
        if isinstance(item, Discussion):
            raise ThreadrecError(f"{item.name}: a flat discussion; the study needs indented wikitext")
        if isinstance(item, Skipped):
            if item.failed:
                terminal.error(item.message)
                failures += 1
            continue
        try:
            if isinstance(item, PageBytes):
                item = decode_page(item.data, item.name, lang=reading.lang, path=item.path)
            threads = item.threads()
        except ThreadrecError as error:
            terminal.error(str(error))
            failures += 1
            continue
        pairs = list(examples_of(threads, item.name, articles.of(item)))
        foreign += bool(pairs) and item.language.code != "en"
        examples += pairs
    if foreign:
        terminal.warn(f"{terminal.count(foreign, 'page')} not in English, the language of the word lists")
    return examples, failures


def _items(paths: tuple[str, ...], reading: Reading) -> Iterator[Item]:
    from threadrec.batch.inputs import batches, divide, find_sources

    parts = divide(find_sources(paths, reading.wiki))
    with terminal.progress("reading", sum(part.size for part in parts) or None, "B") as advance:
        for part in parts:
            for batch in batches(part, reading):
                yield from batch.items
                advance(batch.place.size)
