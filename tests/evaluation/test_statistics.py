import math
import random

import numpy as np
import pytest

from threadrec.evaluation.statistics import (
    Estimate,
    bootstrap,
    calibration,
    mcnemar,
    precision_against_recall,
)


@pytest.mark.parametrize(("wins", "losses"), [(9, 1), (1, 9), (0, 6), (5, 5), (0, 0), (130, 95)])
def test_mcnemar_is_the_two_sided_binomial_tail(wins, losses):
    first = [True] * wins + [False] * losses + [True, False] * 20
    second = [False] * wins + [True] * losses + [True, False] * 20
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1)) / 2 ** (wins + losses)
    result = mcnemar(first, second)
    assert (result.only_first, result.only_second) == (wins, losses)
    assert result.p_value == pytest.approx(min(1, 2 * tail))


def test_the_interval_of_independent_items_is_the_textbook_one():
    right = np.arange(1000) < 800
    estimate = bootstrap({"x": (right, 1)}, [str(n) for n in range(1000)], seed=0)["x"]
    margin = 1.96 * math.sqrt(0.8 * 0.2 / 1000)
    assert (estimate.low, estimate.value, estimate.high) == pytest.approx(
        (0.8 - margin, 0.8, 0.8 + margin), abs=0.003
    )


def test_articles_are_resampled_whole():
    # Ten articles, each all right or all wrong, tell no more than ten tosses of a coin: 2 to 8 heads.
    groups = [str(n // 100) for n in range(1000)]
    assert bootstrap({"x": (np.arange(1000) < 500, 1)}, groups, seed=0)["x"] == Estimate(0.5, 0.2, 0.8)


def test_the_seed_fixes_the_interval():
    values = [random.Random(n).random() for n in range(40)]
    first, again, other = (
        bootstrap({"x": (values, 1)}, list(map(str, range(40))), seed) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_nothing_has_no_share_and_one_article_no_interval():
    ratios = {"none": ([0, 0, 0], [0, 0, 0]), "one": ([1, 0, 0], [1, 1, 0])}
    assert bootstrap(ratios, ["a", "a", "b"], seed=0) == {"none": Estimate(None), "one": Estimate(0.5)}
    assert bootstrap({"x": (np.array([], dtype=bool), 1)}, [], seed=0) == {"x": Estimate(None)}


def test_calibration_weighs_each_bin_by_its_size():
    result = calibration(np.array([1.0, 0.9, 0.95, 0.25]), np.array([True, True, False, True]))
    assert [each.count for each in result.bins] == [1, 3]
    assert result.error == pytest.approx((0.75 + 3 * (0.95 - 2 / 3)) / 4)
    assert calibration(np.array([]), np.array([], dtype=bool)).error is None


def test_the_curve_keeps_what_reaches_each_confidence():
    curve = precision_against_recall(np.array([0.9, 0.6, 0.5]), np.array([True, False, True]), wanted=4)
    points = {point.min_confidence: (point.precision, point.recall) for point in curve}
    assert [points[0.5], points[0.6], points[0.9]] == [(2 / 3, 0.5), (0.5, 0.25), (1, 0.25)]
    assert max(points) == 0.9
