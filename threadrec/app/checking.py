"""Inferred trees as a researcher checks them, turn by turn."""

from threadrec.app.answers import Answers, chosen_parents, turn_keys
from threadrec.app.views import Question, Rival, ThreadView, TurnRow
from threadrec.discussion import Thread
from threadrec.scoring.protocol import Scores


def checked_view(thread: Thread, scores: Scores, answers: Answers, at: str) -> ThreadView:
    """The inferred tree with the answers laid over it. The turn with the key `at` gets its rivals."""
    keys = turn_keys(thread)
    chosen = chosen_parents(keys, answers)
    rows: list[TurnRow] = []
    for index, turn in enumerate(thread.turns):
        inferred, confidence = scores.best(index)[0]  # The likeliest tree, as parents are always earlier.
        parent = chosen.get(index, inferred)
        row = TurnRow(
            turn=turn,
            key=keys[index],
            parent=parent,
            depth=0 if parent is None else rows[parent].depth + 1,
            changed=parent != inferred,
            answered=index in chosen,
            confidence=confidence if index else None,
        )
        if index and row.key == at:
            row.rivals = _rivals(thread, scores, index, parent)
        rows.append(row)
    return ThreadView(thread, rows, [Question(row.key, row.confidence) for row in rows[1:]])


def _rivals(thread: Thread, scores: Scores, turn: int, shown: int | None) -> list[Rival]:
    """The likeliest parents, then the one shown, the written one and no one, if they are not among them."""
    likeliest = [parent for parent, _ in scores.best(turn)]
    rivals = []
    for number, parent in enumerate(
        dict.fromkeys([*likeliest, shown, thread.turns[turn].written_parent, None])
    ):
        probability = scores.probability(turn, parent)
        is_written = thread.indented and parent == thread.turns[turn].written_parent
        label = f"{probability:.0%}" + ", as written" * is_written
        evidence = scores.evidence(turn, parent) if probability >= 0.1 else ()
        rivals.append(Rival(parent, label, f"{number + 1}" + " y" * (parent == shown), evidence))
    return rivals
