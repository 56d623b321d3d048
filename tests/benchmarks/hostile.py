"""Pages built to be slow. Each entry has a full size, and a function from any size to the page."""

from datetime import datetime, timedelta
from itertools import count

NAMES = ("Ada", "Bo", "Tam", "Ines", "Kofi")
# New names on every page, or a cache of names would speed up the small page's repeats alone.
RIDERS = count(1_000_000)


def stamp(number):
    time = datetime(2019, 6, 1) + timedelta(minutes=number)
    return f"{time:%H:%M}, {time.day} June 2019 (UTC)"


def turn(number, markers, words):
    name = NAMES[number % len(NAMES)]
    return f"{markers}{words} [[User:{name}|{name}]] {stamp(number)}\n"


def reply(markers, words):
    """A page whose second turn is the hostile one. The third has faults to repair."""
    turns = turn(0, "", "Which year?"), turn(1, markers, words), turn(2, "\n*::", "Thanks, Ada.")
    return "== Trams ==\n" + "".join(turns)


def long_thread(size):
    markers = ("", ":", "::", "\n:::", "*::", "::::", ":")
    return "== Trams ==\n" + "".join(
        turn(n, markers[n % 7], f"{NAMES[n * n % 5]}, was stop {n // 3} in the timetable of {1900 + n % 90}?")
        for n in range(size)
    )


def long_line(size):
    return reply(":", "".join(f"The tram to stop {n} ran late. " for n in range(size // 28))[:size])


def both_ways(piece):
    """Half of the pieces on one line, and half on lines of their own."""

    def page(size):
        pieces = [piece(n) for n in range(size // 2)]
        return reply(":", " ".join(pieces) + "\n:" + "\n:".join(pieces))

    return page


HOSTILE = {
    "a thread of 5,000 turns": (5_000, long_thread),
    "one line of 2 MB": (2_000_000, long_line),
    "10,000 colons": (10_000, lambda size: reply(":" * size, "In 1961.")),
    **{
        f"20,000 unclosed `{opener}`": (20_000, both_ways(lambda n, opener=opener: opener))
        for opener in ("{{a|", "[[a|", "<b>", "<!--", "{|")
    },
    "10,000 bare timestamps": (10_000, both_ways(stamp)),
    "20,000 entities and marks": (20_000, both_ways(lambda n: "a&nbsp;\u200e")),
    "10,000 user links": (10_000, both_ways(lambda n: f"[[User:Rider {next(RIDERS)}|rider]]")),
}
