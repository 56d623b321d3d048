import ast
from collections import Counter
from pathlib import Path

import threadrec


def test_no_class_name_is_used_twice():
    trees = (ast.parse(file.read_bytes()) for file in Path(threadrec.__file__).parent.rglob("*.py"))
    classes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    names = Counter(node.name.lstrip("_") for node in classes)
    assert [name for name, count in names.items() if count > 1] == []
