"""A repair as a unified diff that `patch` applies."""

import difflib
from collections.abc import Iterator

from threadrec.text import printable

_CONTEXT = 3


def unified_diff(before: str, after: str, name: str) -> list[str]:
    """The diff's lines, each with its line end. Empty if the texts are the same."""
    if before == after:
        return []
    old, new = _lines(before), _lines(after)
    label = printable(name).replace("\t", " ")
    lines = [f"--- {label}\t(written)\n", f"+++ {label}\t(repaired)\n"]
    for hunk in _RepairMatcher(old, new).get_grouped_opcodes(_CONTEXT):
        lines.append(f"@@ -{_span(hunk[0][1], hunk[-1][2])} +{_span(hunk[0][3], hunk[-1][4])} @@\n")
        for change, old_start, old_end, new_start, new_end in hunk:
            lines += _marked(" " if change == "equal" else "-", old[old_start:old_end])
            if change != "equal":
                lines += _marked("+", new[new_start:new_end])
    return lines


def _lines(text: str) -> list[str]:
    """The lines with their ends. Unlike in `splitlines`, only a newline ends one."""
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + ([rest] if rest else [])


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _marked(sign: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        if line.endswith("\n"):
            yield sign + line
        else:
            yield from (f"{sign}{line}\n", "\\ No newline at end of file\n")


class _RepairMatcher(difflib.SequenceMatcher[str]):
    """Pairs lines in one pass, as a repair never reorders them. difflib's own search is quadratic."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self.old, self.new = old, new

    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks: list[difflib.Match] = []
        i = j = 0
        while i < len(self.old) and j < len(self.new):
            if self.old[i] == self.new[j]:
                size = blocks.pop().size if blocks and _ends_at(blocks[-1], i, j) else 0
                blocks.append(difflib.Match(i - size, j - size, size + 1))
                i, j = i + 1, j + 1
                continue
            was, now = _words(self.old[i]), _words(self.new[j])
            if now and not was:
                i += 1
            else:  # The same line under other markers, or else a line that the repair added.
                i, j = i + now.endswith(was), j + 1
        return [*blocks, difflib.Match(len(self.old), len(self.new), 0)]


def _ends_at(block: difflib.Match, i: int, j: int) -> bool:
    return (block.a + block.size, block.b + block.size) == (i, j)


def _words(line: str) -> str:
    return line.lstrip(":*#; \t\u00a0").rstrip()
