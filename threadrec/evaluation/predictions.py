"""The trees that the model and the baselines give in each setting."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from threadrec.discussion import Thread, in_batches
from threadrec.evaluation import baselines
from threadrec.evaluation.baselines import Parents
from threadrec.evaluation.settings import INDENTED, show
from threadrec.indent.decisions import Forecast, forecast
from threadrec.scoring.model import BuiltInModels, Model
from threadrec.tree import link_all

MODEL = "model"
AS_WRITTEN = "as-written"
OUTSIDE = "predictions"
SYSTEMS = (MODEL, AS_WRITTEN, "previous-turn", "first-turn", "cosine", "lexical-pairs")


@dataclass(frozen=True, slots=True, kw_only=True)
class Prediction:
    """What the model makes of one thread. Indexes are those of the thread as written."""

    parents: Parents
    confidences: list[float]
    shortlists: list[list[int | None]]
    lexical_parents: Parents
    repair: Forecast | None
    """Only with indentation."""


def predict(
    threads: Sequence[Thread],
    model: Model | BuiltInModels,
    setting: str,
    *,
    min_confidence: float | None = None,
    include_closed: bool = False,
    advance: Callable[[int], object] = lambda threads: None,
) -> Iterator[Prediction]:
    ranker = model.scorer(flat=setting != INDENTED)
    lexical = model.scorer(flat=True, kind="lexical-pairs")
    for batch in in_batches((show(thread, setting) for thread in threads), lambda shown: shown.thread):
        visible = [shown.thread for shown in batch]
        scores = ranker.score(visible)
        trees, lexical_trees = link_all(visible, scores), link_all(visible, lexical.score(visible))
        for shown, scored, tree, lexical_tree in zip(batch, scores, trees, lexical_trees, strict=True):
            yield Prediction(
                parents=shown.restore(tree.parents),
                confidences=shown.reordered(tree.confidences),
                shortlists=shown.reordered(
                    [
                        [shown.original(parent) for parent, _ in scored.candidates(turn)]
                        for turn in range(len(shown.order))
                    ]
                ),
                lexical_parents=shown.restore(lexical_tree.parents),
                repair=forecast(shown.thread, scored, ranker.threshold, min_confidence, include_closed)
                if shown.thread.indented
                else None,
            )
        advance(len(batch))


def all_systems(
    threads: Sequence[Thread], setting: str, predictions: Sequence[Prediction]
) -> dict[str, list[Parents]]:
    """Every system's trees. There are none "as written" unless every thread has indentation."""
    shown = [show(thread, setting) for thread in threads]

    def by_rule(rule: Callable[[Sequence[Thread]], list[Parents]]) -> list[Parents]:
        trees = rule([each.thread for each in shown])
        return [each.restore(tree) for each, tree in zip(shown, trees, strict=True)]

    systems = {MODEL: [prediction.parents for prediction in predictions]}
    if threads and all(thread.indented for thread in threads):
        systems[AS_WRITTEN] = [[turn.written_parent for turn in thread.turns] for thread in threads]
    return systems | {
        "previous-turn": by_rule(baselines.previous_turn),
        "first-turn": by_rule(baselines.first_turn),
        "cosine": by_rule(baselines.most_similar),
        "lexical-pairs": [prediction.lexical_parents for prediction in predictions],
    }
