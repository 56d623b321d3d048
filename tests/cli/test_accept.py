"""`fix-indent --accept`, `--since` and `--compact`, and what the summary says was left alone."""

import json
import re
from pathlib import Path

import pytest
from support.invented import CLEAN, GAP, MISPLACED, run, write

from threadrec import read

FAULTS = Path(__file__).parent / "faults"


def fix(*arguments):
    return run("fix-indent", *arguments)


def ids(text):
    return [turn.id for turn in read(text)[0].turns]


def parents(text):
    turns = read(text)[0].turns
    return {turn.id: None if turn.written_parent is None else turns[turn.written_parent].id for turn in turns}


def test_a_reviewed_choice_keeps_its_parent_on_a_later_page():
    reviewed, later = FAULTS / "accept.reviewed.wiki", FAULTS / "accept.later.wiki"
    *_, tansy, orla = ids(reviewed.read_text())
    pair = re.search(r"--accept (\S+)", fix("--accept", orla, reviewed).stderr)[1]
    assert pair == f"{orla}={tansy}"
    assert parents(fix("--accept", pair, later).stdout)[orla] == tansy


def test_a_plain_id_says_which_parent_it_got():
    later = FAULTS / "accept.later.wiki"
    *_, wick, orla = ids(later.read_text())
    assert f"--accept {orla}={wick}\n" in fix("--accept", orla, later).stderr


def test_the_first_of_two_moves_can_be_accepted_alone():
    file = FAULTS / "accepted-but-skipped.wiki"
    _, _, tam, bo, *_ = ids(file.read_text())
    done = fix("--accept", f"{bo}={tam}", file)
    assert (done.exit_code, parents(done.stdout)[bo]) == (0, tam)
    assert "(not fixed)" not in done.stderr


def test_pairs_and_plain_ids_mix(tmp_path):
    [file] = write(tmp_path, a=MISPLACED)
    ada, bo, again = ids(MISPLACED)
    assert parents(fix("--accept", f"{bo}=none,{again}", file).stdout) == {ada: None, bo: None, again: bo}


@pytest.mark.parametrize("output", [[], ["--in-place"], ["--out-dir", "out"], ["--diff"]])
@pytest.mark.parametrize(
    ("accept", "cause"),
    [
        ("{bo}=none", "Ada (line 4) is in the way"),
        ("tgone={ada}", "no turn has the id 'tgone'"),
        ("{again}=tgone", "cannot answer 'tgone'"),
        ("{ada}", "no new parent is proposed"),
    ],
)
def test_a_choice_that_does_not_fit_writes_nothing(tmp_path, monkeypatch, output, accept, cause):
    monkeypatch.chdir(tmp_path)
    [file] = write(tmp_path, a=MISPLACED + GAP)
    ada, bo, again = ids(MISPLACED)
    done = fix("--accept", accept.format(ada=ada, bo=bo, again=again), *output, file)
    assert (done.exit_code, done.stdout) == (2, "") and cause in done.stderr
    assert file.read_text("utf-8") == MISPLACED + GAP and not list(tmp_path.glob("out/*"))


def test_the_summary_says_what_was_skipped_as_closed():
    file = FAULTS / "closed-and-silent.wiki"
    assert fix("--check", file).stderr.endswith(
        "; 4 turns in 1 thread skipped as closed (see --include-closed)\n"
    )
    assert "closed" not in fix("--check", "--include-closed", file).stderr.splitlines()[-1]


def test_since_is_counted_in_the_summary(tmp_path):
    recent = GAP.replace("2019", "2024")
    [file] = write(tmp_path, a=GAP + recent)
    done = fix("--since", "2024-01-01", file)
    assert done.stdout == GAP + CLEAN.replace("2019", "2024")
    assert done.stderr.endswith("1 fixed (list-gap 1); 1 thread skipped as older than --since\n")
    assert "such as 30d" in fix("--since", "May", file).stderr


def test_a_run_with_since_resumes_its_shards(tmp_path):
    [file] = write(tmp_path, a=GAP)
    for kept in (False, True):
        done = fix("--check", "--since", "30d", "--shards", tmp_path / "found", file)
        assert (done.exit_code, "kept 1 shard" in done.stderr) == (0, kept)
    assert json.loads((tmp_path / "found/summary.json").read_text())["old_threads"] == 1


def test_the_compact_diff_shows_markers_and_first_words(tmp_path):
    [file] = write(tmp_path, a=GAP.replace("\n::", "\n::::"))
    assert fix("--compact", "--ignore", "wrong-parent", file).stdout.splitlines() == [
        str(file),
        "  4  (blank) → (removed)",
        "  5  ::::    → ::         Thanks, Bo. [[User:Zoë|Zoë]] 09:09, 4 June 2019…",
    ]


@pytest.mark.parametrize("output", ["--in-place", "--out-dir"])
def test_a_loop_of_links_is_an_error(tmp_path, output):
    [file] = write(tmp_path, a=GAP)
    loop = tmp_path / "out" / "a.wiki"
    loop.parent.mkdir()
    loop.symlink_to(loop)
    done = fix(output, loop if output == "--in-place" else loop.parent, file)
    assert done.exit_code == 2 and "Traceback" not in done.stderr
    assert f"{loop}: Too many levels of symbolic links" in done.stderr
    assert loop.is_symlink()
