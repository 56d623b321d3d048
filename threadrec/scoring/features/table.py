"""Threads to candidates, and to the features that indentation has no part in."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from threadrec.discussion import Thread
from threadrec.scoring.arrays import Array, Features, FeatureTable
from threadrec.scoring.candidates import Candidates, TurnArrays
from threadrec.scoring.features import order, overlap, surroundings, wording
from threadrec.scoring.pairs.classifier import Ends, PairClassifier
from threadrec.scoring.vocabulary.lexicon import Lexicon, rarity_by_size
from threadrec.scoring.vocabulary.names import Mentions
from threadrec.scoring.vocabulary.tokeniser import Words

OPENING_TURNS = 4
"""A poll's question often stands below a notice or a closing statement."""


class ThreadFeatures:
    """What the turns of a batch say, and who wrote them when. It never looks at indentation."""

    def __init__(self, threads: Sequence[Thread], lexicon: Lexicon) -> None:
        self.batch = batch = TurnArrays(threads)
        known = [lexicon.knows(thread.language) for thread in threads]
        self.known = np.array([*known, False])[batch.thread]
        """For each turn, whether it is in the model's language."""
        self.words = words = Words.of(batch.turns)
        self.rarity = lexicon.rarity(words.hash)
        if not all(known):
            self.rarity = np.where(self.known[words.turn], self.rarity, rarity_by_size(words.size))
        self.mentions = Mentions(batch, words, self.rarity)

    @cached_property
    def rows(self) -> Candidates:
        batch, addressee = self.batch, self.mentions.addressee
        to_writer, by_addressee = batch.latest(addressee, batch.author), batch.latest(batch.author, addressee)
        opening = [batch.first + number for number in range(OPENING_TURNS)]
        return Candidates.of(batch, [*opening, batch.own_previous, to_writer, by_addressee])

    @cached_property
    def ends(self) -> Ends:
        return Ends.of(self.words, self.mentions.names)

    def table(self, classifier: PairClassifier) -> FeatureTable:
        batch, rows, words, mentions = self.batch, self.rows, self.words, self.mentions
        of_pairs = order.pair_features(batch, rows, mentions) | overlap.pair_features(
            batch, rows, words, self.rarity
        )
        of_turns = order.turn_features(batch, mentions) | wording.turn_features(batch, words, self.known)
        naming = wording.name_features(batch, words, mentions.names, self.known)
        named = of_pairs["names.them"] > 0.4
        of_pairs |= {
            name.replace(".", ".them_"): values[rows.turn] & named for name, values in naming.items()
        }
        of_turns |= naming
        cosine = of_pairs["similarity.cosine"]
        of_pairs |= surroundings.pair_features(batch, rows, of_turns, cosine)
        of_pairs |= _lexical_features(rows, classifier.logits(self.ends, rows) * self.known[rows.turn])
        of_turns |= overlap.turn_features(batch, words) | surroundings.turn_features(
            batch, rows, of_turns, cosine
        )
        turns = FeatureTable.of(of_turns | surroundings.thread_features(batch, of_turns))
        turns.values[-1] = 0
        return FeatureTable.of(of_pairs).beside(
            FeatureTable(turns.names, np.take(turns.values, rows.turn, axis=0)),
            FeatureTable(
                _of_candidate(tuple(of_turns)), np.take(turns.values, rows.parent, axis=0)[:, : len(of_turns)]
            ),
        )


def _lexical_features(rows: Candidates, logits: Array) -> Features:
    first_row = rows.starts[rows.turn]
    with_previous = logits[np.minimum(first_row + 1, len(rows) - 1)] * (rows.highest(rows.distance) > 0)
    return {
        "pairs.score": logits * rows.real / 2,
        "pairs.with_previous": with_previous / 2,
        "pairs.with_none": logits[first_row] / 2,
    }


@cache
def _of_candidate(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{name} (candidate)" for name in names)
