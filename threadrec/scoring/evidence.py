"""Why a parent beat its rival. A fact counts only if hiding its cues from the network narrows the lead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from threadrec.discussion import Evidence, Thread, Turn
from threadrec.scoring import excerpts
from threadrec.scoring.arrays import CUE_STEPS, Array
from threadrec.scoring.lexicon import Lexicon
from threadrec.scoring.network import Network
from threadrec.scoring.ranking import Reading

_MOST_REASONS = 3
_LEAST_EFFECT = 0.15
_MINUTES_IN = (("year", 525_600), ("month", 43_800), ("day", 1440), ("hour", 60), ("minute", 1))

_Cue = Callable[[str], float]


@dataclass(frozen=True, slots=True)
class Case:
    thread: Thread
    index: int
    parent_index: int | None
    rival_index: int | None
    lexicon: Lexicon

    @property
    def turn(self) -> Turn:
        return self.thread.turns[self.index]

    @property
    def parent(self) -> Turn | None:
        return None if self.parent_index is None else self.thread.turns[self.parent_index]

    @property
    def rival(self) -> Turn | None:
        return None if self.rival_index is None else self.thread.turns[self.rival_index]


def weigh(case: Case, readings: Sequence[tuple[Reading, Network]]) -> tuple[Evidence, ...]:
    """The weightiest facts that are true of the case. Never empty."""
    if case.index == 0:
        return (Evidence(reason="opens the thread"),)
    effects: list[tuple[float, _Fact, _Cue]] = []
    for reading, network in readings:
        row, rival_row = (reading.row(case.index, one) for one in (case.parent_index, case.rival_index))
        if row is None:
            continue
        # A rival too far back to have been read is weighed as if it were "no parent".
        rows = [row, int(reading.turn.searchsorted(case.index)) if rival_row is None else rival_row]
        pair = reading.table.values[rows]
        facts, masks, columns = _masks(reading.table.names, network.cues)
        logits = network.logits((masks[:, None] * pair[:, columns]).reshape(-1, len(columns))).reshape(-1, 2)
        leads = logits[:, 0] - logits[:, 1]
        cue = _cue_of(reading.table.names, pair[0])
        effects += [
            (effect, fact, cue) for effect, fact in zip((leads[0] - leads[1:]).tolist(), facts, strict=True)
        ]
    found: list[Evidence] = []
    for effect, fact, cue in sorted(effects, key=lambda item: -item[0]):
        if len(found) == _MOST_REASONS or effect <= (_LEAST_EFFECT if found else 0):
            break
        if evidence := fact(case, cue):
            found.append(evidence)
    return tuple(found) or (Evidence(reason="no one cue stands out"),)


def of_pairs(thread: Thread, turn: int, parent: int | None) -> Evidence:
    opening = excerpts.opening(thread.turns[turn].text)
    if parent is None:
        return Evidence(reason=f'opens with "{opening}"', excerpt=opening or None)
    closing = excerpts.closing(thread.turns[parent].text)
    return Evidence(reason=f'opens with "{opening}" after "{closing}"', excerpt=opening or None)


def _cue_of(names: tuple[str, ...], values: Array) -> _Cue:
    return lambda name: float(values[names.index(name)]) / CUE_STEPS


def _who(turn: Turn) -> str:
    return turn.author or "an unknown writer"


def _names(case: Case, cue: _Cue) -> Evidence | None:
    if case.parent and case.parent.author and cue("names.them") >= 0.3:
        name = excerpts.name(case.turn.text, case.parent.author)
        return Evidence(reason=f"names {case.parent.author}", excerpt=name)
    return None


def _is_named(case: Case, cue: _Cue) -> Evidence | None:
    if case.parent and cue("names.writer") >= 0.5:
        return Evidence(reason=f"{_who(case.parent)} names {_who(case.turn)} there")
    return None


def _quotes(case: Case, cue: _Cue) -> Evidence | None:
    if case.parent and (phrase := excerpts.shared_phrase(case.turn.text, case.parent.text, case.lexicon)):
        verb = "quotes" if cue("quotation.marked") or len(phrase) > 30 else "repeats"
        return Evidence(reason=f'{verb} "{excerpts.shortened(phrase)}"', excerpt=phrase)
    return None


def _shares_words(case: Case, cue: _Cue) -> Evidence | None:
    rival = case.rival.text if case.rival else ""
    if case.parent and (
        words := excerpts.shared_words(case.turn.text, case.parent.text, rival, case.lexicon)
    ):
        return Evidence(reason="takes up " + ", ".join(f'"{word}"' for word in words), excerpt=words[0])
    if not case.parent and cue("similarity.best") < 0.8:
        return Evidence(reason="shares few words with the turns above")
    return None


def _opens_with(case: Case, cue: _Cue) -> Evidence | None:
    opening = excerpts.opening(case.turn.text)
    return Evidence(reason=f'opens with "{opening}"', excerpt=opening) if opening else None


def _says_you(case: Case, cue: _Cue) -> Evidence | None:
    word = excerpts.first_of(case.turn.text, "you|your|yours|yourself")
    return Evidence(reason=f'says "{word}"', excerpt=word) if word and case.parent else None


def _question(case: Case, cue: _Cue) -> Evidence | None:
    if case.parent and cue("shape.questions (candidate)"):
        return Evidence(reason=f"{_who(case.parent)} asks a question")
    return None


def _own_turn(case: Case, cue: _Cue) -> Evidence | None:
    if cue("authors.same"):
        return Evidence(reason="follows up the writer's own turn")
    if case.rival and case.turn.author and case.rival.author == case.turn.author:
        return Evidence(reason=f"{case.turn.author} would otherwise answer {case.turn.author}")
    return None


def _exchange(case: Case, cue: _Cue) -> Evidence | None:
    if case.parent and cue("authors.follows_writer") and not cue("authors.same"):
        return Evidence(reason=f"{_who(case.turn)} and {_who(case.parent)} take turns")
    return None


def _answers_back(case: Case, cue: _Cue) -> Evidence | None:
    if case.parent and cue("authors.speaks_next") and not cue("authors.same"):
        return Evidence(reason=f"{_who(case.parent)} writes next")
    return None


def _newcomer(case: Case, cue: _Cue) -> Evidence | None:
    return Evidence(reason=f"{_who(case.turn)} is new to the thread") if cue("authors.newcomer") else None


def _timing(case: Case, cue: _Cue) -> Evidence | None:
    time, other = case.turn.timestamp, case.parent or case.thread.turns[case.index - 1]
    if time and case.rival and case.rival.timestamp and time < case.rival.timestamp:
        return Evidence(reason=f"was written before {_who(case.rival)}'s turn")
    if not (time and other.timestamp and time >= other.timestamp):
        return None
    minutes = int((time - other.timestamp).total_seconds() // 60)
    unit, size = next((pair for pair in _MINUTES_IN if minutes >= 2 * pair[1]), _MINUTES_IN[-1])
    gap = f"{minutes // size} {unit}s" if minutes > 1 else "within two minutes"
    return Evidence(reason=f"written {gap} after {'it' if case.parent else 'the turn above'}")


def _place(case: Case, cue: _Cue) -> Evidence | None:
    if cue("position.previous"):
        return Evidence(reason="stands right below it")
    return Evidence(reason="that turn opens the thread") if cue("position.first") else None


def _margin(case: Case, cue: _Cue) -> Evidence | None:
    if case.parent and cue("indentation.margin"):
        return Evidence(reason="is not indented at all")
    return None


def _own_depth(case: Case, cue: _Cue) -> Evidence | None:
    if cue("indentation.keeps_own_depth") or cue("indentation.keeps_depth_later"):
        return Evidence(reason=f"{_who(case.turn)} keeps one depth from turn to turn")
    return None


_Fact = Callable[[Case, _Cue], Evidence | None]
_FACTS: dict[_Fact, tuple[str, ...]] = {
    _names: ("names.them", "names.addressed", "names.nearest_addressed"),
    _is_named: ("names.writer", "names.nearest_to_writer"),
    _quotes: ("quotation.",),
    _shares_words: ("similarity.",),
    _opens_with: ("wording.opens with", "pairs."),
    _says_you: ("wording.has you",),
    _question: (
        "shape.questions (candidate)",
        "shape.ends_asking (candidate)",
        "shape.opens_asking (candidate)",
    ),
    _own_turn: ("authors.same", "authors.own_latest"),
    _exchange: ("authors.follows_", "authors.they_followed", "authors.as_two_above", "authors.between_one"),
    _answers_back: ("authors.speaks_", "authors.between_one", "authors.as_two_below"),
    _newcomer: ("authors.newcomer",),
    _timing: ("times.gap", "times.close", "times.later", "times.newest", "times.beyond", "times.after_above"),
    _place: ("position.previous", "position.first", "position.distance", "position.t"),
    _margin: ("indentation.margin", "indentation.written_none"),
    _own_depth: ("indentation.keeps_",),
}


@cache
def _masks(names: tuple[str, ...], cues: tuple[str, ...]) -> tuple[list[_Fact], Array, Array]:
    """The facts that a network has cues for; a mask that hides nothing, then one for each fact; and
    the column of each of the network's cues."""
    hidden = {fact: [cue.startswith(starts) for cue in cues] for fact, starts in _FACTS.items()}
    facts = [fact for fact in hidden if any(hidden[fact])]
    masks = ~np.array([[False] * len(cues), *(hidden[fact] for fact in facts)])
    return facts, masks, np.array([names.index(cue) for cue in cues])
