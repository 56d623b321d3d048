import pytest
from support.invented import CLEAN, GAP, write

from threadrec.errors import ThreadrecError
from threadrec.io.decoding import Encoding
from threadrec.sources.rewriting import Rewrite


def test_in_place_never_overwrites_an_edit_made_meanwhile(tmp_path):
    [file] = write(tmp_path, a="a new comment")
    with pytest.raises(ThreadrecError, match=r"^a\.wiki: changed while"):
        Rewrite("a.wiki", GAP, CLEAN, Encoding(), file).write_in_place()
    assert file.read_text() == "a new comment"
