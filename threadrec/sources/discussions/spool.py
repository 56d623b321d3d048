"""Messages gathered by thread on disk, so that memory does not grow with a dump."""

import pickle
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import TypeVar

from threadrec.errors import ThreadrecError
from threadrec.wikitext.limits import MAX_TURNS_IN_THREAD

_T = TypeVar("_T")


def grouped(
    items: Iterable[_T], key: Callable[[_T], object], name: str, *, salvage: bool = True
) -> Iterator[list[_T]]:
    """The items of each key, in the order in which both came. A list stops just past the limit on turns.

    With `salvage`, what was read before an error is delivered before that error is raised.
    """
    damage = None
    try:
        # A database without a name is a private temporary file, made only once it outgrows its cache.
        with closing(sqlite3.connect("", check_same_thread=False)) as spool:
            spool.execute("CREATE TABLE items (key, item)")
            try:
                pairs = ((repr(key(item)), pickle.dumps(item)) for item in items)
                spool.executemany("INSERT INTO items VALUES (?, ?)", pairs)
            except ThreadrecError as error:
                if not salvage:
                    raise
                damage = error
            spool.execute("CREATE INDEX by_key ON items (key)")
            for (found,) in spool.execute("SELECT key FROM items GROUP BY key ORDER BY min(rowid)"):
                query = "SELECT item FROM items WHERE key = ? ORDER BY rowid LIMIT ?"
                yield [
                    pickle.loads(item) for (item,) in spool.execute(query, (found, MAX_TURNS_IN_THREAD + 1))
                ]
    except sqlite3.Error as error:
        raise ThreadrecError(f"{name}: cannot be sorted in the temporary folder (TMPDIR): {error}") from None
    if damage:
        raise damage
