import random
from collections import Counter

from threadrec.scoring.folds import assign_folds, group_hash

GROUPS = [f"Article {int(random.Random(n).expovariate(0.03))}" for n in range(600)]


def test_no_article_crosses_folds():
    assert len(set(zip(GROUPS, assign_folds(GROUPS, 5), strict=True))) == len(set(GROUPS))


def test_folds_are_even_and_follow_the_seed():
    sizes = Counter(assign_folds(GROUPS, 5))
    assert sorted(sizes) == [0, 1, 2, 3, 4]
    assert max(sizes.values()) - min(sizes.values()) <= max(Counter(GROUPS).values())
    assert assign_folds(GROUPS, 5, seed=1) == assign_folds(GROUPS, 5, seed=1) != assign_folds(GROUPS, 5)


def test_groups_differ_in_hash():
    assert len({group_hash(group) for group in GROUPS}) == len(set(GROUPS))
