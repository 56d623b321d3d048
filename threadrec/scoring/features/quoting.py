"""Features from `>` quotations, read by level: a reply quotes its parent's own words once."""

from collections.abc import Sequence

import numpy as np

from threadrec.scoring.arrays import Features
from threadrec.scoring.candidates import Candidates, TurnArrays
from threadrec.scoring.features.matching import Matches, Terms
from threadrec.scoring.vocabulary.quotations import Levels
from threadrec.scoring.vocabulary.tokeniser import Words, ends_of


class Quoting:
    """What each turn's quotations match in the earlier turns."""

    def __init__(self, batch: TurnArrays, own_words: Words, levels: Sequence[Levels]) -> None:
        self.batch = batch
        quotes = [bool(one.quoted or one.requoted) for one in levels]
        wanted = (np.bincount(batch.thread[:-1], quotes) > 0)[batch.thread]
        own = Terms.phrases(own_words, wanted) if any(quotes) else Terms(np.empty(0, np.int64))
        self.quoted, self.requoted = (
            Terms.phrases(Words.of_texts([ends_of(one[level]) for one in levels]), wanted)
            if any(quotes)
            else own
            for level in (1, 2)
        )
        self.of_own = Matches.of(batch, self.quoted, own)
        self._matches = {
            "its_words": (self.of_own, self.quoted),
            "its_quotation_again": (Matches.of(batch, self.requoted, self.quoted), self.requoted),
            "the_same": (Matches.of(batch, self.quoted, self.quoted), self.quoted),
            "its_words_second_hand": (Matches.of(batch, self.requoted, own), self.requoted),
        }

    def turn_features(self) -> Features:
        return {
            "quoting.quoted": np.log1p(self.quoted.counts(self.batch)) / 3,
            "quoting.requoted": np.log1p(self.requoted.counts(self.batch)) / 3,
        }

    def pair_features(self, rows: Candidates) -> Features:
        features: Features = {}
        for name, (matches, terms) in self._matches.items():
            weight = matches.in_rows(rows)
            share = weight / (terms.counts(self.batch)[rows.turn] + 2)
            features |= {f"quoting.{name}": np.log1p(weight) / 2, f"quoting.{name}_share": share * 2}
            if matches is self.of_own:
                features |= {
                    "quoting.share_of_most": weight / (rows.highest(weight) + 1),
                    "quoting.most_found": rows.highest(share) * 2,
                    "quoting.latest_quoted": (share > 0.1) & (rows.nearer(share > 0.1) == 0),
                }
        return features
