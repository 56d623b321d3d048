import html
import re

from support.reviewing import Visitor

from threadrec.app.server import create_app


def test_the_sample_shows_a_sure_move_a_doubtful_one_and_a_markup_fix():
    """With the built-in model. The thread on the second boat holds the doubtful turn."""
    visitor = Visitor(create_app(), "sample")
    tallies = [re.search('class="tally">([^<]*)', thread["html"])[1] for thread in visitor.draw()["threads"]]
    for kind in ("move", "suggestion", "markup fix", "turns"):
        assert kind in html.unescape(" ".join(tallies)), tallies
