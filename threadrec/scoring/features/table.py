"""Threads to candidates, and to the features that indentation has no part in."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from threadrec.discussion import Thread
from threadrec.scoring.arrays import Array, Features, FeatureTable, padded
from threadrec.scoring.candidates import WINDOW, Candidates, TurnArrays
from threadrec.scoring.features import habits, order, overlap, runs, surroundings, surveys, wording
from threadrec.scoring.features.matching import Matches, Terms
from threadrec.scoring.features.quoting import Quoting
from threadrec.scoring.pairs.classifier import Ends, PairClassifier
from threadrec.scoring.vocabulary.lexicon import Lexicon, rarity_by_size
from threadrec.scoring.vocabulary.names import Mentions
from threadrec.scoring.vocabulary.quotations import Levels, by_level
from threadrec.scoring.vocabulary.roles import RoleClassifier
from threadrec.scoring.vocabulary.tokeniser import Words
from threadrec.text import base_language

OPENING_TURNS = 4
"""A poll's question often stands below a notice or a closing statement."""
_RARE = 0.5


class ThreadFeatures:
    """What the turns of a batch say, and who wrote them when. It never looks at indentation."""

    def __init__(self, threads: Sequence[Thread], lexicon: Lexicon, *, first_format: bool = False) -> None:
        """Models of the `first_format` read `>` lines as any others, and have a shorter shortlist."""
        self.first_format = first_format
        self.batch = batch = TurnArrays(threads)
        levels = [Levels(turn.text, "", "") if first_format else by_level(turn.text) for turn in batch.turns]
        batch.turns = [
            turn if own is turn.text else replace(turn, text=own)
            for turn, (own, _, _) in zip(batch.turns, levels, strict=True)
        ]
        known = [lexicon.knows(thread.language) for thread in threads]
        self.known = np.array([*known, False])[batch.thread]
        """For each turn, whether it is in the model's language."""
        self.words = words = Words.of(batch.turns)
        self.rarity = lexicon.rarity(words.hash)
        if not all(known):
            self.rarity = np.where(self.known[words.turn], self.rarity, rarity_by_size(words.size))
        self.mentions = Mentions(batch, words, self.rarity)
        self.quoting = Quoting(batch, words, levels)

    @cached_property
    def rows(self) -> Candidates:
        batch, addressee = self.batch, self.mentions.addressee
        to_writer, by_addressee = batch.latest(addressee, batch.author), batch.latest(batch.author, addressee)
        opening = [batch.first + number for number in range(OPENING_TURNS)]
        shortlist = [*opening, batch.own_previous, to_writer, by_addressee]
        if not self.first_format and batch.size.max() > WINDOW + OPENING_TURNS:
            shortlist += self._shortlist_by_text()
            shortlist += [batch.own_previous[batch.own_previous], batch.own_previous[by_addressee]]
        return Candidates.of(batch, shortlist)

    def _shortlist_by_text(self) -> list[Array]:
        """The turns beyond the window that each quotes most, or shares most phrases or rare words with."""
        batch, words = self.batch, self.words
        long = batch.size > WINDOW + OPENING_TURNS
        at = np.flatnonzero((self.rarity >= _RARE) & long[words.turn])
        rare, phrases = Terms.of(words.stem[at], words.turn[at]), Terms.phrases(words, long)
        return [
            *self.quoting.of_own.far_best(batch, 2),
            *Matches.of(batch, phrases, phrases).far_best(batch, 1),
            *Matches.of(batch, rare, rare).far_best(batch, 2),
        ]

    @cached_property
    def ends(self) -> Ends:
        return Ends.of(self.words, self.mentions.names)

    def table(self, classifier: PairClassifier, roles: RoleClassifier) -> FeatureTable:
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
        of_turns |= surveys.turn_features(batch) | runs.turn_features(batch) | self.quoting.turn_features()
        readable = padded([base_language(one.language) in roles.languages for one in batch.threads])[
            batch.thread
        ]
        of_turns |= {
            name: values * readable for name, values in roles.turn_features(words, mentions.names).items()
        }
        of_pairs |= surveys.pair_features(batch, rows, of_turns) | self.quoting.pair_features(rows)
        of_pairs |= runs.pair_features(batch, rows, of_turns)
        of_turns |= habits.turn_features(batch, rows, mentions, of_pairs)
        of_pairs |= habits.pair_features(batch, rows, mentions, of_turns)
        of_threads = surroundings.thread_features(batch, of_turns) | surveys.thread_features(batch, of_turns)
        turns = FeatureTable.of(of_turns | of_threads)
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
