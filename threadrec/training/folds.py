"""Folds that keep each article's threads together."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import GroupKFold


def assign_folds(groups: Sequence[str], count: int, seed: int = 0) -> list[int]:
    """The fold of each item, from 0. With fewer groups than folds, the last folds stay empty."""
    folds = np.zeros(len(groups), int)
    if (count := min(count, len(set(groups)))) > 1:
        splitter = GroupKFold(count, shuffle=True, random_state=seed % 2**32)
        for fold, (_, members) in enumerate(splitter.split(folds, groups=np.array(groups, object))):
            folds[members] = fold
    return [int(fold) for fold in folds]
