import json
import re
from pathlib import Path

import pytest
from support.invented import dump, page, parsed, run, signed, write
from support.trees import make_tree

from threadrec.export.pages import PageTrees
from threadrec.export.pseudonyms import Pseudonyms

PSEUDONYMS = Pseudonyms(b"key")
PAGE = "\n".join(
    [
        "== A question for Quillwort ==",
        signed("Who runs the ferry? {{ping|Marram Oake}}", "Brackenfen", 0),
        signed(":I do, brackenfen. Write to ada@ferry.example.", "Ada Quillwort", 5),
        signed("::Thanks, Ada.", "Brackenfen", 9),
        "",
    ]
)
NAMES = re.compile(r"\bada\b|quillwort|brackenfen|marram|oake", re.IGNORECASE)


@pytest.mark.parametrize(
    ("author", "text", "expected"),
    [
        ("Okke", "okke: OKKE, Okke's and @Okke, not Okkes", "<>: <>, <>'s and @<>, not Okkes"),
        ("Zoë Marchbanks", "Zoe\u0308, Marchbanks or zoë_marchbanks", "<>, <> or <>"),
        ("Bo Quillwort", "Thanks Bo, quillwort, QUILLWORT, bo", "Thanks <>, <>, <>, bo"),
        (
            "Zoë",
            "https://w.example/User:Zo%C3%AB https://w.example/a%20b",
            "https://w.example/User:<> https://w.example/a%20b",
        ),
        ("fern_gully", "Fern has a fern, fern gully", "<> has a fern, <>"),
        ("Will", "Will, I will", "<>, I will"),
        ("The Ferryman", "The boat of the ferryman", "The boat of <>"),
        ("192.0.2.7", "192.0.2.7 and 192.0.2.70", "<> and 192.0.2.70"),
        ("张三", "我同意张三的话", "我同意<>的话"),
        ("7", "7 boats for @7", "7 boats for @<>"),
        ("a(b)+", "ask a(b)", "ask <>)"),
    ],
)
def test_an_author_is_replaced_in_the_text(author, text, expected):
    [done] = PSEUDONYMS.apply([PageTrees("p", [make_tree((author, text, None, None))])])
    [turn] = done.trees[0].thread.turns
    assert turn.text == expected.replace("<>", turn.author) and turn.author != author


@pytest.mark.parametrize(
    "options", ["jsonl", "csv", "tree", "dot", "graphml", "wikitext", "csv --graph users --per thread"]
)
def test_no_format_shows_a_name(tmp_path, options):
    [file] = write(tmp_path, User_talk_Brackenfen=PAGE)
    plain, hidden = (
        run("export", *more, "--format", *options.split(), file).stdout for more in ([], ["--pseudonymise"])
    )
    assert NAMES.search(plain) and not NAMES.search(hidden) and "User" in hidden


def test_a_corpus_and_the_owner_of_a_user_page(tmp_path):
    run("export", "--pseudonymise", "--format", "convokit", "-o", tmp_path, "-", stdin=PAGE)
    assert "ferry" in (corpus := "".join(file.read_text() for file in tmp_path.iterdir()))
    assert not NAMES.search(corpus)
    rows = run("export", "--pseudonymise", "-", stdin=dump([page("User talk:Corvid Tam/Old", namespace=3)]))
    assert re.fullmatch(r"User talk:User\w{12}/Old", parsed(rows.stdout)[0]["title"])


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[2] / "samples" / "formats").iterdir()))
def test_no_name_or_address_of_any_input_is_left(path):
    plain, hidden = (run("export", "--keep-columns", *more, path).stdout for more in ([], ["--pseudonymise"]))
    authors = {
        re.escape(row["author"]) for row in parsed(plain) if (row["author"] or "0").strip("0123456789")
    }
    assert authors and not re.search(rf"\b({'|'.join(authors)})\b|\w@", hidden.replace("\\n", " "))
    assert run("export", "--keep-columns", "--pseudonymise", path).stdout == hidden


def test_the_tree_stays_and_ids_that_would_betray_an_author_go(tmp_path):
    [file] = write(tmp_path, a=PAGE)
    plain, hidden = (parsed(run("export", *more, file).stdout) for more in ([], ["--pseudonymise"]))
    renamed = {old["id"]: new["id"] for old, new in zip(plain, hidden, strict=True)}
    assert not set(renamed) & set(renamed.values())
    assert [(renamed.get(row["parent"]), row["confidence"]) for row in plain] == [
        (row["parent"], row["confidence"]) for row in hidden
    ]
    assert hidden[2]["text"] == f"Thanks, {hidden[1]['author']}."


def test_names_from_other_threads_and_in_other_columns(tmp_path):
    rows = ["thread,id,author,text,liked_by", "a,1,Okke,Hello,Dacre", "b,2,Dacre,Ask Okke or u/Linnet,"]
    (file := tmp_path / "forum.csv").write_text("\n".join(rows))
    first, second = parsed(run("export", "--pseudonymise", "--keep-columns", file).stdout)
    assert (first["id"], first["liked_by"]) == ("1", second["author"])
    assert re.fullmatch(rf"Ask {first['author']} or u/User\w{{12}}", second["text"])


def test_the_same_files_give_the_same_pseudonyms_and_other_files_others(tmp_path):
    one, other = write(tmp_path, a=PAGE, b=PAGE + "\n")
    rows = run("export", "--pseudonymise", one).stdout
    run("export", "--pseudonymise", "--shards", tmp_path / "rows", one)
    assert (tmp_path / "rows" / "00001-000001.jsonl").read_text() == rows
    assert "kept 1" in run("export", "--pseudonymise", "--shards", tmp_path / "rows", one).stderr
    assert parsed(rows)[0]["author"] not in run("export", "--pseudonymise", other).stdout
    recorded = json.loads((tmp_path / "rows" / ".receipts" / "run.json").read_text())
    assert re.fullmatch(r"Pseudonyms\(\w{12}\)", recorded["options"][0]["pseudonyms"])


def test_addresses_as_archives_write_them_and_columns_about_a_person(tmp_path):
    text = "From: qwort at ferry.example (x); look at ferry.example at 10.30"
    (file := tmp_path / "d.csv").write_text(
        f"author,text,user_id,poster_ip,score\nBo,{text},77,192.0.2.7,5\n"
    )
    [row] = parsed(run("export", "--pseudonymise", "--keep-columns", file).stdout)
    assert re.fullmatch(r"From: User\w{12} \(x\); look at ferry.example at 10.30", row["text"])
    assert (row["user_id"][:4], row["poster_ip"][:4], row["score"]) == ("User", "User", "5")


def test_hashes_of_signatures_go_from_saved_decisions_too():
    file = Path(__file__).parents[1] / "sources" / "version-1" / "decisions.jsonl"
    plain, hidden = (run("export", *more, file).stdout for more in ([], ["--pseudonymise"]))
    assert not [row for row in parsed(plain) if row["id"] in hidden]


@pytest.mark.parametrize("options", [[], ["--keep-columns"]])
def test_an_author_is_found_by_the_real_name_that_slack_gives(tmp_path, options):
    ada = {"user": "U1", "user_profile": {"name": "aq", "real_name": "Ada Quillwort"}, "text": "When?"}
    day = [ada, {"user": "U2", "text": "In 1961, Ada."}]
    day = [each | {"type": "message", "ts": f"160000000{n}.000100"} for n, each in enumerate(day)]
    output = run("export", "--pseudonymise", *options, "-", stdin=json.dumps(day)).stdout
    first, second = parsed(output)
    assert second["text"] == f"In 1961, {first['author']}." and not NAMES.search(output)
    assert ("real_name" in first) == bool(options)


def test_the_owner_of_a_saved_user_page_need_not_write_on_it(tmp_path):
    [file] = write(tmp_path, User_talk_Corvid_Tam=PAGE.replace("Thanks", "Ask Corvid"))
    output = run("export", "--pseudonymise", file).stdout
    assert "Ask User" in output and "Corvid" not in output
