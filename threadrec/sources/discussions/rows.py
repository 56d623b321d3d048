"""One row of a table as fields, with what is particular to phpBB, Discourse and our own exports."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from threadrec.discussion import Genre, Turn
from threadrec.errors import ThreadrecError
from threadrec.sources import records
from threadrec.sources.discussions.columns import find_columns, heading_key
from threadrec.sources.discussions.markup import from_bbcode, from_html, from_phpbb
from threadrec.sources.discussions.messages import person
from threadrec.text import printable, shown

_EXPORT = {"page", "writtenparent", "confidence"}
_EXPORT_FIELDS = (
    *("first_line", "last_line", "depth", "written_parent", "confidence"),
    *("parent_author", "gold_parent", "correct", "checked"),
)
_GUARDED_FORMULA = re.compile(r"^'(?=[\t\r\n]|[\s\ufeff\u200b-\u200f]*[=+\-@＝＋－＠])")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,7})([.,]0+)?")
_PHPBB_GUEST = re.compile(r"1(\.0)?")
_DEEPEST = 1_000


@dataclass(frozen=True, slots=True, kw_only=True)
class TableRow:
    place: str
    cells: dict[str, str]
    extra: tuple[tuple[str, object], ...]
    quoted: tuple[str, ...]
    title_heading: str
    blank_is_unlabelled: bool
    thread: str = ""

    def __getitem__(self, field: str) -> str:
        return records.normalised(self.cells.get(field, ""))

    @property
    def stamp(self) -> str:
        return self["timestamp"] or f"{self['date']} {self['time']}"

    @property
    def page(self) -> str:
        """The page that its thread is on. A mere number is one of the pages of a long thread."""
        page = self["page"]
        return page if "thread" in self.cells and not _WHOLE_NUMBER.fullmatch(page) else ""

    def turn(self, id_: str, time: datetime | None) -> Turn:
        depth = self._number("depth")
        return Turn(
            id=id_,
            text=self.cells["text"],
            author=person(self["author"]),
            timestamp=time,
            pings=self.quoted,
            first_line=None if depth is None else self._number("first_line"),
            last_line=None if depth is None else self._number("last_line"),
            markers=":" * min(depth or 0, _DEEPEST),
            extra=self.extra,
        )

    def _number(self, field: str) -> int | None:
        number = _WHOLE_NUMBER.fullmatch(self.cells.get(field, ""))
        return int(number[1]) if number else None


class Layout:
    """How to read the rows under one header."""

    def __init__(self, header: tuple[str, ...], chosen: Mapping[str, str], spreadsheet: bool) -> None:
        keys = [heading_key(heading) for heading in header]
        self.header, self.columns = header, find_columns(header, chosen)
        self._keys = {field: keys[index] for field, index in self.columns.items()}
        self._doubled = [k for field, k in self._keys.items() if keys.count(k) > 1 and field not in chosen]
        self._spreadsheet, self._exported = spreadsheet, set(keys) >= _EXPORT
        self._text_heading = chosen.get("text", "text")
        if self._exported:
            own = {
                field: keys.index(heading_key(field))
                for field in _EXPORT_FIELDS
                if heading_key(field) in keys
            }
            self.columns |= {
                f: index for f, index in own.items() if f != "gold_parent" or "parent" not in chosen
            }
            if "title" not in chosen:  # In an export it is the page's.
                self.columns.pop("title", None)
        if self._keys.get("author") == "posterid" and "postusername" in keys:
            self.columns["guest"] = keys.index("postusername")
        used = {index for field, index in self.columns.items() if field != "page" or self._exported}
        self._others = [
            index for index, heading in enumerate(header) if index not in used and heading.strip()
        ]
        self.genre: Genre | None = None
        if self._keys.get("text") in ("posttext", "raw", "cooked"):
            self.genre = "forum"
        elif set(keys) >= {"authorid", "attachments", "reactions"}:  # DiscordChatExporter's CSV
            self.genre = "chat"

    def row(self, place: str, values: Sequence[object]) -> TableRow:
        self._check(place, values)
        cells = {
            field: self._cell(values[index], index, place) if index < len(values) else ""
            for field, index in self.columns.items()
        }
        cells["text"], quoted = self._text(cells["text"].strip())
        if self._keys.get("author") == "posterid" and _PHPBB_GUEST.fullmatch(cells["author"].strip()):
            cells["author"] = cells.get("guest", "")
        return TableRow(
            place=place,
            cells=cells,
            extra=tuple((self.header[index], values[index]) for index in self._others if index < len(values)),
            quoted=quoted,
            title_heading=self.header[self.columns["title"]] if "title" in cells else "",
            # Discourse records nothing for its topic's own reply button.
            blank_is_unlabelled=self._keys.get("parent") == "replytopostnumber",
        )

    def _check(self, place: str, values: Sequence[object]) -> None:
        if "text" not in self.columns:
            other = "" if self._spreadsheet else '; a thread a line needs "turns"'
            raise ThreadrecError(
                f'{place}: no column is called "{printable(self._text_heading)}" '
                f"(it has {listed(self.header)}); name the one with the messages, "
                f"as in --column text=HEADING{other}"
            )
        if self._doubled:
            raise ThreadrecError(f"{place.rpartition(':')[0]}: two columns are called {self._doubled[0]!r}")
        if len(values) <= self.columns["text"]:
            raise ThreadrecError(
                f'{place}: the row ends before its text; remove it, or put "quotes" around a text '
                "of several lines"
            )

    def _cell(self, value: object, index: int, place: str) -> str:
        if isinstance(value, str):
            return records.plain_text(
                _GUARDED_FORMULA.sub("", value) if self._exported and self._spreadsheet else value
            )
        if isinstance(value, list) and index == self.columns.get("parent"):
            return "|".join(self._cell(each, -1, place) for each in value) if value else "?"
        if isinstance(value, bool):
            return str(value)
        return records.name({self.header[index]: value}, self.header[index], place) or ""

    def _text(self, text: str) -> tuple[str, tuple[str, ...]]:
        if self._keys["text"] == "cooked":
            return from_html(text)
        if self._exported:
            return text, ()
        return from_bbcode(from_phpbb(text).strip() if self._keys["text"] == "posttext" else text)


def listed(header: Sequence[str]) -> str:
    """The first headings, for a message."""
    return ", ".join(map(shown, header[:12])) + ", …" * (len(header) > 12)
