"""Each example in docs/rules.md is what the shipped model and the rules really do."""

import re
from pathlib import Path

import pytest
from support.talk import page, short

import threadrec

MANUAL = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("rule", threadrec.RULES)
def test_example(rule):
    kind, example = re.search(rf"\n## {rule}\n.*?```(\w+)\n(.*?)\n```", MANUAL, re.S).groups()
    before = after = example.split("\n")
    if kind == "diff":
        before, after = ([line[1:] for line in before if line[0] != sign] for sign in "+-")
    result = threadrec.fix_indent(page(*before), select=[rule])
    assert short(result.text) == after
    assert {finding.rule for finding in result.findings} == {rule}
