"""Features from a tree: the one that the indentation shows, and the one that a first reading found."""

from functools import partial

import numpy as np

from threadrec.scoring.arrays import Array, Features, padded
from threadrec.scoring.candidates import Candidates, TurnArrays, same

_DEEPEST = 12
_MINUTES_IN_YEAR = 525_960
_MINUTES_TO_2012 = 42 * _MINUTES_IN_YEAR


def indentation_features(batch: TurnArrays, rows: Candidates) -> Features:
    turns, turn, parent = batch.turns, rows.turn, rows.parent
    above, below, own = batch.above, batch.below, batch.own_previous
    written = batch.written_parents
    depth = padded([len(one.markers) for one in turns])
    marker = padded([ord(one.markers[-1]) if one.markers else 0 for one in turns])
    outdent = padded([one.outdent for one in turns])
    bullet, margin = marker == ord("*"), (depth == 0) & (batch.position > 0)
    step = depth - depth[above]
    rise = (depth[turn] - depth[parent]) * rows.real
    written_for_turn = written[turn]
    as_written = parent == written_for_turn
    habit = _share_of_others(batch, step == 1)
    of_turn = {
        "margin": margin,
        "depth_one": depth == 1,
        "depth": np.log1p(depth),
        "bullet": bullet,
        "number": marker == ord("#"),
        "outdent": outdent,
        "step_in": step == 1,
        "leap_in": step > 1,
        "level": step == 0,
        "step_out": np.log1p(np.maximum(-step, 0)),
        "above_depth": np.log1p(depth[above]),
        "other_marker": (marker != marker[above]) & (depth > 0) & (depth[above] > 0),
        "below_deeper": (below >= 0) & (depth[below] > depth),
        "below_level": (below >= 0) & (depth[below] == depth),
        "below_continues_above": (below >= 0) & (depth[below] == depth[above] + 1),
        "below_bullet": bullet[below],
        "keeps_own_depth": (own >= 0) & (depth[own] == depth),
        "keeps_depth_later": (batch.own_next >= 0) & (depth[batch.own_next] == depth),
        "own_stepped_in": (own >= 0) & (step[own] == 1),
        "own_will_step_in": (batch.own_next >= 0) & (step[batch.own_next] == 1),
        "own_was_at_margin": margin[own],
        "answers_self": same(batch.author[written], batch.author),
        "written_is_first": written == batch.first,
        "year": np.nan_to_num(np.clip((batch.minutes - _MINUTES_TO_2012) / _MINUTES_IN_YEAR, -10, 10)) / 5,
        "below_own": same(batch.author[above], batch.author) & (step == 0),
        "opener_indented": depth[batch.first] > 0,
        "opener_bullet": marker[batch.first] == ord("*"),
        "opener_number": marker[batch.first] == ord("#"),
        "as_deep_as_opener": depth == depth[batch.first],
        "thread_steps_in": habit,
        "thread_at_margin": _share_of_others(batch, margin),
        "thread_bullets": _share_of_others(batch, bullet),
    }
    features = {name: values[turn] for name, values in of_turn.items()} | {
        "written": as_written,
        "written_none": as_written & ~rows.real,
        "written_previous": as_written & (rows.distance == 1),
        "written_grandparent": (written_for_turn >= 0) & (parent == written[written_for_turn]),
        "sibling": rows.real & (written[parent] == written_for_turn),
        "one_deeper": rise == 1,
        "much_deeper": rise > 1,
        "same_depth": rows.real & (rise == 0),
        "shallower": np.log1p(np.maximum(-rise, 0)),
        "candidate_margin": margin[parent],
        "candidate_bullet": bullet[parent],
        "candidate_outdent": outdent[parent],
        "candidate_stepped_in": rows.real & (step[parent] == 1),
        "candidate_level": rows.real & (step[parent] == 0),
        "written_for_below": rows.real & (parent == written[below[turn]]),
    }
    return {
        f"indentation.{name}": values
        for name, values in (features | _relations(batch, rows, written)).items()
    }


def context_features(batch: TurnArrays, rows: Candidates, logits: Array) -> Features:
    turn, parent = rows.turn, rows.parent
    probability = rows.softmax(logits)
    best = rows.best(probability)
    guess, sure = padded(rows.parent[best], -1), padded(probability[best])
    answers = partial(rows.between, probability)

    def by_turn(flags: Array) -> Array:
        return padded(np.add.reduceat(probability * flags, rows.starts))

    opens, follows = by_turn(~rows.real), by_turn(rows.distance == 1)
    to_first = by_turn(parent == batch.first[turn])
    above, below = batch.above[turn], batch.below[turn]
    replies = np.bincount(parent + 1, probability, batch.count + 1)
    features = {
        "probability": probability * 2,
        "log_probability": np.log(probability + 1e-4) / 3,
        "highest": sure[turn],
        "opens": opens[turn],
        "follows": follows[turn],
        "candidate_opens": opens[parent],
        "candidate_follows": follows[parent],
        "candidate_answers_first": to_first[parent],
        "candidate_replies": np.log1p(replies[parent + 1] - probability) * rows.real,
        "above_answers_it": answers(above, parent),
        "below_answers_it": answers(below, parent),
        "below_follows": follows[below],
        "above_follows": follows[above],
        "above_opens": opens[above],
        "writer_answered_it": answers(batch.own_previous[turn], parent),
        "writer_will_answer_it": answers(batch.own_next[turn], parent),
        "it_answers_writer": answers(parent, batch.own_previous[turn]),
        "its_author_answers": answers(batch.own_next[parent], turn),
    }
    return {f"context.{name}": values for name, values in (features | _relations(batch, rows, guess)).items()}


def _relations(batch: TurnArrays, rows: Candidates, tree: Array) -> Features:
    """How each candidate stands to the turn, if the other turns have the parents that `tree` gives."""
    turn, parent, author = rows.turn, rows.parent, batch.author
    own = batch.own_previous[turn]
    root = np.where(tree >= 0, tree, batch.index)
    while not np.array_equal(higher := root[root], root):
        root = higher
    # The subthreads still open are those of the turn above and of its ancestors.
    steps = np.zeros(len(rows) + 1)
    asking = np.flatnonzero(batch.above >= 0)
    ancestor = asking - 1
    for step in range(1, _DEEPEST):
        steps[rows.row(asking, ancestor)] = step
        ancestor = tree[ancestor]
        asking, ancestor = asking[ancestor >= 0], ancestor[ancestor >= 0]
        if not len(asking):
            break
    steps = steps[:-1]
    first_reply = np.full(batch.count + 1, batch.count)
    np.minimum.at(first_reply, tree, batch.index)
    to_writer = same(author[tree[parent]], author[turn])
    return {
        "open": steps > 0,
        "open_steps": np.log(np.maximum(steps, 1)),
        "parent_of_above": steps == 2,
        "answered": rows.real & (first_reply[parent] < turn),
        "answered_by_writer": same(tree[own], parent),
        "answers_the_writer": to_writer,
        "nearest_answer_to_writer": to_writer & (rows.nearer(to_writer) == 0),
        "writer_answered_them": same(author[tree[own]], author[parent]),
        "same_conversation": same(root[own], root[parent]),
        "root_of_above": same(root[batch.above[turn]], parent),
        "is_root": rows.real & (tree[parent] < 0),
    }


def _share_of_others(batch: TurnArrays, flags: Array) -> Array:
    """The share of the thread's other replies that are flagged."""
    flags = flags & (batch.position > 0)
    total = np.bincount(batch.thread[:-1], flags[:-1])[batch.thread]
    share: Array = (total - flags) / np.maximum(batch.size - 1, 1)
    return share
