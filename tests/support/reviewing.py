"""Small pages, and a scorer that believes what a test tells it, so that no test hangs on the model."""

from threadrec.discussion import Evidence


def signed(*turns, heading="Opening date"):
    """Each turn is (its line up to the signature, author)."""
    lines = [
        f"{words} [[User:{author}|{author}]] {n // 60:02}:{n % 60:02}, 4 June 2019 (UTC)"
        for n, (words, author) in enumerate(turns)
    ]
    return f"== {heading} ==\n" + "\n".join(lines) + "\n"


PAGE = signed(
    ("The 1961 timetable lists it as unbuilt. When did the line open?", "Ada"),
    (":I took 1959 from the council minutes.", "Bo"),
    ("::Ada, the 1961 timetable was printed early.", "Tam"),
    ("::Bo is wrong about the minutes, Ada.", "Cy"),
    ("Thank you, Cy.", "Di"),
)
# Tam's move closes Bo's subthread, so it can be shown only if Cy moves too.
BELIEFS = {
    "Tam": (0, 0.91, Evidence(reason='quotes "the 1961 timetable"', excerpt="the 1961 timetable")),
    "Cy": (0, 0.9, Evidence(reason="names Ada", excerpt="Ada")),
    "Di": (3, 0.6, Evidence(reason="names Cy", excerpt="Cy")),
}


class Believer:
    """`beliefs` gives (parent, probability, evidence) by author. Everyone else is rightly indented."""

    threshold = 0.7

    def __init__(self, beliefs=BELIEFS):
        self.beliefs = beliefs

    def score(self, threads, earlier=None):
        return [Beliefs(thread.turns, self.beliefs) for thread in threads]


class Beliefs:
    def __init__(self, turns, beliefs):
        self.turns, self.beliefs = turns, beliefs

    def best(self, turn):
        written = self.turns[turn].written_parent
        parent, probability, _ = self.beliefs.get(self.turns[turn].author, (written, 1.0, None))
        return [(parent, probability)] + [(written, 1 - probability)] * (parent != written)

    def probability(self, turn, parent):
        return dict(self.best(turn)).get(parent, 0.0)

    def evidence(self, turn, parent):
        return self.beliefs.get(self.turns[turn].author, ())[2:]
