"""Gold reply links, from labels over wikitext, discussions with parents, or trusted indentation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from threadrec.discussion import LabelledThread, flattened
from threadrec.io.reading import read_text, unpacked
from threadrec.sources import records
from threadrec.sources.articles import Articles
from threadrec.sources.discussions import jsonl
from threadrec.sources.formats import Discussion, InputKind, ReadOptions
from threadrec.sources.gold.labels import read_labels
from threadrec.sources.gold.links import GoldThread, Missed, from_parents
from threadrec.sources.inputs import Source, find_sources, open_page, read_items
from threadrec.sources.pages import Page, decode_page, read_page_bytes


@dataclass(frozen=True, slots=True, kw_only=True)
class Gold:
    threads: tuple[GoldThread, ...]
    """Those with at least one link to score."""
    missed: tuple[Missed, ...] = ()

    @property
    def labelled(self) -> list[LabelledThread]:
        """What to train on."""
        return [thread.labelled for thread in self.threads]


def load_gold(*targets: str | Path, lang: str | None = None, wiki: str | None = None) -> Gold:
    """Read gold of any of the three kinds. Trusted wikitext may also be a folder, a URL or a title."""
    return gold_of(find_sources(map(str, targets), wiki), ReadOptions(lang=lang, wiki=wiki))


def gold_of(sources: Iterable[Source], options: ReadOptions) -> Gold:
    articles = Articles()
    items = [item for source in sources for item in _read(source, options, articles)]
    return Gold(
        threads=tuple(item for item in items if isinstance(item, GoldThread) and item.links),
        missed=tuple(item for item in items if isinstance(item, Missed)),
    )


def _read(source: Source, options: ReadOptions, articles: Articles) -> Iterator[GoldThread | Missed]:
    name = source.name
    if source.format is jsonl.FORMAT:
        with source.open() as stream:
            yield from _from_json(read_text(stream, name), name, options.lang)
    elif source.kind is InputKind.DISCUSSIONS:
        for item, _ in read_items(source, options):
            if isinstance(item, Discussion):
                yield from_parents(item.labelled, name, f"{name}#{item.thread.id}")
    elif source.kind is InputKind.PAGE and not source.remote:
        with source.open() as stream:  # Gold is never written back, so a page may be compressed.
            data = read_page_bytes(unpacked(stream, name), name)
        yield from _trusted(decode_page(data, name, lang=options.lang, path=source.path), articles)
    else:
        yield from _trusted(open_page(source, options), articles)


def _from_json(text: str, name: str, lang: str | None) -> Iterator[GoldThread | Missed]:
    lines = records.json_objects(text, name)
    for line, record in lines:
        if "comments" in record:
            yield from read_labels(chain([(line, record)], lines), Path(name), lang)
        else:
            yield from_parents(jsonl.thread_from_record(record, name, line), name, f"{name}:{line}")


def _trusted(page: Page, articles: Articles) -> Iterator[GoldThread]:
    """Threads with their written parents as labels, and without the indentation that shows them."""
    group = articles.of(page)
    for thread in page.threads():
        parents = tuple((turn.written_parent,) for turn in thread.turns)
        labelled = LabelledThread(thread=flattened(thread), group=group, parents=parents)
        yield from_parents(labelled, page.name, f"{page.name}#{thread.id}")
