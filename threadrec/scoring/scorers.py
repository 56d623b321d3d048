"""The two scorers that a model offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from threadrec.discussion import Evidence, Thread
from threadrec.scoring.arrays import Array, Table, steps_within
from threadrec.scoring.batch import Batch, Candidates
from threadrec.scoring.describe import Description, batches
from threadrec.scoring.lexicon import Lexicon
from threadrec.scoring.pair_classifier import PairClassifier
from threadrec.scoring.ranking import Ranker, Reading, join_rows, split_rows, with_indentation
from threadrec.scoring.scorer import Scores

_FEW = 3
_MOST_SURE = 0.9999
_all_but_indentation = attrgetter("text", "author", "timestamp", "pings", "quotations", "signed")

_Choices = Sequence[tuple[int | None, float]]


@dataclass(frozen=True, slots=True)
class RankedScores:
    scorer: "RankingScorer | PairScorer"
    first: Reading
    last: Reading
    """The second reading if there was one, else the first again."""
    probabilities: Array
    choices: Sequence[_Choices]

    def best(self, turn: int) -> _Choices:
        return self.choices[turn]

    def probability(self, turn: int, parent: int | None) -> float:
        row = self.last.row(turn, parent)
        return 0.0 if row is None else float(self.probabilities[row])

    def evidence(self, turn: int, parent: int | None) -> tuple[Evidence, ...]:
        from threadrec.scoring import evidence

        thread, scorer = self.last.thread, self.scorer
        if isinstance(scorer, PairScorer):
            return (evidence.of_pairs(thread, turn, parent),)
        rival = thread.turns[turn].written_parent
        if not (thread.indented and rival != parent):
            rival = next((other for other, _ in self.best(turn) if other != parent), None)
        readings = [(self.first, scorer.flat.network)]
        if scorer.indented and self.last is not self.first:
            readings.append((self.last, scorer.indented.network))
        return evidence.weigh(evidence.Case(thread, turn, parent, rival, scorer.lexicon), readings)


class _Alone:
    """The scores of a thread with no turn that could answer another."""

    def best(self, turn: int) -> _Choices:
        return ((None, 1.0),)

    def probability(self, turn: int, parent: int | None) -> float:
        return float(parent is None)

    def evidence(self, turn: int, parent: int | None) -> tuple[Evidence, ...]:
        return (Evidence(reason="opens the thread"),)


@dataclass(frozen=True, slots=True, eq=False)
class RankingScorer:
    lexicon: Lexicon
    classifier: PairClassifier
    flat: Ranker
    indented: Ranker | None
    """None to ignore indentation."""

    @property
    def threshold(self) -> float:
        return (self.indented or self.flat).threshold

    def score(self, threads: Sequence[Thread], earlier: Sequence[Scores] | None = None) -> list[Scores]:
        scores: list[Scores] = [_Alone()] * len(threads)
        readings = {
            number: scored.first
            for number, (thread, scored) in enumerate(zip(threads, earlier or (), strict=False))
            if isinstance(scored, RankedScores)
            and scored.scorer is self
            and _same_turns(scored.first, thread)
        }
        wanted = [number for number, thread in enumerate(threads) if len(thread.turns) > 1]
        for indented in (False, True):
            numbers = [n for n in wanted if indented == bool(self.indented and threads[n].indented)]
            chosen = [threads[number] for number in numbers]
            for part in batches(chosen):
                found = self._score(chosen[part], [readings.get(n) for n in numbers[part]], indented)
                for number, scored in zip(numbers[part], found, strict=True):
                    scores[number] = scored
        return scores

    def _score(
        self, threads: Sequence[Thread], known: Sequence[Reading | None], indented: bool
    ) -> list[Scores]:
        unread = [thread for thread, reading in zip(threads, known, strict=True) if reading is None]
        fresh: list[Reading] = []
        if unread:
            description = Description(unread, self.lexicon)
            batch, rows, table = description.batch, description.rows, description.table(self.classifier)
            logits = self.flat.network.score(table)
            fresh = split_rows(batch, rows, logits, table)
        waiting = iter(fresh)
        first = [reading or next(waiting) for reading in known]
        if len(unread) < len(threads):
            batch = Batch(threads)
            rows, logits = join_rows(batch, first)
        if not (indented and self.indented):
            first = [
                Reading(t, r.turn, r.parent, r.logits, r.table) for t, r in zip(threads, first, strict=True)
            ]
            return _scores(self, rows, self.flat.calibrated(logits), first, first)
        rows, table = with_indentation(batch, rows, logits)
        logits = self.indented.network.score(table)
        written = rows.parent == batch.written_parents()[rows.turn]
        last = split_rows(batch, rows, logits, table)
        return _scores(self, rows, self.indented.calibrated(logits, written), first, last)


def _same_turns(reading: Reading, thread: Thread) -> bool:
    old, new = (list(map(_all_but_indentation, one.turns)) for one in (reading.thread, thread))
    return old == new and reading.thread.language == thread.language


@dataclass(frozen=True, slots=True, eq=False)
class PairScorer:
    """Lexical pairs alone."""

    lexicon: Lexicon
    classifier: PairClassifier

    @property
    def threshold(self) -> float:
        """Lexical pairs are too weak to edit a page by, and no move reaches this."""
        return 1.0

    def score(self, threads: Sequence[Thread], earlier: Sequence[Scores] | None = None) -> list[Scores]:
        scores: list[Scores] = []
        wanted = [thread for thread in threads if len(thread.turns) > 1]
        for part in batches(wanted):
            description = Description(wanted[part], self.lexicon)
            rows = description.rows
            logits = self.classifier.logits(description.ends, rows)
            readings = split_rows(
                description.batch, rows, logits, Table((), np.empty((len(rows), 0), np.int8))
            )
            scores += _scores(self, rows, logits, readings, readings)
        waiting = iter(scores)
        return [next(waiting) if len(thread.turns) > 1 else _Alone() for thread in threads]


def _scores(
    scorer: RankingScorer | PairScorer,
    rows: Candidates,
    logits: Array,
    first: Sequence[Reading],
    last: Sequence[Reading],
) -> list[Scores]:
    lengths = np.diff(rows.starts, append=len(rows))
    # Only a turn with no other candidate is certain.
    probabilities = np.minimum(rows.softmax(logits).round(4), np.where(lengths > 1, _MOST_SURE, 1)[rows.turn])
    few = np.lexsort((-logits, rows.turn))[steps_within(lengths) < _FEW]
    parents = np.concatenate([reading.parent for reading in last])[few]
    pairs = list(
        zip([None if p < 0 else p for p in parents.tolist()], probabilities[few].tolist(), strict=True)
    )
    ends = np.cumsum(np.minimum(lengths, _FEW)).tolist()
    choices = [pairs[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    scores: list[Scores] = []
    row = turn = 0
    for one, other in zip(first, last, strict=True):
        next_row, next_turn = row + len(other.turn), turn + len(other.thread.turns)
        scores.append(RankedScores(scorer, one, other, probabilities[row:next_row], choices[turn:next_turn]))
        row, turn = next_row, next_turn
    return scores
