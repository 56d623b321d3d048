"""How the browser stores a person's answers: by keys that go stale when the page changes under them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace

from threadrec.discussion import Thread

Answers = Mapping[str, str]
"""A turn's key with its parent's key or `NO_ONE`; a markup fix's key with `ACCEPT` or `REJECT`."""

NO_ONE, ACCEPT, REJECT = "none", "accept", "reject"
CHANGED = "the page has changed"


def turn_keys(thread: Thread) -> list[str]:
    """A key for each turn, which changes with its words and its written parent, but not with its line."""
    # Only a page's turn ids are unique beyond their thread, and its headings may be renamed.
    scope = thread.id if thread.turns[0].first_line is None else ""
    ids = [turn.id for turn in thread.turns]
    facts = (
        (scope, turn.id, turn.text, turn.written_parent is not None and ids[turn.written_parent])
        for turn in thread.turns
    )
    return [f"k{digest(fact)}" for fact in facts]


def digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=7).hexdigest()


def thread_key(thread: Thread) -> str:
    return f"thread-{turn_keys(replace(thread, turns=thread.turns[:1]))[0]}"


def fix_key(turn_key: str, rule: str, offset: int) -> str:
    """The key of a markup fix that lies `offset` lines from the start of its turn."""
    return f"{turn_key}_{rule}_{offset}"


def chosen_parents(keys: list[str], answers: Answers) -> dict[int, int | None]:
    """The parents that were chosen in the thread with these turn keys, as indexes."""
    earlier: dict[str, int | None] = {NO_ONE: None}
    parents = {}
    for turn, key in enumerate(keys):
        if (answer := answers.get(key, "")) in earlier:
            parents[turn] = earlier[answer]
        earlier[key] = turn
    return parents


def stale(threads: Iterable[Thread], answers: Answers) -> dict[str, str]:
    """The keys of the answers whose turn or parent is no longer as it was, each with that reason."""
    turns: set[str] = set()
    valid: set[str] = set()
    for keys in map(turn_keys, threads):
        turns.update(keys)
        valid.update(keys[turn] for turn in chosen_parents(keys, answers))
    fixes = {key for key in answers if "_" in key and key.partition("_")[0] in turns}
    return dict.fromkeys(answers.keys() - valid - fixes, CHANGED)
