"""The stages of training. Each stage learns from the stage before it only out of fold."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from threadrec.discussion import LabelledThread, Thread, Turn
from threadrec.errors import ThreadrecError
from threadrec.scoring.arrays import Array, Table, run_starts
from threadrec.scoring.batch import Batch, Candidates
from threadrec.scoring.cues.trees import indentation_cues
from threadrec.scoring.describe import Description
from threadrec.scoring.folds import assign_folds, group_hash
from threadrec.scoring.lexicon import Lexicon, base_language
from threadrec.scoring.model import Model
from threadrec.scoring.network import Network
from threadrec.scoring.pair_classifier import PairClassifier
from threadrec.scoring.ranking import Ranker, split_rows, with_indentation
from threadrec.scoring.training.calibration import HeldOut, calibrate
from threadrec.scoring.training.examples import Example, Targets, in_batches, poorer_copies, row_weights
from threadrec.scoring.training.networks import Lessons, fit_network
from threadrec.scoring.training.pairs import PairExamples
from threadrec.scoring.words import Words

FOLDS = 5
TEACHERS = 3
STAGES = 2 + 3 * FOLDS
"""`train` reports progress at most so many times."""
_LEAST_GUESS = 0.02

_Cued = tuple[Batch, Candidates, Table]
_Describe = Callable[[Sequence[Thread], int], _Cued]
"""Gives the rows and cues of threads of one fold, using nothing that learned from that fold."""


def train(
    threads: Sequence[LabelledThread],
    seed: int = 0,
    *,
    advance: Callable[[int], object] = lambda stages: None,
    hidden: Sequence[str] = (),
) -> Model:
    """Learn from labelled threads, and from indented threads that have no labels.

    Without any labels the model has only its lexical pairs. For ablations, the networks do not see the
    cues whose names start with one of `hidden`.
    """
    usable = [
        one for one in threads if len(one.thread.turns) > 1 and (one.thread.indented or any(one.parents[1:]))
    ]
    if not usable:
        raise ThreadrecError("nothing to learn from: no thread has a labelled or an indented reply")
    folds = assign_folds([one.group for one in usable], FOLDS, seed)
    examples = [Example.of(one, fold) for one, fold in zip(usable, folds, strict=True)]
    labelled = [example for example in examples if any(example.targets)]
    trainer = _Trainer(_lexicon(usable), seed % 2**64, advance, tuple(hidden))
    if labelled:
        examples = labelled + trainer.guessed([e for e in examples if not any(e.targets)], labelled)
    advance(1)
    pairs = PairExamples(examples, trainer.lexicon, trainer.seed)
    classifier = pairs.fit()
    advance(1)
    if not labelled and not len(classifier.weights):
        raise ThreadrecError(
            "nothing to learn from: no turn is indented one step more than the turn above it"
        )
    flat, indented = trainer.rankers(examples, pairs) if labelled else (None, None)
    groups = frozenset(group_hash(one.group) for one in usable)
    return Model(lexicon=trainer.lexicon, classifier=classifier, flat=flat, indented=indented, groups=groups)


def _lexicon(threads: Sequence[LabelledThread]) -> Lexicon:
    language = Counter(base_language(one.thread.language) for one in threads).most_common(1)[0][0]
    groups: dict[str, list[Turn]] = defaultdict(list)
    for one in threads:
        if base_language(one.thread.language) == language:
            groups[one.group] += one.thread.turns
    return Lexicon.count(language, ((words.hash, words.turn) for words in map(Words.of, groups.values())))


@dataclass(frozen=True, slots=True)
class _Trainer:
    lexicon: Lexicon
    seed: int
    advance: Callable[[int], object]
    hidden: tuple[str, ...]

    def guessed(self, unlabelled: Sequence[Example], labelled: Sequence[Example]) -> list[Example]:
        """A teacher that sees indentation labels threads for the network that does not.

        Indentation taken as truth would teach its errors; the teacher has learned when to doubt it.
        """

        def describe(threads: Sequence[Thread], fold: int) -> _Cued:
            one = Description(threads, self.lexicon)
            table = one.table(PairClassifier.empty()).beside(Table.of(indentation_cues(one.batch, one.rows)))
            return one.batch, one.rows, table

        indented = [example for example in labelled if example.thread.indented]
        if not (unlabelled and indented):
            return list(unlabelled)
        lessons = self._lessons(indented, describe)
        turns = np.arange(len(lessons.lengths))
        teacher = Network.average([fit_network(lessons, turns, (self.seed, 0, n)) for n in range(TEACHERS)])
        guessed = []
        for part, (batch, rows, table) in _described(unlabelled, describe):
            readings = split_rows(batch, rows, rows.softmax(teacher.score(table)), table)
            for example, reading in zip(part, readings, strict=True):
                targets: list[Targets] = [()] * len(example.targets)
                for row in np.flatnonzero((reading.logits > _LEAST_GUESS) & (reading.turn > 0)):
                    parent = int(reading.parent[row])
                    targets[reading.turn[row]] += (
                        (None if parent < 0 else parent, float(reading.logits[row])),
                    )
                guessed.append(replace(example, targets=tuple(targets), guessed=True))
        return guessed

    def rankers(self, examples: Sequence[Example], pairs: PairExamples) -> tuple[Ranker, Ranker | None]:
        examples = [example for example in examples if any(example.targets)]
        labelled = [example for example in examples if not example.guessed]
        classifiers = {}
        for fold in sorted({example.fold for example in examples}):
            classifiers[fold] = pairs.fit(held_out=fold)
            self.advance(1)

        def first(threads: Sequence[Thread], fold: int) -> _Cued:
            description = Description(threads, self.lexicon)
            return description.batch, description.rows, description.table(classifiers[fold])

        def second(threads: Sequence[Thread], fold: int) -> _Cued:
            batch, rows, table = first(threads, fold)
            return batch, *with_indentation(batch, rows, networks[fold].score(table))

        networks = self._networks(examples, first, stage=1)
        flat = _ranker(networks, labelled, first, sees_indentation=False)
        if not (indented := [example for example in labelled if example.thread.indented]):
            return flat, None
        return flat, _ranker(
            self._networks(indented, second, stage=2), indented, second, sees_indentation=True
        )

    def _networks(self, examples: Sequence[Example], describe: _Describe, stage: int) -> dict[int, Network]:
        """For each fold a network that has not seen it, unless there is nothing else to learn from."""
        copies = [copy for copy in poorer_copies(examples, self.seed) if stage == 1 or copy.thread.indented]
        lessons = self._lessons([*examples, *copies], describe)
        networks = {}
        for fold in sorted({example.fold for example in examples}):
            others = np.flatnonzero(lessons.folds != fold)
            turns = others if len(others) else np.arange(len(lessons.folds))
            networks[fold] = fit_network(lessons, turns, (self.seed, stage, fold))
            self.advance(1)
        return networks

    def _lessons(self, examples: Sequence[Example], describe: _Describe) -> Lessons:
        parts = []
        for part, (_, rows, table) in _described(examples, describe):
            names = tuple(name for name in table.names if not name.startswith(self.hidden))
            parts.append(Lessons.of(part, rows, Table(names, table.select(names))))
        lessons = Lessons.join(parts)
        if not len(lessons.lengths):
            raise ThreadrecError("nothing to learn from: no labelled parent is among its turn's candidates")
        return lessons


def _described(examples: Sequence[Example], describe: _Describe) -> Iterator[tuple[Sequence[Example], _Cued]]:
    for fold in range(FOLDS):
        for part, threads in in_batches([example for example in examples if example.fold == fold]):
            yield part, describe(threads, fold)


def _ranker(
    networks: dict[int, Network], labelled: Sequence[Example], describe: _Describe, *, sees_indentation: bool
) -> Ranker:
    """The average of the folds' networks, calibrated on what each did not see."""
    network = Network.average(list(networks.values()))
    if len(networks) < 2:
        return Ranker(network)
    columns: list[list[Array]] = []
    for part, (batch, rows, table) in _described(labelled, describe):
        kept = np.array([bool(targets) for example in part for targets in example.targets])[rows.turn]
        indented = np.array([thread.indented for thread in batch.threads])[batch.thread[rows.turn]]
        movable = np.array(
            [turn.signed and not (turn.outdent or turn.markers.endswith("#")) for turn in batch.turns]
        )
        values = (
            networks[part[0].fold].score(table),
            row_weights(part, rows) > 0,
            indented & (rows.parent == batch.written_parents()[rows.turn]),
            movable[rows.turn],
            run_starts(rows.turn),
        )
        columns.append([column[kept] for column in values])
    held = HeldOut(*map(np.concatenate, zip(*columns, strict=True)))
    return calibrate(network, held, sees_indentation=sees_indentation)
