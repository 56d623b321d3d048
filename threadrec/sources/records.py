"""Checked reading of the records in discussion and label files. `place` starts each message."""

import io
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Any, TypeVar

from threadrec.errors import ThreadrecError
from threadrec.io.reading import BLOCK_BYTES, MAX_FILE_BYTES, TOO_LARGE, read_blocks
from threadrec.text import shown

Record = dict[str, Any]
Value = TypeVar("Value")

_KINDS = {str: "text", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}
# Files that were joined keep their byte order marks, and DOS tools end a file with Ctrl-Z.
_BETWEEN_RECORDS = re.compile(r"[\s\ufeff\x1a]*")
_BETWEEN_ITEMS = re.compile(r"\s*,?\s*")
_WHOLE_NUMBER = re.compile(r"[0-9]{1,15}(\.0+)?")  # also as other programs write it: 5.0, "5"
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_END = re.compile(r"\r\n?")


def json_objects(text: str, name: str) -> Iterator[tuple[int, Record]]:
    """Each object of JSONL, or of a JSON array, with the line on which it starts."""
    return _objects(iter([text]), name)


def read_records(stream: io.BufferedReader, name: str, encoding: str | None) -> Iterator[tuple[str, Record]]:
    """Each object of a stream of any length, with a position of its own: `7.2` is the second on line 7."""
    last = number = 0
    for line, record in _objects(read_blocks(stream, name, encoding), name):
        last, number = line, number + 1 if line == last else 1
        yield f"{line}.{number}" if number > 1 else str(line), record


def _objects(blocks: Iterator[str], name: str) -> Iterator[tuple[int, Record]]:
    decoder = json.JSONDecoder()
    text, line, position, end, in_array = "", 1, 0, 0, False
    while True:
        start = _skip(_BETWEEN_ITEMS if in_array else _BETWEEN_RECORDS, text, end)
        line, position = line + text.count("\n", position, start), start
        if position == len(text) and (block := next(blocks, None)) is not None:
            text, position, end = block, 0, 0
            continue
        if position == len(text) and not in_array:
            return
        if text.startswith("]" if in_array else "[", position):
            in_array, end = not in_array, position + 1
            continue
        try:
            record, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            rest = text[position:]
            if len(rest) > MAX_FILE_BYTES:
                raise ThreadrecError(f"{name}:{line}: {TOO_LARGE}") from None
            # The object goes on in later blocks. Doubling what is held keeps the retries linear.
            if error.pos == len(text) and (more := "".join(islice(blocks, 1 + len(rest) // BLOCK_BYTES))):
                text, position, end = rest + more, 0, 0
                continue
            at = line + text.count("\n", position, error.pos)
            raise ThreadrecError(
                f"{name}:{line}: not valid JSON: {error.msg.removesuffix(' at')} "
                f"at line {at}, column {error.colno}"
            ) from None
        except (RecursionError, ValueError):
            raise ThreadrecError(f"{name}:{line}: JSON nested too deeply, or a number too long") from None
        if not isinstance(record, dict):
            raise ThreadrecError(f"{name}:{line}: expected an object, {{...}}, not {shown(record)}")
        yield line, record


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def stem(name: str) -> str:
    return PurePath(name).name.partition(".")[0] or "discussion"


def plain_text(text: str) -> str:
    """The text with plain newlines, and without the half surrogate pairs that JSON can spell."""
    return _SURROGATE.sub("\ufffd", _LINE_END.sub("\n", text))


def normalised(name: str) -> str:
    """The name in one form, so that names that look the same are the same."""
    return unicodedata.normalize("NFC", name.replace("\xa0", " ").strip())


def field(record: Record, key: str, kind: type[Value], place: str, default: Value) -> Value:
    value = record.get(key)
    if value is None:
        return default
    if kind is int and _WHOLE_NUMBER.fullmatch(str(value)):
        value = int(float(value))
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise ThreadrecError(f'{place}: "{key}" must be {_KINDS[kind]}, not {shown(value)}')
    return value


def name(record: Record, key: str, place: str) -> str | None:
    """An id or the like, which may be given as a number. None if it is missing or blank."""
    value = record.get(key)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return None if value != value else str(value).removesuffix(".0")  # pandas writes NaN, and 7 as 7.0
    return normalised(text(record, key, place)) or None


def required(record: Record, key: str, place: str) -> str:
    """An id or the like that must be there."""
    if (value := name(record, key, place)) is None:
        raise ThreadrecError(f'{place}: no "{key}"')
    return value


def text(record: Record, key: str, place: str) -> str:
    return plain_text(field(record, key, str, place, ""))


def inner(record: Record, key: str, place: str) -> Record:
    """The object under the key, or an empty one."""
    return field(record, key, dict, place, {})


def objects(record: Record, key: str, place: str) -> list[Record]:
    entries: list[Any] = field(record, key, list, place, [])
    for entry in entries:
        if not isinstance(entry, dict):
            raise ThreadrecError(f'{place}: "{key}" must hold objects, {{...}}, not {shown(entry)}')
    return entries


def strings(record: Record, key: str, place: str) -> tuple[str, ...]:
    if key not in record:
        return ()
    values: list[Any] = field(record, key, list, place, [])
    return tuple(text({key: value}, key, place) for value in values)


def resolve_parents(
    ids: Sequence[Value], labels: Sequence[Sequence[Value | None]], places: Sequence[str]
) -> tuple[tuple[int | None, ...], ...]:
    """Turn each turn's parents from ids into indexes. Every parent must be an earlier turn."""
    indexes: dict[Value, int] = {}
    for index, id_ in enumerate(ids):
        if indexes.setdefault(id_, index) != index:
            raise ThreadrecError(f"{places[index]}: appears twice in its thread")
    resolved = []
    for parents, place in zip(labels, places, strict=True):
        for parent in parents:
            if parent is not None and parent not in indexes:
                raise ThreadrecError(f"{place}: unknown parent {shown(parent)}; its thread has no such turn")
        resolved.append(tuple(dict.fromkeys(None if p is None else indexes[p] for p in parents)))
    for index, found in enumerate(resolved):
        for later in found:
            if later is None or later < index:
                continue
            if cycle := _path(resolved, later, index):
                steps = [shown(ids[step]) for step in (index, *cycle)]
                route = " -> ".join(steps if len(steps) <= 8 else [*steps[:6], "…", steps[-1]])
                raise ThreadrecError(f"{places[index]}: its parents form a cycle: {route}")
            raise ThreadrecError(
                f"{places[index]}: its parent {shown(ids[later])} comes later; parents must come first"
            )
    return tuple(resolved)


def _path(parents: Sequence[Sequence[int | None]], start: int, goal: int) -> list[int]:
    """The turns from `start` up to `goal`, or nothing if its parents do not lead there."""
    came_from: dict[int, int] = {start: start}
    waiting = [start]
    while waiting and goal not in came_from:
        turn = waiting.pop()
        for parent in parents[turn]:
            if parent is not None and parent not in came_from:
                came_from[parent] = turn
                waiting.append(parent)
    if goal not in came_from:
        return []
    path = [goal]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]
