from threadrec.batch.batches import Batch, BatchPlace
from threadrec.batch.jobs import work
from threadrec.batch.results import PageResult
from threadrec.sources.pages import PageBytes


class FailsOnPoison:
    scoring = None

    def run(self, pages):
        return [PageResult(name={"sound": page.name}[page.text]) for page in pages]


def test_a_bug_costs_one_page_and_shows_no_traceback():
    pages = tuple(
        PageBytes(name, text, None) for name, text in zip("abc", (b"sound", b"poison", b"sound"), strict=True)
    )
    _, (first, failed, last) = work(FailsOnPoison(), None, Batch(BatchPlace(part=1, number=0), pages))
    assert (first.name, last.name) == ("a", "c")
    assert (
        failed.skipped.message == "b: a bug in threadrec; please report it with this page: KeyError('poison')"
    )
