"""What the package needs of the Python that runs it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NODES = [
    (path.relative_to(ROOT).as_posix(), node)
    for path in sorted((ROOT / "threadrec").rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
]
# Strings are searched, not compiled patterns, since many of those are built only when a language needs them.
ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
POSSESSIVE_GROUP = re.compile(r"\)(?:[*+?]|\{[\d,]+\})\+")


def repeats_a_group_possessively(pattern):
    return bool(POSSESSIVE_GROUP.search(ESCAPE_OR_CLASS.sub("x", pattern)))


def text_of(node):
    """A string's text. Whatever an f-string fills in may be a group."""
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "(x)" for part in node.values)
    value = node.value if isinstance(node, ast.Constant) else ""
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [("(?:ab)*+", True), ("(a|b){0,3}+", True), ("(ab)?+", True), (r"(?>(?:ab)*)\)++[)*+]\s*+", False)],
)
def test_a_possessive_group_is_told_from_its_look_alikes(pattern, found):
    assert repeats_a_group_possessively(pattern) == found


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.0 to 3.11.4 match `(?:ab)*+` wrongly. `(?>(?:ab)*)` means the same."""
    found = [f"{path}:{node.lineno}" for path, node in NODES if repeats_a_group_possessively(text_of(node))]
    assert found == []


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    needs = project["dependencies"] + [
        need for name in extras.keys() - {"test", "lint"} for need in extras[name]
    ]

    def name_of(requirement):
        return re.sub(r"[._]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    imported = {alias.name for _, node in NODES if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for _, node in NODES if isinstance(node, ast.ImportFrom)}
    # `compression` is in the standard library from Python 3.14, and `backports` only before.
    others = {name.partition(".")[0] for name in imported} - {
        *sys.stdlib_module_names,
        "compression",
        "threadrec",
    }
    providers = {"backports": ["backports.zstd"]} | packages_distributions()
    declared = set(map(name_of, needs))
    assert "numpy" in others
    assert {
        name for name in others if declared.isdisjoint(map(name_of, providers.get(name, [name])))
    } == set()
