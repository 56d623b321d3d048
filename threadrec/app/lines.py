"""The reply lines of a thread, cut into the cells that stand before each turn.

Rows then need no measuring, and the lines follow any font, width and direction without a script.
"""

from collections.abc import Collection, Sequence

DEEPEST = 16


def gutters(depths: Sequence[int], parents: Sequence[int | None], new: Collection[int]) -> list[list[str]]:
    """For each turn, the style classes of a cell for each level of its depth. `new` turns stand out.

    A line is left out if it would pass behind a turn, as after an outdent or where a chat's subjects mix.
    """
    depths = [min(depth, DEEPEST) for depth in depths]
    starts: dict[int, int] = {}  # by row, the level at which its line comes down
    above: list[int] = []
    for row, parent in enumerate(parents):
        while above and depths[above[-1]] >= depths[row]:
            above.pop()
        if parent in above:
            starts[row] = depths[parent]
        above.append(row)
    rows: list[list[str]] = []
    rails: dict[int, str] = {}
    for row in reversed(range(len(depths))):
        rails = {level: rail for level, rail in rails.items() if level < depths[row]}
        cells = [rails.get(level, "") for level in range(depths[row])]
        if (start := starts.get(row)) is not None:
            for level in range(start, depths[row]):
                cells[level] += (" elbow" if level == start else " across") + " new-elbow" * (row in new)
            rails[start] = "rail new-rail" if row in new else rails.get(start, "rail")
        rows.append(cells)
    return rows[::-1]
