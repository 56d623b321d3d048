import random
from collections import Counter

from threadrec.scoring.model_file import group_hash
from threadrec.training.folds import assign_folds

GROUPS = [f"Article {int(random.Random(n).expovariate(0.03))}" for n in range(600)]


def test_no_article_crosses_folds():
    assert len(set(zip(GROUPS, assign_folds(GROUPS, 5), strict=True))) == len(set(GROUPS))


def test_folds_share_the_articles_evenly_and_follow_the_seed():
    sizes = Counter(dict(zip(GROUPS, assign_folds(GROUPS, 5), strict=True)).values())
    assert sorted(sizes) == [0, 1, 2, 3, 4]
    assert max(sizes.values()) - min(sizes.values()) <= 1
    assert assign_folds(GROUPS, 5, seed=1) == assign_folds(GROUPS, 5, seed=1) != assign_folds(GROUPS, 5)


def test_a_groups_hash_is_the_one_that_released_model_files_hold():
    assert group_hash("Harwick Ferry") == 6218075297252779758
