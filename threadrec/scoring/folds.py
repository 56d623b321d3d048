"""Folds that keep each article's threads together."""

import hashlib
from collections import Counter
from collections.abc import Sequence


def group_hash(group: str, seed: int = 0) -> int:
    """A number that stands for a group in every release. Model files hold those of seed 0."""
    digest = hashlib.blake2b(f"{seed}:{group}".encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "big")


def assign_folds(groups: Sequence[str], count: int, seed: int = 0) -> list[int]:
    """The fold, from 0 to `count` - 1, of each item. Items of one group share a fold, and folds are of
    about one size. With fewer groups than folds, the last folds stay empty."""
    sizes = Counter(groups)
    loads = [0] * count
    fold_of = {}
    # Groups too big to even out later go first; the seed orders the rest.
    small = len(groups) // (4 * count)
    for group in sorted(sizes, key=lambda group: (-max(sizes[group], small), group_hash(group, seed))):
        fold_of[group] = lightest = loads.index(min(loads))
        loads[lightest] += sizes[group]
    return [fold_of[group] for group in groups]
