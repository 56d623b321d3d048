"""Make the moves that an editor accepted or chose, and no others."""

from collections.abc import Mapping

from threadrec.discussion import Thread
from threadrec.errors import ThreadrecError
from threadrec.indent.decisions import Verdict
from threadrec.indent.markup.mending import rendered
from threadrec.indent.markup.render import RenderContext, Rendering
from threadrec.indent.plan import Move, is_movable, parents_of, plan
from threadrec.indent.settle import ScoredMove

_CLASH = "no indentation can show that while the other turns keep their parents"


def follow_editor(
    thread: Thread, start: Rendering, proposed: Mapping[int, Verdict], context: RenderContext
) -> tuple[Rendering, dict[int, Verdict]]:
    options, turns = context.options, thread.turns
    chosen = _chosen(thread, options.parents)
    verdicts = {
        turn: verdict._replace(fixed=False)
        for turn, verdict in proposed.items()
        if turns[turn].id not in options.parents
    }
    wanted = {turn for turn in verdicts if turns[turn].id in (options.accept or ())} | chosen.keys()
    verdicts |= chosen
    if "wrong-parent" not in options.rules:
        wanted = set()
    movable = (turn for turn in wanted if is_movable(turns[turn], options.include_closed))
    moves = plan(thread, {turn: [verdicts[turn].proposal.move] for turn in movable})
    result = rendered(start, parents_of(moves), context)
    for turn in wanted:
        if turn in moves:
            obstacle = result.refused.get(turn)
            verdicts[turn] = Verdict(verdicts[turn].proposal, fixed=not obstacle, obstacle=obstacle)
        else:
            verdicts[turn] = verdicts[turn]._replace(obstacle=_CLASH)
    return result, verdicts


def _chosen(thread: Thread, parents: Mapping[str, str | None]) -> dict[int, Verdict]:
    indexes = {turn.id: index for index, turn in enumerate(thread.turns)}
    chosen = {}
    for turn_id in indexes.keys() & parents.keys():
        turn, parent_id = indexes[turn_id], parents[turn_id]
        parent = None if parent_id is None else indexes.get(parent_id, turn)
        if parent is not None and parent >= turn:
            raise ThreadrecError(
                f"turn {turn_id!r} cannot answer {parent_id!r}, which is not above it in its thread"
            )
        if parent != thread.turns[turn].written_parent:
            chosen[turn] = Verdict(ScoredMove(Move(parent, 1.0), None))
    return chosen
