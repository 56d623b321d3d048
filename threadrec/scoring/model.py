"""A trained model, and the scorers that it offers."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from threadrec.errors import ThreadrecError
from threadrec.io.writing import write_atomically
from threadrec.scoring.model_file import Parameters, group_hash, model_bytes, read_parameters
from threadrec.scoring.protocol import Scorer
from threadrec.scoring.scorers import PairScorer, RankingScorer

KINDS = ("ranker", "lexical-pairs")
DEFAULT_MODEL = Path(__file__).with_name("default.model")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(Parameters):
    """What `threadrec train` learned."""

    def scorer(self, flat: bool = False, kind: str = "ranker") -> Scorer:
        """A scorer that uses whatever each thread has. With `flat` it ignores indentation.

        A model that was trained without labels has only its lexical pairs to offer.
        """

        if kind not in KINDS:
            raise ThreadrecError(f"no scorer is called {kind!r}; the scorers are {', '.join(KINDS)}")
        if kind == "lexical-pairs" or self.flat is None:
            return PairScorer(self.lexicon, self.classifier)
        return RankingScorer(self.lexicon, self.classifier, self.flat, None if flat else self.indented)

    def was_trained_on(self, group: str) -> bool:
        """Whether the training data held this article, or other group of threads."""
        return group_hash(group) in self.groups

    def save(self, path: str | Path) -> None:
        """Write the model's file, which `load_model` and `--model` read."""

        write_atomically(Path(path), model_bytes(self))


def load_model(path: str | Path | None = None) -> Model:
    """Read a model file. Without a path, the model that comes with threadrec."""

    return _default_model() if path is None else Model(**vars(read_parameters(Path(path))))


@cache
def _default_model() -> Model:
    return load_model(DEFAULT_MODEL)
