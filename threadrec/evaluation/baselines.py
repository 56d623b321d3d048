"""Rules that need no training. Each gives the parents of every thread."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from threadrec.discussion import Thread

Parents = list[int | None]

_ROWS_AT_ONCE = 256


def previous_turn(threads: Sequence[Thread]) -> list[Parents]:
    return [[turn - 1 if turn else None for turn in range(len(thread.turns))] for thread in threads]


def first_turn(threads: Sequence[Thread]) -> list[Parents]:
    return [[0 if turn else None for turn in range(len(thread.turns))] for thread in threads]


def most_similar(threads: Sequence[Thread]) -> list[Parents]:
    """The earlier turn with the greatest TF-IDF cosine; of equals, the nearest."""

    vectorizer = TfidfVectorizer(token_pattern=r"\w+")
    texts = [turn.text for thread in threads for turn in thread.turns]
    if not any(map(vectorizer.build_analyzer(), texts)):
        return previous_turn(threads)
    vectors = vectorizer.fit_transform(texts)
    trees = []
    start = 0
    for thread in threads:
        own = vectors[start : start + len(thread.turns)]
        start += len(thread.turns)
        parents: Parents = []
        for first in range(0, len(thread.turns), _ROWS_AT_ONCE):
            # Rounding keeps the order of a sum from breaking a tie.
            cosines = (own[first : first + _ROWS_AT_ONCE] @ own.T).toarray().round(9)
            for turn, row in enumerate(cosines, first):
                parents.append(turn - 1 - int(np.argmax(row[:turn][::-1])) if turn else None)
        trees.append(parents)
    return trees
