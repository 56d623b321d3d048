import html
import os
import re
import shlex
from pathlib import Path

SAMPLE = Path(__file__).parents[2] / "samples/Talk_page.wiki"


def test_the_command_of_a_review_saves_only_the_reviewed_section(cli, wiki, title):
    url = wiki.put(title, SAMPLE.read_text(encoding="utf-8")) + "#When_did_the_ferry_stop?"
    before = wiki.text(title)
    document = cli("review", url).stdout.decode()
    assert '<option value="--save">' in document
    command = html.unescape(re.search(r" threadrec (fix-indent [^<]*)</textarea>", document)[1])
    saved = cli(*shlex.split(command), "--save", stdin=b"y\n", env=os.environ | wiki.credentials)
    assert saved.returncode == 0
    section, rest = wiki.text(title).split("== Photograph")
    assert "\n:::The harbour museum" in section
    assert before.endswith(rest)
