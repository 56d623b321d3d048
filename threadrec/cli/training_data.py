"""What `threadrec train` reads: labelled threads, and the unlabelled threads of talk pages."""

from collections.abc import Iterable

from threadrec.discussion import LabelledThread, Thread
from threadrec.errors import ThreadrecError
from threadrec.evaluation.gold import load_gold
from threadrec.sources import pages
from threadrec.sources.files import open_binary, unpacked
from threadrec.study.articles import Articles


def read_training_data(arguments: Iterable[str]) -> list[LabelledThread]:
    """A thread that has labels is not taken a second time from its page."""
    targets = pages.page_targets(arguments)
    talk_pages = [target for target in targets if _is_page(target)]
    skipped = set(talk_pages)
    gold = load_gold(*(target for target in targets if target not in skipped))
    threads = gold.labelled
    groups = {_identity(one.thread): one.group for one in threads}
    articles = Articles()
    for target in talk_pages:
        page = pages.open_page(target)
        found = [thread for thread in page.threads() if len(thread.turns) > 1]
        # The labels' name for the article wins, so that one page cannot fall in two folds.
        group = next(filter(None, (groups.get(_identity(thread)) for thread in found)), articles.of(page))
        threads += [
            LabelledThread(thread=thread, group=group, parents=((),) * len(thread.turns))
            for thread in found
            if _identity(thread) not in groups
        ]
    return threads


def _identity(thread: Thread) -> tuple[tuple[str, str], ...]:
    return tuple((turn.id, turn.text) for turn in thread.turns)


def _is_page(target: str) -> bool:
    if target == pages.STDIN:
        raise ThreadrecError("train reads files, not standard input; save the data first")
    if pages.is_remote(target):
        return True
    with open_binary(target) as stream:
        kind = pages.kind_of(unpacked(stream, target), target)
    if kind is pages.Kind.DUMP:
        raise ThreadrecError(f"{target}: train does not read dumps; pass wikitext pages or discussions")
    return kind is pages.Kind.PAGE
