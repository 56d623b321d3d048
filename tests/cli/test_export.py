import gzip
import json

import pytest
from support.invented import CLEAN, GAP, MISPLACED, dump, long_dump, page, parsed, revision, run, write

from threadrec.export.rows import COLUMNS

TURNS = [
    {"id": "q", "author": "Ada", "text": "When did it open?"},
    {"id": "a", "author": "Bo", "text": "Ada: in 1961."},
]


def test_a_row_for_each_turn(tmp_path):
    [file] = write(tmp_path, a=CLEAN)
    first, second, _ = rows = parsed(run("export", "--format", "jsonl", file).stdout)
    assert all(tuple(row) == COLUMNS for row in rows)
    assert 0.5 < second.pop("confidence") <= 1
    assert second.pop("id") != first["id"]
    assert second == {
        "page": str(file),
        "thread": "Opening_date",
        "first_line": 3,
        "last_line": 3,
        "author": "Bo",
        "timestamp": "2019-06-04T09:05:00Z",
        "depth": 1,
        "text": "In 1961, Zoë.",
        "written_parent": first["id"],
        "parent": first["id"],
    }


def test_ids_survive_a_repair(tmp_path):
    before, after = (parsed(run("export", file).stdout) for file in write(tmp_path, a=GAP, b=CLEAN))
    assert [row["id"] for row in before] == [row["id"] for row in after]


def test_the_written_tree_and_the_inferred_one(tmp_path):
    [file] = write(tmp_path, a=MISPLACED)
    ada, bo, inferred = parsed(run("export", file).stdout)
    written = parsed(run("export", "--tree", "written", file).stdout)[2]
    assert (inferred["written_parent"], inferred["parent"]) == (ada["id"], bo["id"])
    assert (written["parent"], written["confidence"]) == (ada["id"], None)


def test_flat_does_not_see_indentation_and_the_scorer_can_be_chosen(tmp_path):
    indented, stripped = write(tmp_path, a=MISPLACED, b=MISPLACED.replace("\n:", "\n"))

    def links(*arguments):
        return [(row["parent"], row["confidence"]) for row in parsed(run("export", *arguments).stdout)]

    assert links("--flat", indented) == links("--flat", stripped) != links(indented)
    assert links("--scorer", "lexical-pairs", indented) != links(indented)


def test_flat_discussions_keep_their_own_ids(tmp_path):
    lines, table = tmp_path / "forum.jsonl.gz", tmp_path / "forum.csv"
    record = json.dumps({"id": "t1", "turns": TURNS})
    lines.write_bytes(gzip.compress(record.encode()))
    table.write_text("thread,id,author,text\n" + "".join(f"t1,{','.join(turn.values())}\n" for turn in TURNS))
    piped = [run("export", "-", stdin=text) for text in (record, table.read_text())]
    for done in (run("export", lines), run("export", table), *piped):
        links = [(row["thread"], row["id"], row["parent"]) for row in parsed(done.stdout)]
        assert links == [("t1", "q", None), ("t1", "a", "q")]
    assert "\n:Ada" in run("export", "--format", "wikitext", table).stdout
    assert "export --format wikitext" in run("fix-indent", table).stderr


def test_a_compressed_dump_through_a_pipe(cli):
    done = cli("export", "-", stdin=gzip.compress(dump([page("Talk:Tram", number=4)])))
    assert {(r["page"], r["title"], r["page_id"], r["revision_id"]) for r in parsed(done.stdout)} == {
        ("Talk:Tram", "Talk:Tram", 4, 1004)
    }


def test_the_summary_names_the_skipped_pages(tmp_path):
    file = tmp_path / "dump.xml"
    board = page("Talk:Board", revisions=revision("{}", model="flow-board"))
    file.write_bytes(dump([board, page("Talk:Tram")]))
    done = run("export", file)
    assert (done.exit_code, len(parsed(done.stdout))) == (0, 3)
    assert done.stderr.splitlines() == [
        f"skipped: {file}: Talk:Board: holds flow-board, not wikitext",
        "1 page, 1 thread, 3 turns; 1 skipped",
    ]


def test_a_truncated_dump_keeps_what_was_read(tmp_path):
    file, output = tmp_path / "dump.xml.gz", tmp_path / "rows.jsonl"
    file.write_bytes(gzip.compress(long_dump(100)))
    whole = run("export", file).stdout_bytes
    file.write_bytes(file.read_bytes()[:-500])
    done = run("export", "-o", output, file)
    assert done.exit_code == 2 and f"error: {file}: truncated" in done.stderr
    assert len(whole) / 2 < len(output.read_bytes()) < len(whole) and whole.startswith(output.read_bytes())


@pytest.mark.parametrize(
    ("name", "start"), [("a.jsonl", '{"page"'), ("a.csv", '"page",'), ("a.dot", "digraph")]
)
def test_the_suffix_chooses_the_format_and_a_failure_keeps_the_old_file(tmp_path, name, start):
    [file], output = write(tmp_path, a=CLEAN), tmp_path / name
    assert run("export", "-o", output, file).exit_code == 0
    assert run("export", "-o", output, tmp_path / "missing.wiki").exit_code == 2
    assert output.read_text("utf-8-sig").startswith(start)


def test_an_input_is_never_overwritten(tmp_path):
    [file] = write(tmp_path, a=CLEAN)
    assert "would overwrite" in run("export", "-o", file, file).stderr
    assert file.read_text("utf-8") == CLEAN


def test_a_damaged_model_is_one_error(tmp_path):
    model, *pages = write(tmp_path, model="junk", a=CLEAN, b=CLEAN)
    done = run("export", "--model", model, *pages)
    assert (done.exit_code, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {model}: ") and done.stderr.count("error:") == 1
