"""Gold reply links, from labels over wikitext, discussions with parents, or trusted indentation."""

import io
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import cast

from threadrec.discussion import LabelledThread
from threadrec.evaluation.labels import read_labels
from threadrec.evaluation.links import GoldThread, Missed, from_parents
from threadrec.evaluation.settings import flattened
from threadrec.sources import discussions, pages, records
from threadrec.sources.discussion_csv import read_table
from threadrec.study.articles import Articles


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
    threads: list[GoldThread] = []
    missed: list[Missed] = []
    articles = Articles()
    for target in pages.page_targets(map(str, targets), wiki):
        for item in _read(target, lang, wiki, articles):
            if isinstance(item, Missed):
                missed.append(item)
            elif item.links:
                threads.append(item)
    return Gold(threads=tuple(threads), missed=tuple(missed))


def _read(
    target: str, lang: str | None, wiki: str | None, articles: Articles
) -> Iterator[GoldThread | Missed]:
    if pages.is_remote(target, wiki):
        yield from _trusted(pages.open_page(target, lang=lang, wiki=wiki), articles)
        return
    name = pages.STDIN_NAME if target == pages.STDIN else target
    if target == pages.STDIN:
        text = discussions.read_stream(cast(io.BufferedReader, sys.stdin.buffer), name)
    else:
        text = discussions.read_unpacked(target)
    if discussions.is_json(text, name):
        yield from _from_json(text, name, lang)
    elif discussions.is_discussion_file(name) or pages.TABLE_HEADER.match(text):
        for labelled in read_table(text, name):
            yield from_parents(labelled, name, f"{name}#{labelled.thread.id}")
    else:
        yield from _trusted(
            pages.decode_page(
                text.encode(), name, lang=lang, path=None if target == pages.STDIN else Path(target)
            ),
            articles,
        )


def _from_json(text: str, name: str, lang: str | None) -> Iterator[GoldThread | Missed]:
    lines = records.json_objects(text, name)
    for line, record in lines:
        if "comments" in record:
            yield from read_labels(chain([(line, record)], lines), Path(name), lang)
        else:
            yield from_parents(discussions.thread_from_record(record, name, line), name, f"{name}:{line}")


def _trusted(page: pages.Page, articles: Articles) -> Iterator[GoldThread]:
    """The written parents become the labels, and the threads lose the indentation that shows them."""
    group = articles.of(page)
    for thread in page.threads():
        parents = tuple((turn.written_parent,) for turn in thread.turns)
        labelled = LabelledThread(thread=flattened(thread), group=group, parents=parents)
        yield from_parents(labelled, page.name, f"{page.name}#{thread.id}")
