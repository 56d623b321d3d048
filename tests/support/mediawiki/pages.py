"""Talk pages for the tests, with invented users."""

import re

NAMES = {"A": "Quillwort Ada", "B": "Brackenfen", "C": "Corvid Tam", "D": "Dunlin42", "E": "Elmsprig"}


def signed(text):
    """`~A` becomes that user's signature, and `~A7` one at minute 7. Times otherwise rise down the page."""
    minutes = iter(range(60))

    def signature(match):
        name, minute = NAMES[match[1]], int(match[2] or next(minutes))
        return f"[[User:{name}|{name}]] ([[User talk:{name}|talk]]) 09:{minute:02}, 4 June 2019 (UTC)"

    return re.sub(r"~([A-E])(\d*)", signature, text).strip("\n")


BROKEN = signed("== Dates ==\nWhich year did it stop? ~A\n:In 1961. ~B\n\n::Thank you. ~A")
MENDED = BROKEN.replace("\n\n", "\n")
MISPLACED = signed("""
== Dates ==
Which year did the ferry stop running? ~A
:In 1961, according to the harbour almanac. ~B
:{{ping|Brackenfen}} Thank you, but which edition of the harbour almanac do you mean? ~A
""")
