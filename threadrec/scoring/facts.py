"""The facts that can be given as evidence, each with the cues that stand for it."""

from collections.abc import Callable
from dataclasses import dataclass

from threadrec.discussion import Evidence, Thread, Turn
from threadrec.scoring import excerpts
from threadrec.scoring.arrays import CUE_STEPS, Array
from threadrec.scoring.lexicon import Lexicon

_MINUTES_IN = (("year", 525_600), ("month", 43_800), ("day", 1440), ("hour", 60), ("minute", 1))


@dataclass(frozen=True, slots=True)
class Case:
    """A turn, the parent to explain with its cues, and the rival that it beat."""

    thread: Thread
    index: int
    parent_index: int | None
    rival_index: int | None
    lexicon: Lexicon
    names: tuple[str, ...]
    values: Array

    @property
    def turn(self) -> Turn:
        return self.thread.turns[self.index]

    @property
    def parent(self) -> Turn | None:
        return None if self.parent_index is None else self.thread.turns[self.parent_index]

    @property
    def rival(self) -> Turn | None:
        return None if self.rival_index is None else self.thread.turns[self.rival_index]

    def cue(self, name: str) -> float:
        return float(self.values[self.names.index(name)]) / CUE_STEPS


def _names(case: Case) -> Evidence | None:
    if case.parent and (author := case.parent.author) and case.cue("names.them") >= 0.3:
        name = excerpts.name(case.turn.text, author)
        if name or author in case.turn.pings:
            plain = name is None or name.lower() in author.lower().split() or name.lower() == author.lower()
            return Evidence(reason=f"names {author}" + ("" if plain else f' as "{name}"'), excerpt=name)
    return None


def _is_named(case: Case) -> Evidence | None:
    if case.parent and case.turn.author and case.cue("names.writer") >= 0.5:
        return Evidence(reason=f"that turn names {case.turn.author}")
    return None


def _quotes(case: Case) -> Evidence | None:
    if case.parent and (phrase := excerpts.shared_phrase(case.turn.text, case.parent.text, case.lexicon)):
        verb = "quotes" if excerpts.is_quoted(phrase, case.turn) else "repeats"
        return Evidence(reason=f'{verb} "{excerpts.shortened(phrase)}"', excerpt=phrase)
    return None


def _shares_words(case: Case) -> Evidence | None:
    if not case.parent:
        few = case.cue("similarity.to_any") < 0.8
        return Evidence(reason="shares few words with the turns above") if few else None
    words = excerpts.shared_words(
        case.turn.text, case.parent.text, case.rival.text if case.rival else "", case.lexicon
    )
    quoted = " and ".join(f'"{word}"' for word in words)
    return Evidence(reason=f"takes up {quoted}", excerpt=words[0]) if words else None


def _opens_with(case: Case) -> Evidence | None:
    opening = excerpts.telling_opening(case.turn.text)
    return Evidence(reason=f'opens with "{opening}"', excerpt=opening) if opening else None


def _says_you(case: Case) -> Evidence | None:
    word = excerpts.first_of(case.turn.text, "you|your|yours|yourself")
    return Evidence(reason=f'says "{word}"', excerpt=word) if word and case.parent else None


def _question(case: Case) -> Evidence | None:
    asks = case.parent and case.cue("shape.questions (candidate)")
    return Evidence(reason="that turn asks a question") if asks else None


def _own_turn(case: Case) -> Evidence | None:
    if case.cue("authors.same"):
        return Evidence(reason="follows up the writer's own turn")
    if case.rival and case.turn.author and case.rival.author == case.turn.author:
        return Evidence(reason=f"as written, {case.turn.author} would answer their own turn")
    return None


def _exchange(case: Case) -> Evidence | None:
    if case.cue("authors.follows_writer") and not case.cue("authors.same"):
        return Evidence(reason=f"that turn follows one by {case.turn.author}")
    return None


def _answers_back(case: Case) -> Evidence | None:
    if case.parent and case.cue("authors.speaks_next") and not case.cue("authors.same"):
        return Evidence(reason=f"{case.parent.author} writes the next turn")
    return None


def _newcomer(case: Case) -> Evidence | None:
    new = case.cue("authors.newcomer") and case.parent_index in (None, 0)
    return Evidence(reason=f"{case.turn.author} is new to the thread") if new else None


def _timing(case: Case) -> Evidence | None:
    time, other = case.turn.timestamp, case.parent or case.thread.turns[case.index - 1]
    if time and case.rival and case.rival.timestamp and time < case.rival.timestamp:
        return Evidence(reason=f"was written before the turn by {case.rival.author or 'an unnamed writer'}")
    if not (time and other.timestamp and time >= other.timestamp):
        return None
    minutes = int((time - other.timestamp).total_seconds() // 60)
    unit, size = next((pair for pair in _MINUTES_IN if minutes >= 2 * pair[1]), _MINUTES_IN[-1])
    gap = f"{minutes // size} {unit}s" if minutes > 1 else "under two minutes"
    return Evidence(reason=f"written {gap} after {'it' if case.parent else 'the turn above'}")


def _place(case: Case) -> Evidence | None:
    if case.parent_index == case.index - 1:
        return Evidence(reason="stands right below it")
    return Evidence(reason="that turn opens the thread") if case.parent_index == 0 else None


Fact = Callable[[Case], Evidence | None]
FACTS: dict[Fact, tuple[str, ...]] = {
    _names: ("names.them", "names.addressed", "names.nearest_addressed"),
    _is_named: ("names.writer", "names.nearest_to_writer"),
    _quotes: ("quotation.",),
    _shares_words: ("similarity.",),
    _opens_with: ("wording.opens with", "pairs."),
    _says_you: ("wording.has you",),
    _question: ("shape.questions (c", "shape.ends_asking (c", "shape.opens_asking (c"),
    _own_turn: ("authors.same", "authors.own_latest"),
    _exchange: ("authors.follows_", "authors.they_followed", "authors.as_two_above", "authors.between_one"),
    _answers_back: ("authors.speaks_", "authors.between_one", "authors.as_two_below"),
    _newcomer: ("authors.newcomer",),
    _timing: ("times.gap", "times.close", "times.later", "times.newest", "times.beyond", "times.after_above"),
    _place: ("position.previous", "position.first", "position.distance", "position.two", "position.three"),
}
"""For each fact, how the names of its cues start."""
PLAINEST = (_names, _quotes)
"""What a person checks at a glance."""
