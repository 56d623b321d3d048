"""The stages of training. Each stage learns from the stage before it only out of fold."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from threadrec.discussion import LabelledThread, Thread, Turn, in_batches
from threadrec.errors import ThreadrecError
from threadrec.scoring.arrays import FeatureTable
from threadrec.scoring.candidates import Candidates, TurnArrays
from threadrec.scoring.features.table import ThreadFeatures
from threadrec.scoring.features.trees import indentation_features
from threadrec.scoring.model import Model
from threadrec.scoring.model_file import group_hash
from threadrec.scoring.network import Network
from threadrec.scoring.pairs.classifier import PairClassifier
from threadrec.scoring.ranking import Ranker, ThreadRows, split_rows, with_indentation
from threadrec.scoring.vocabulary.lexicon import Lexicon
from threadrec.scoring.vocabulary.tokeniser import Words
from threadrec.text import base_language
from threadrec.training.calibration import calibrate
from threadrec.training.examples import FOLDS, Targets, TrainingThread, augmentations
from threadrec.training.folds import assign_folds
from threadrec.training.networks import TrainingSet, fit_network
from threadrec.training.pairs import PairExamples

STAGES = 4 * FOLDS
"""`train` reports progress at most so many times."""
_LEAST_GUESS = 0.02

_Featured = tuple[TurnArrays, Candidates, FeatureTable]
_Describe = Callable[[Sequence[Thread], int], _Featured]
"""Gives the rows and features of threads of one fold, using nothing that learned from that fold's labels."""
_ByFold = dict[int, Network]


def train(
    threads: Sequence[LabelledThread],
    seed: int = 0,
    *,
    advance: Callable[[int], object] = lambda stages: None,
    hidden: Sequence[str] = (),
) -> Model:
    """Learn from labelled threads, and from indented threads that have no labels.

    Without any labels the model has only its lexical pairs. For ablations, the networks do not see the
    features whose names start with one of `hidden`.
    """
    usable = [
        one for one in threads if len(one.thread.turns) > 1 and (one.thread.indented or any(one.parents[1:]))
    ]
    if not usable:
        raise ThreadrecError("nothing to learn from: no thread has a labelled or an indented reply")
    examples = [TrainingThread.of(one, fold) for one, fold in zip(usable, _folds(usable, seed), strict=True)]
    lexicon, groups = _lexicon(usable), frozenset(group_hash(one.group) for one in usable)
    trainer = _Trainer(lexicon, seed % 2**64, advance, tuple(hidden), sorted({one.fold for one in examples}))
    labelled = [example for example in examples if any(example.targets)]
    unlabelled = [example for example in examples if not any(example.targets)]
    if labelled:
        classifier, flat, indented = trainer.stages(labelled, unlabelled)
        return Model(lexicon=lexicon, classifier=classifier, flat=flat, indented=indented, groups=groups)
    classifier = PairExamples(unlabelled, lexicon, trainer.seed).fit()
    if not len(classifier.weights):
        raise ThreadrecError(
            "nothing to learn from: no turn is indented one step more than the turn above it"
        )
    return Model(lexicon=lexicon, classifier=classifier, flat=None, indented=None, groups=groups)


def _folds(threads: Sequence[LabelledThread], seed: int) -> list[int]:
    """Each thread's fold. Articles with labels are shared out first, so that every fold gets some."""
    labelled = [one.group for one in threads if any(one.parents[1:])]
    fold_of = dict(zip(labelled, assign_folds(labelled, FOLDS, seed), strict=True))
    used = len(set(fold_of.values())) or 1
    return [fold_of.get(one.group, group_hash(one.group, seed) % used) for one in threads]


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
    folds: Sequence[int]

    def stages(
        self, labelled: list[TrainingThread], unlabelled: list[TrainingThread]
    ) -> tuple[PairClassifier, Ranker, Ranker | None]:
        def first(threads: Sequence[Thread], fold: int) -> _Featured:
            description = ThreadFeatures(threads, self.lexicon)
            return description.batch, description.rows, description.table(classifiers[fold])

        def second(threads: Sequence[Thread], fold: int) -> _Featured:
            batch, rows, table = first(threads, fold)
            return batch, *with_indentation(batch, rows, flat[fold].score(table), table)

        def second_alone(threads: Sequence[Thread], fold: int) -> _Featured:
            batch, rows, table = second(threads, fold)
            names = tuple(name for name in table.names if name.startswith(("indentation.", "context.")))
            return batch, rows, FeatureTable(names, table.select(names))

        indented = [example for example in labelled if example.thread.indented]
        direct = self._networks(indented, self._direct, stage=0) if indented else {}
        guessed = self._guessed(unlabelled, direct) if direct else []
        pairs = PairExamples(labelled + (guessed or unlabelled), self.lexicon, self.seed)
        classifiers = {}
        for fold in self.folds:
            classifiers[fold] = pairs.fit(held_out=fold)
            self.advance(1)
        flat = self._networks(labelled + guessed, first, stage=1)
        flat_ranker = _ranker([flat], labelled, first)
        if not indented:
            return pairs.fit(), flat_ranker, None
        stacked = self._networks(indented, second_alone, stage=2)
        return pairs.fit(), flat_ranker, _ranker([direct, stacked], indented, second)

    def _direct(self, threads: Sequence[Thread], fold: int) -> _Featured:
        """The features that need no earlier stage."""
        one = ThreadFeatures(threads, self.lexicon)
        table = one.table(PairClassifier.empty()).beside(
            FeatureTable.of(indentation_features(one.batch, one.rows))
        )
        return one.batch, one.rows, table

    def _guessed(self, unlabelled: Sequence[TrainingThread], teachers: _ByFold) -> list[TrainingThread]:
        """Label the unlabelled threads by networks that see indentation, for the stages that do not.

        Indentation taken as truth would teach its errors. Each fold has its own teacher, because one that
        knew a fold's labels would pass them on, and that fold's figures would be too good.
        """
        guessed = []
        for part, (batch, rows, table) in _described(unlabelled, self._direct):
            guesses = np.zeros((len(rows), FOLDS), np.float32)
            for fold, teacher in teachers.items():
                guesses[:, fold] = rows.softmax(teacher.score(table))
            for example, reading in zip(part, split_rows(batch, rows, guesses, table), strict=True):
                targets: list[Targets] = [()] * len(example.targets)
                for row in np.flatnonzero((reading.logits.max(axis=1) > _LEAST_GUESS) & (reading.turn > 0)):
                    parent, weights = int(reading.parent[row]), tuple(reading.logits[row].tolist())
                    targets[reading.turn[row]] += ((None if parent < 0 else parent, weights),)
                guessed.append(replace(example, targets=tuple(targets), guessed=True))
        return guessed

    def _networks(self, examples: Sequence[TrainingThread], describe: _Describe, stage: int) -> _ByFold:
        """For each fold a network that has not seen it, unless there is nothing else to learn from."""
        copies = [copy for copy in augmentations(examples, self.seed) if stage == 1 or copy.thread.indented]
        described = _described([*examples, *copies], describe)
        training_set = TrainingSet.join(
            [TrainingSet.of(part, rows, table) for part, (_, rows, table) in described]
        )
        if not len(training_set.lengths):
            raise ThreadrecError("nothing to learn from: no labelled parent is among its turn's candidates")
        training_set.table.values[:, [name.startswith(self.hidden) for name in training_set.table.names]] = 0
        networks = {}
        for fold in self.folds:
            networks[fold] = fit_network(training_set, fold, (self.seed, stage, fold))
            self.advance(1)
        return networks


def _described(
    examples: Sequence[TrainingThread], describe: _Describe
) -> Iterator[tuple[Sequence[TrainingThread], _Featured]]:
    for fold in range(FOLDS):
        for part in in_batches((one for one in examples if one.fold == fold), lambda one: one.thread):
            yield part, describe([one.thread for one in part], fold)


def _ranker(kinds: Sequence[_ByFold], labelled: Sequence[TrainingThread], describe: _Describe) -> Ranker:
    """The average of the folds' networks, calibrated on what each did not see."""
    ranker = Ranker(tuple(Network.average(list(networks.values())) for networks in kinds))
    if len({example.fold for example in labelled}) < 2:
        return ranker
    examples: list[TrainingThread] = []
    held_out: list[ThreadRows] = []
    for part, (batch, rows, table) in _described(labelled, describe):
        logits = Ranker(tuple(networks[part[0].fold] for networks in kinds)).logits(table)
        examples += part
        held_out += split_rows(batch, rows, logits, FeatureTable.empty(len(rows)))
    return calibrate(ranker, examples, held_out)
