"""The stages of training. Each learns from the stage before it only out of fold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from threadrec.discussion import in_batches
from threadrec.errors import ThreadrecError
from threadrec.scoring.arrays import Array, FeatureTable
from threadrec.scoring.features.table import ThreadFeatures
from threadrec.scoring.features.trees import indentation_features
from threadrec.scoring.model import Model
from threadrec.scoring.network import Network
from threadrec.scoring.pairs.classifier import PairClassifier
from threadrec.scoring.ranking import Ranker, split_rows, with_indentation
from threadrec.scoring.vocabulary.lexicon import Lexicon
from threadrec.scoring.vocabulary.roles import RoleClassifier
from threadrec.training.acceptance import fit_acceptance
from threadrec.training.calibration import calibrated
from threadrec.training.examples import FOLDS, FoldBatch, Targets, TrainingThread, augmentations
from threadrec.training.networks import TrainingSet, fit_network
from threadrec.training.pairs import PairExamples
from threadrec.training.roles import RoleExamples

_LEAST_GUESS = 0.02
_STACKED_FEATURES = ("context.", "indentation.", "survey.", "subject.", "runs.")

_ByFold = dict[int, Network]
"""For each fold, a network that has not seen it."""


@dataclass(slots=True)
class Stages:
    """Trains a model's networks, one for each fold in each stage, and averages them."""

    lexicon: Lexicon
    seed: int
    advance: Callable[[int], object]
    hidden: tuple[str, ...]
    folds: Sequence[int]
    epochs: int
    _classifiers: dict[int, tuple[PairClassifier, RoleClassifier]] = field(default_factory=dict)

    def run(self, model: Model, labelled: list[TrainingThread], unlabelled: list[TrainingThread]) -> Model:
        """The model, with all that labels teach."""
        indented = [example for example in labelled if example.thread.indented]
        copies = [copy for copy in augmentations(indented, self.seed) if copy.thread.indented]
        guessed = []
        if indented and unlabelled:
            guessed = self._guessed(unlabelled, self._networks(self._direct(indented + copies), stage=0))
        pairs = PairExamples(labelled + (guessed or unlabelled), self.lexicon, self.seed)
        roles = RoleExamples(labelled + (guessed or unlabelled), self.lexicon)
        for fold in self.folds:
            self._classifiers[fold] = pairs.fit(held_out=fold), roles.fit(held_out=fold)
            self.advance(1)
        taught = labelled + guessed
        flat = self._networks(self._first(taught + augmentations(taught, self.seed)), stage=1)
        model = replace(model, classifier=pairs.fit(), roles=roles.fit())
        model = replace(model, flat=_ranker([flat], self._first(labelled)))
        return self._with_indentation(model, flat, indented, copies) if indented else model

    def _with_indentation(
        self, model: Model, flat: _ByFold, labelled: list[TrainingThread], copies: list[TrainingThread]
    ) -> Model:
        def second(examples: Sequence[TrainingThread]) -> Iterator[FoldBatch]:
            for part in self._first(examples):
                rows, table = with_indentation(
                    part.batch, part.rows, flat[part.fold].score(part.table), part.table
                )
                yield part._replace(rows=rows, table=table)

        parts, others = list(second(labelled)), list(second(copies))
        direct = tuple(name for name in parts[0].table.names if not name.startswith("context."))
        kinds = [
            self._networks((part.only(names) for part in parts + others), stage)
            for stage, names in enumerate((direct, _STACKED_FEATURES), 2)
        ]
        ranker = _ranker(kinds, parts)
        judge, languages = fit_acceptance(ranker, [(part, _logits(kinds, part)) for part in parts])
        return replace(model, indented=ranker, acceptance=judge, languages=languages)

    def _parts(
        self, examples: Sequence[TrainingThread]
    ) -> Iterator[tuple[list[TrainingThread], ThreadFeatures]]:
        for fold in self.folds:
            for part in in_batches((one for one in examples if one.fold == fold), lambda one: one.thread):
                yield part, ThreadFeatures([one.thread for one in part], self.lexicon)

    def _first(self, examples: Sequence[TrainingThread]) -> Iterator[FoldBatch]:
        for part, described in self._parts(examples):
            yield FoldBatch(
                part, described.batch, described.rows, described.table(*self._classifiers[part[0].fold])
            )

    def _direct(self, examples: Sequence[TrainingThread]) -> Iterator[FoldBatch]:
        """The features that need no earlier stage."""
        for part, described in self._parts(examples):
            batch, rows = described.batch, described.rows
            table = described.table(PairClassifier.empty(), RoleClassifier.empty())
            yield FoldBatch(
                part, batch, rows, table.beside(FeatureTable.of(indentation_features(batch, rows)))
            )

    def _guessed(self, unlabelled: Sequence[TrainingThread], teachers: _ByFold) -> list[TrainingThread]:
        """Label the unlabelled threads by networks that see indentation, for the stages that do not.

        Indentation taken as truth would teach its errors. Each fold has its own teacher, because one that
        knew a fold's labels would pass them on, and that fold's figures would be too good.
        """
        guessed = []
        for part, batch, rows, table in self._direct(unlabelled):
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

    def _networks(self, parts: Iterable[FoldBatch], stage: int) -> _ByFold:
        turns = TrainingSet.join([TrainingSet.of(part.examples, part.rows, part.table) for part in parts])
        if not len(turns.lengths):
            raise ThreadrecError("nothing to learn from: no labelled parent is among its turn's candidates")
        turns.table.values[:, [name.startswith(self.hidden) for name in turns.table.names]] = 0
        networks = {}
        for fold in self.folds:
            networks[fold] = fit_network(turns, fold, (self.seed, stage, fold), self.epochs)
            self.advance(1)
        return networks


def _ranker(kinds: Sequence[_ByFold], parts: Iterable[FoldBatch]) -> Ranker:
    """The average of the folds' networks, calibrated on what each did not see."""
    ranker = Ranker(tuple(Network.average(list(networks.values())) for networks in kinds))
    return calibrated(ranker, ((part, _logits(kinds, part)) for part in parts))


def _logits(kinds: Sequence[_ByFold], part: FoldBatch) -> Array:
    """The held-out logits of a part."""
    return Ranker(tuple(networks[part.fold] for networks in kinds)).logits(part.table)
