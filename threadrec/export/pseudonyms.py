"""Pseudonyms in place of people's names, wherever an export would show them."""

import hashlib
import hmac
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from urllib.parse import unquote

from threadrec.discussion import Thread, Turn
from threadrec.errors import named
from threadrec.export.pages import PageTrees
from threadrec.sources.discussions.columns import heading_key
from threadrec.sources.inputs import Source

_KEY_BYTES = 2**20
_USER_NAMESPACES = (2, 3)
_EVERYDAY = 0.35
"""Words less rare than this, such as `will` and `help`, are seldom meant as names."""
# Chinese and Japanese put no space around a name. Compiling this would slow every export's start.
_WORD = r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+"
# List archives write "at" for the sign.
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++(?:@[\w.-]*\w\.[\w-]+| at [\w.-]*\w\.[a-z]{2,}\b)")
_URL = re.compile(r"https?://\S+")
# A talk page's turn ids are plain hashes of author and time.
_SIGNATURE_HASH = re.compile(r"(?<!\w)t[0-9a-f]{10}(?!\w)")
_OTHER_NAME = re.compile(
    "(user|author|poster|sender|speaker)?(real|full|display|nick|screen|first|last|sur)?name"
)
_PERSONAL = re.compile(".*((user|author|poster|sender|speaker|member)(id|ip|name)?|email|ipaddress)|ip")
_USER_PAGE = re.compile(r"User[ _]talk[ _:]([^/\\]+?)(?:[/\\]|\.wiki$|$)")
_HANDLE = re.compile(r"(?<!\w)(@|u/)(?!User[0-9a-f]{12})(\w(?:[\w.-]*\w)?)")

_Words = tuple[str, ...]
_Person = tuple[str, str]
"""A name, and the author who goes by it."""


class Pseudonyms:
    """Gives each name a keyed hash. Without the key, no one can try out a list of likely names."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    @classmethod
    def keyed_by(cls, sources: Iterable[Source]) -> "Pseudonyms":
        """Take the key from the inputs' bytes, so that every export of the same files agrees.

        Whoever has those bytes has the names already. A pipe or a URL gives a new key each time.
        """
        digest = hashlib.sha256()
        for source in sources:
            if path := source.path:
                for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                    if file.is_file():
                        with named(file), file.open("rb") as stream:
                            digest.update(stream.read(_KEY_BYTES))
            elif not source.problem:
                digest.update(os.urandom(32))
        return cls(digest.digest())

    def __repr__(self) -> str:
        """What a shard folder records, which must not give the key away."""
        return f"Pseudonyms({self.code('')})"

    def code(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(errors="replace"), "sha256")[:6].hex()

    def of(self, name: str) -> str:
        return f"User{self.code(name)}"

    def apply(self, pages: Sequence[PageTrees]) -> list[PageTrees]:
        """The pages with pseudonyms. Whoever writes or is pinged on any of them is sought on all."""
        names = _Names(self, (each for page in pages for each in _people(page)))
        return [names.page(page) for page in pages]


class _Names:
    """Finds known names in text, word by word, whatever their case and whatever joins their words."""

    def __init__(self, pseudonyms: Pseudonyms, people: Iterable[_Person]) -> None:
        self._pseudonyms = pseudonyms
        self._spellings: dict[_Words, list[str]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        self._owners = dict(people)
        for name in self._owners:
            # A letter or a short number would be found everywhere.
            if (words := _words(name)) and len(name) > (4 if name.isdigit() else 1):
                self._spellings[words].append(name)
                self._lengths[words[0]].add(len(words))

    def page(self, page: PageTrees) -> PageTrees:
        parts = {part: name for name, _ in _people(page) for part in _parts(name)}
        return PageTrees(
            self._text(page.page, {}),
            [replace(tree, thread=self._thread(tree.thread, parts)) for tree in page.trees],
            {field: self._value(value, {}) for field, value in page.source.items()},
        )

    def _thread(self, thread: Thread, on_page: dict[str, str]) -> Thread:
        parts = on_page | {part: name for name, _ in _people_of(thread) for part in _parts(name)}
        turns = tuple(self._turn(turn, parts) for turn in thread.turns)
        id_ = self._pseudonyms.code(thread.id) if _is_telling(thread.id) else self._text(thread.id, parts)
        return replace(thread, id=id_, title=self._text(thread.title, parts), turns=turns)

    def _turn(self, turn: Turn, parts: dict[str, str]) -> Turn:
        telling = turn.first_line is not None or _is_telling(turn.id) or self._text(turn.id, {}) != turn.id
        return replace(
            turn,
            id=f"t{self._pseudonyms.code(turn.id)}" if telling else turn.id,
            author=turn.author and self._pseudonyms.of(turn.author),
            text=self._text(turn.text, parts),
            pings=tuple(map(self._pseudonyms.of, turn.pings)),
            quotations=tuple(self._text(quotation, parts) for quotation in turn.quotations),
            extra=tuple((column, self._cell(column, value, parts)) for column, value in turn.extra),
        )

    def _cell(self, heading: str, value: object, parts: dict[str, str]) -> object:
        """Under a heading such as `user_id` or `poster_ip` the whole value stands for a person."""
        if value and not isinstance(value, bool | list | dict) and _is_personal(heading):
            return self._pseudonyms.of(self._owners.get(str(value), str(value)))
        return self._value(value, parts)

    def _value(self, value: object, parts: dict[str, str]) -> object:
        if isinstance(value, dict):
            return {self._text(key, parts): self._cell(key, each, parts) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._value(each, parts) for each in value]
        return self._text(value, parts) if isinstance(value, str) else value

    def _text(self, text: str, parts: dict[str, str]) -> str:
        """The text without names, addresses or handles. `parts` gives the owners of words such as `Zoë`."""
        pseudonym = self._pseudonyms.of
        text = unicodedata.normalize("NFC", _URL.sub(lambda url: self._url(url[0], parts), text))
        text = _EMAIL.sub(lambda found: pseudonym(found[0]) if _is_address(found[0]) else found[0], text)
        pieces, done = [], 0
        for start, end, name in self._found(text, parts):
            pieces += [text[done:start], pseudonym(self._owners[name])]
            done = end
        return _HANDLE.sub(lambda handle: handle[1] + pseudonym(handle[2]), "".join(pieces) + text[done:])

    def _url(self, url: str, parts: dict[str, str]) -> str:
        """The URL, without its escapes if they hide a name or an address."""
        plain = unquote(url)
        return plain if plain != url and (_EMAIL.search(plain) or any(self._found(plain, parts))) else url

    def _found(self, text: str, parts: dict[str, str]) -> Iterator[tuple[int, int, str]]:
        """The start and end of each mention, and whose it is. The longest name wins."""
        matches = list(re.finditer(_WORD, text))
        words = tuple(match[0].casefold() for match in matches)
        end = 0
        for at, match in enumerate(matches):
            if (start := match.start()) < end:
                continue
            for length in sorted(self._lengths.get(words[at], ()), reverse=True):
                candidate = words[at : at + length]
                stop = matches[at + len(candidate) - 1].end()
                if name := self._owner(candidate, text[start:stop]):
                    yield start, (end := stop), name
                    break
            else:
                if name := parts.get(match[0]):
                    yield start, (end := match.end()), name

    def _owner(self, words: _Words, written: str) -> str | None:
        names = self._spellings.get(words, ())
        if written in names:
            return written
        if "," in written:  # Two names in a list.
            return None
        return names[0] if names and (words[1:] or not _is_everyday(words[0])) else None


def _people(page: PageTrees) -> Iterator[_Person]:
    if page.source.get("namespace") in _USER_NAMESPACES:
        yield (owner := page.name.partition(":")[2].partition("/")[0]), owner
    elif saved := _USER_PAGE.search(page.name):
        yield (owner := saved[1].replace("_", " ")), owner
    for tree in page.trees:
        yield from _people_of(tree.thread)


def _people_of(thread: Thread) -> Iterator[_Person]:
    """Authors by their other names, such as a `real_name` column gives, and then all by their own."""
    for turn in thread.turns:
        for heading, name in turn.extra:
            if isinstance(name, str) and name and _OTHER_NAME.fullmatch(heading_key(heading)):
                yield name, turn.author or name
    yield from ((name, name) for turn in thread.turns for name in (turn.author, *turn.pings) if name)


def _is_telling(id_: str) -> bool:
    """Whether the id could betray an author. A mail's often holds an address."""
    return "@" in id_ or bool(_SIGNATURE_HASH.search(id_))


def _is_address(candidate: str) -> bool:
    """Whether it is `ada at example.org`, and not `look at example.org`."""
    return "@" in candidate or not _is_everyday(candidate.split()[0].casefold())


def _is_personal(heading: str) -> bool:
    return any(pattern.fullmatch(heading_key(heading)) for pattern in (_PERSONAL, _OTHER_NAME))


def _words(name: str) -> _Words:
    return tuple(word.casefold() for word in re.findall(_WORD, unicodedata.normalize("NFC", name)))


def _parts(name: str) -> list[str]:
    """The words of a name that may stand for it. `Zoë` does in any case, and `fern` only as `Fern`."""
    words = re.findall(r"[^\W\d_]{2,}", name.partition("@")[0])
    rare = [word for word in words if not _is_everyday(word.casefold())]
    proper = [word for word in rare if word.istitle() and len(word) > 2]
    return [word[0].upper() + word[1:] for word in rare] + [*map(str.lower, proper), *map(str.upper, proper)]


@lru_cache(maxsize=4096)
def _is_everyday(word: str) -> bool:
    from threadrec.scoring.model import load_model  # noqa: PLC0415 - slow to import
    from threadrec.scoring.vocabulary.tokeniser import hashes  # noqa: PLC0415 - slow to import

    return bool(load_model().lexicon.rarity(hashes([word.encode(errors="replace")]))[0] < _EVERYDAY)
