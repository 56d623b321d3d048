import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.scripted import write_gold

from threadrec.cli.main import main

SAMPLES = Path(__file__).parents[2] / "samples"
LABELS = SAMPLES / "gold" / "labels.jsonl"


def run(*args):
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


def test_the_sample_runs_out_of_the_box(cli):
    result = cli("evaluate", LABELS)
    assert result.returncode == 0
    assert result.stdout.count(b"38 turns, 9 threads, 4 articles") == 4
    assert result.stderr.decode().splitlines() == [
        "warning: with only 4 articles the intervals are rough, and likely too narrow"
    ]


def test_json_has_every_setting_and_system_and_errors_when_asked():
    plain, full = (json.loads(run("evaluate", "--json", *more, LABELS).stdout) for more in ([], ["--errors"]))
    assert list(plain) == ["folds", "seed", "trained_on", "missed", "settings", "indentation"]
    assert list(plain["settings"]) == ["indented", "flat", "time-order", "anonymous"]
    for name, setting in full["settings"].items():
        assert list(setting["systems"]) == [
            "model",
            "as-written",
            "previous-turn",
            "first-turn",
            "cosine",
            "lexical-pairs",
        ]
        assert len(setting.pop("errors")) == round(
            38 * (1 - setting["systems"]["model"]["acceptable"]["value"])
        )
        assert setting == plain["settings"][name]


def test_csv_and_jsonl_from_a_file_or_stdin_score_alike(cli):
    from_file = run("evaluate", "--setting", "flat", SAMPLES / "forum.csv").stdout
    piped = cli("evaluate", "--setting", "flat", "-", stdin=(SAMPLES / "forum.jsonl").read_bytes())
    assert "12 turns, 2 threads" in from_file
    assert piped.stdout.decode() == from_file


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.SVG", b"<?xml"), ("p.pdf", b"%PDF")])
def test_the_suffix_chooses_the_plots_format(tmp_path, name, start):
    assert (
        run("evaluate", "--plot", tmp_path / name, "--setting", "flat", SAMPLES / "forum.csv").exit_code == 0
    )
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_plot_without_matplotlib_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = run("evaluate", "--plot", tmp_path / "p.png", LABELS)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "pip install matplotlib" in result.stderr


def test_a_model_scored_on_its_own_articles_draws_a_warning_and_cv_does_not(tmp_path):
    assert run("train", "--out", tmp_path / "model", LABELS).exit_code == 0
    own = run("evaluate", "--setting", "flat", "--model", tmp_path / "model", LABELS)
    assert "trained on 4 of 4 articles" in own.stderr
    crossed = run("evaluate", "--setting", "flat", "--cv", 2, "--json", LABELS)
    assert "trained on" not in crossed.stderr
    report = json.loads(crossed.stdout)
    assert (report["folds"], report["settings"]["flat"]["turns"]) == (2, 38)


def test_the_text_of_errors_cannot_drive_the_terminal(tmp_path):
    # No model can give the same text both parents.
    lines = [
        {"turns": [{"text": "a"}, {"text": "b\x1b[2J\nc", "parents": [parent]}]} for parent in ("1", None)
    ]
    (tmp_path / "d.jsonl").write_text("\n".join(map(json.dumps, lines)))
    result = CliRunner().invoke(main, ["evaluate", "--errors", str(tmp_path / "d.jsonl")], color=True)
    assert "[2J c" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["labels.jsonl"], "labels.jsonl:1: turn 3: unknown parent 9"),
        (["absent.jsonl"], "absent.jsonl: No such file"),
        (["empty.jsonl"], "empty.jsonl: nothing to score"),
        (["--plot", "p.gif", "A.wiki"], "must end in .png, .svg or .pdf"),
        (["--plot", "absent/p.png", "A.wiki"], "absent/p.png: no such folder"),
        (["--cv", "2", "--model", "A.wiki", "A.wiki"], "cannot be used with --model"),
    ],
)
def test_bad_input_exits_2_with_its_cause(tmp_path, monkeypatch, arguments, message):
    write_gold(tmp_path, labels=[("A", {2: None, 3: [9]})])
    (tmp_path / "empty.jsonl").touch()
    monkeypatch.chdir(tmp_path)
    result = run("evaluate", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
