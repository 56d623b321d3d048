"""The work of `export` on one batch."""

from collections.abc import Sequence
from dataclasses import dataclass

from threadrec.batch.jobs import Readable, Scoring, refusal, require_readable
from threadrec.batch.results import PageResult
from threadrec.discussion import ReplyTree, Thread, in_batches
from threadrec.errors import ThreadrecError
from threadrec.export.pages import PageTrees, written_tree
from threadrec.export.rows import json_lines, rows
from threadrec.sources.formats import Discussion
from threadrec.sources.pages import Page
from threadrec.tree import link_all


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportJob:
    scoring: Scoring | None
    """None takes the tree as it is written."""
    section: str | None = None
    as_lines: bool = True
    """Whether to return JSON lines, or the trees."""

    def run(self, items: Sequence[Readable]) -> list[PageResult]:
        """Export each item.

        Pages are scored together, since the fixed cost of a call outweighs that of a small page.
        """
        read = [self._read(item) for item in items]
        trees = iter(self._link([thread for each in read if isinstance(each, list) for thread in each]))
        return [
            self._result(item, [next(trees) for _ in each]) if isinstance(each, list) else each
            for item, each in zip(items, read, strict=True)
        ]

    def _read(self, item: Readable) -> list[Thread] | PageResult:
        if isinstance(item, Discussion):
            if self.section in (None, item.thread.title, item.thread.id):
                return [item.thread]
            return PageResult(no_section=f"{item.name}: no thread has the title or id {self.section!r}")
        try:
            threads = item.threads(self.section)
            require_readable(item, threads, self.section)
        except ThreadrecError as error:
            return refusal(error)
        return threads

    def _link(self, threads: list[Thread]) -> list[ReplyTree]:
        if self.scoring is None or not threads:
            return [written_tree(thread) for thread in threads]

        scorer = self.scoring.load()
        batches = in_batches(threads, lambda thread: thread)
        return [tree for batch in batches for tree in link_all(batch, scorer.score(batch))]

    def _result(self, item: Readable, trees: list[ReplyTree]) -> PageResult:
        source = item.source if isinstance(item, Page) else {}
        records = (row for tree in trees for row in rows(item.name, tree, source))
        return PageResult(
            name=item.name,
            language=trees[0].thread.language if trees else "en",
            is_page=isinstance(item, Page),
            threads=len(trees),
            turns=sum(len(tree.parents) for tree in trees),
            lines=json_lines(records) if self.as_lines else b"",
            trees=None if self.as_lines else PageTrees(item.name, trees, source),
        )
