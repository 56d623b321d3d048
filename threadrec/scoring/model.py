"""A trained model, and the scorers that it offers."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from threadrec.errors import ThreadrecError
from threadrec.scoring.folds import group_hash
from threadrec.scoring.scorer import Scorer

if TYPE_CHECKING:
    from threadrec.scoring.lexicon import Lexicon
    from threadrec.scoring.pair_classifier import PairClassifier
    from threadrec.scoring.ranking import Ranker

KINDS = ("ranker", "lexical-pairs")
DEFAULT_MODEL = Path(__file__).with_name("default.model")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False, repr=False)
class Model:
    """What `threadrec train` learned."""

    lexicon: "Lexicon"
    classifier: "PairClassifier"
    flat: "Ranker | None"
    """None for a model that was trained without labels."""
    indented: "Ranker | None"
    """None for a model that saw no labelled thread with indentation."""
    groups: frozenset[int]

    def scorer(self, flat: bool = False, kind: str = "ranker") -> Scorer:
        """A scorer that uses whatever each thread has. With `flat` it ignores indentation.

        A model that was trained without labels has only its lexical pairs to offer.
        """
        from threadrec.scoring.scorers import PairScorer, RankingScorer

        if kind not in KINDS:
            raise ThreadrecError(f"no scorer is called {kind!r}; the scorers are {', '.join(KINDS)}")
        if kind == "lexical-pairs" or self.flat is None:
            return PairScorer(self.lexicon, self.classifier)
        return RankingScorer(self.lexicon, self.classifier, self.flat, None if flat else self.indented)

    def was_trained_on(self, group: str) -> bool:
        """Whether the training data held this article, or other group of threads."""
        return group_hash(group) in self.groups

    def save(self, path: str | Path) -> None:
        from threadrec.scoring.model_file import model_bytes
        from threadrec.sources.files import write_atomically

        write_atomically(Path(path), model_bytes(self))


def load_model(path: str | Path | None = None) -> Model:
    """Read a model file. Without a path, the model that comes with threadrec."""
    from threadrec.scoring.model_file import read_model

    return _default_model() if path is None else read_model(Path(path))


@cache
def _default_model() -> Model:
    return load_model(DEFAULT_MODEL)
