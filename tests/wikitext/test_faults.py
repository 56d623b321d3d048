"""Pages in faults/ that wikis write and that are easily misread, through the commands."""

from pathlib import Path

import pytest
from support.invented import parsed, run

FAULTS = Path(__file__).parent / "faults"


def exported(name, *fields):
    done = run("export", "--format", "jsonl", "--jobs", "1", FAULTS / name)
    assert done.exit_code == 0
    return [tuple(row[field] for field in fields) for row in parsed(done.stdout)]


@pytest.mark.parametrize("name", ["outdent-alias", "closed-alias", "closed-alias-ru"])
def test_a_templates_other_name_spares_the_page(name):
    path = FAULTS / f"{name}.wiki"
    assert run("fix-indent", path).stdout == path.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "authors"),
    [
        ("unsigned-alias", ["Ada", "192.0.2.7", "Cy"]),
        ("namespace-alias-cs", ["Ada", "Bo"]),
        ("dotted-i-tr", ["İlkay", "İlkay", "Bora"]),
    ],
)
def test_every_author_is_named_as_on_the_wiki(name, authors):
    assert exported(f"{name}.wiki", "author") == [(author,) for author in authors]


def test_a_zone_is_its_own_countrys():
    assert exported("zone-th.wiki", "timestamp") == [("2012-06-04T02:00:00Z",), ("2019-06-04T03:00:00Z",)]
    assert exported("zone-zh.xml", "timestamp") == [("2021-06-04T09:00:00Z",)]


def test_a_repeated_page_is_exported_once():
    assert exported("page-repeated.xml", "author", "revision_id") == [("Ada", 2), ("Bo", 2)]


def test_a_namespace_with_signatures_is_not_left_out_in_silence():
    done = run("export", "--jobs", "1", FAULTS / "project-namespace-fr.xml")
    assert done.exit_code == 0
    assert "102 Projet; read them with --namespace 102" in done.stderr


def test_templates_leave_the_text_on_every_python():
    assert exported("early-python-3.11.wiki", "author", "text")[3:] == [
        ("Ada", "@Bo The last crossing Are you sure?"),
        ("Bo", "I am."),
    ]
