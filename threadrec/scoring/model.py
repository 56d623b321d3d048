"""A trained model, and the scorers that it offers."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from threadrec.discussion import GENRES, Genre
from threadrec.errors import ThreadrecError
from threadrec.io.writing import write_atomically
from threadrec.scoring.model_file import Parameters, group_hash, model_bytes, read_parameters
from threadrec.scoring.protocol import Scorer
from threadrec.scoring.scorers import GenreScorer, PairScorer, RankingScorer

KINDS = ("ranker", "lexical-pairs")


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
            return PairScorer(self)
        return RankingScorer(self, self.flat, None if flat else self.indented)

    def was_trained_on(self, group: str) -> bool:
        """Whether the training data held this article, or other group of threads."""
        return group_hash(group) in self.groups

    def save(self, path: str | Path) -> None:
        """Write the model's file, which `load_model` and `--model` read."""

        write_atomically(Path(path), model_bytes(self))


def load_model(path: str | Path | None = None, *, genre: Genre = "talk") -> Model:
    """Read a model file. Without a path, the model for that genre that comes with threadrec."""
    return _built_in(genre) if path is None else Model(**vars(read_parameters(Path(path))))


@cache
def _built_in(genre: Genre) -> Model:
    if genre not in GENRES:
        raise ThreadrecError(f"no genre is called {genre!r}; the genres are {', '.join(GENRES)}")
    return load_model(Path(__file__).with_name("models") / f"{genre}.model")


@dataclass(frozen=True, slots=True)
class BuiltInModels:
    """The models that come with threadrec, used as one: each thread gets that of its genre."""

    genre: Genre | None = None
    """Overrules the threads' own."""

    def scorer(self, flat: bool = False, kind: str = "ranker") -> Scorer:
        if self.genre:
            return load_model(genre=self.genre).scorer(flat, kind)
        return GenreScorer(cache(lambda genre: load_model(genre=genre).scorer(flat, kind)))

    def was_trained_on(self, group: str) -> bool:
        return any(
            load_model(genre=each).was_trained_on(group) for each in ([self.genre] if self.genre else GENRES)
        )
