import html
import itertools
import re
import shlex
import shutil
from pathlib import Path

from support.invented import run
from support.talk import Told, page

from threadrec.app.excerpts import pieces
from threadrec.indent.findings import Options
from threadrec.indent.review import crosses, review

SAMPLE = Path(__file__).parents[2] / "samples/Talk_page.wiki"


def test_evidence_is_found_as_whole_words_across_case_and_line_breaks():
    text = "Annual reports say so, Ann. See The 1961\ntimetable."
    cut = pieces(text, ["Ann", "the 1961 timetable", "absent", None, " "], 100)
    assert [piece.text for piece in cut] == [
        "Annual reports say so, ",
        "Ann",
        ". See ",
        "The 1961\ntimetable",
        ".",
    ]
    assert [piece.marked for piece in cut] == [False, True, False, True, False]


def test_folding_loses_no_text_and_never_hides_evidence():
    text = " ".join(f"w{n}" for n in range(400))
    for opening, word in itertools.product((0, 5, 300, 9000), range(0, 398, 13)):
        cut = pieces(text, [f"w{word} w{word + 1}", f"w{word + 1} w{word + 2}"], opening)
        assert "".join(piece.text for piece in cut) == text
        assert [(p.text, p.folded) for p in cut if p.marked] == [(f"w{word} w{word + 1} w{word + 2}", False)]


def test_a_tree_can_be_indented_exactly_when_no_two_turns_cross():
    for parents in itertools.product(*[[None, *range(turn)] for turn in range(6)]):
        depths = []
        for parent in parents:
            depths.append(0 if parent is None else depths[parent] + 1)
        read_back = tuple(max((i for i in range(t) if depths[i] < depths[t]), default=None) for t in range(6))
        crossing = any(crosses(i, parents[i], parents[j]) for i, j in itertools.combinations(range(6), 2))
        assert crossing == (read_back != parents)


def test_a_suggestion_that_would_undo_a_move_is_not_offered():
    told = Told({1: (0, 0.6), 2: 1})

    def offered(*last):
        return [
            each.turn for each in review(page("a ~Ada", "b ~Bo", "c ~Cy", *last), told, Options()).proposals
        ]

    assert offered(":d ~Di") == [1, 2]
    assert offered("**d", "*e ~Di") == [2]


def test_the_command_repeats_the_options_and_gives_the_default_repair():
    options = ["--min-confidence", "0", "--include-closed", "--ignore", "list-gap,stray-space"]
    document = run("review", *options, SAMPLE).stdout
    command = html.unescape(re.search(r'<textarea id="command"[^>]*>(.*?)</textarea>', document)[1])
    applied = run(*shlex.split(command)[3:])
    assert (applied.exit_code, applied.stdout) == (0, run("fix-indent", *options, SAMPLE).stdout)


def test_the_command_repeats_the_encoding(tmp_path):
    (path := tmp_path / "Talk.wiki").write_bytes(page("Спасибо ~Ada", ":::Да ~Bo").encode("cp1251"))
    document = run("review", "--encoding", "cp1251", path).stdout
    assert "Спасибо" in document and "--encoding=cp1251" in document


def test_the_page_itself_is_never_overwritten(tmp_path):
    copy = shutil.copy(SAMPLE, tmp_path)
    result = run("review", "-o", copy, copy)
    assert (result.exit_code, "the page itself" in result.stderr) == (2, True)
    assert Path(copy).read_bytes() == SAMPLE.read_bytes()


def test_an_unknown_section_is_named_and_nothing_is_written(tmp_path):
    result = run("review", "-o", tmp_path / "review.html", "--section", "Nowhere", SAMPLE)
    assert result.exit_code == 2
    assert re.search(r"Talk_page.wiki: .*Nowhere", result.stderr)
    assert list(tmp_path.iterdir()) == []


def test_what_is_no_talk_page_is_not_called_clean():
    flat = run("review", SAMPLE.with_name("forum.csv"))
    assert (flat.exit_code, "flat discussions" in flat.stderr) == (2, True)
    prose = run("review", "-", stdin="A ferry is a boat.")
    assert "no signed comments found" in prose.stderr
    assert "No signed comments found" in prose.stdout


def test_the_command_for_a_piped_page_says_that_it_needs_the_page_again():
    assert "pipe the same text" in run("review", "-", stdin=SAMPLE.read_bytes()).stdout
