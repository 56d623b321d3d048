"""What a reader must know before trusting a report."""

from collections.abc import Iterator

from threadrec.evaluation.report import Report
from threadrec.sources.gold.load import Gold
from threadrec.text import count

_ARTICLES_FOR_INTERVALS = 20
_BIASED_SAMPLINGS = ("doubtful", "flagged")


def cautions(gold: Gold, report: Report) -> Iterator[str]:
    yield from gold.notices
    articles = max(setting.articles for setting in report.settings.values())
    if seen := report.trained_on:
        yield (
            f"the model was trained on {len(seen):,} of {count(articles, 'article')} here, such as "
            f"{seen[0]!r}, so its figures are too good; use --cv or other articles"
        )
    links = count(sum(len(thread.links) for thread in gold.threads), "labelled turn")
    if biased := sum(len(each.links) for each in gold.threads if each.labelled.sampling in _BIASED_SAMPLINGS):
        yield (
            f"the labels are a biased sample: {biased:,} of {links} were chosen as doubtful or flagged, "
            "so these figures do not hold for other turns; to measure accuracy, check turns in order"
        )
    if report.unanswered:
        yield f"the predictions leave out {report.unanswered:,} of {links}, which count as wrong"
    if articles == 1:
        yield "one article gives no intervals"
    elif articles < _ARTICLES_FOR_INTERVALS:
        yield f"with only {articles} articles the intervals are rough, and likely too narrow"
