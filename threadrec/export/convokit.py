"""A corpus folder in ConvoKit's format.

ConvoKit allows one root in a conversation, so each turn that answers no one starts its own.
"""

import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from threadrec.discussion import ReplyTree
from threadrec.errors import ThreadrecError, named
from threadrec.export.pages import PageTrees, keyed_trees
from threadrec.export.rows import own_columns

UNKNOWN_SPEAKER = "[unknown]"  # no wiki allows brackets in a name


def write_corpus(pages: Iterable[PageTrees], folder: Path, *, written: bool) -> None:
    """Make the folder, or replace the files of a corpus in it. They appear only once all are whole."""
    with named(folder, OSError):
        target = Path(os.path.realpath(folder))
        if target.exists() and not target.is_dir():
            raise ThreadrecError(f"{folder}: a ConvoKit corpus is a folder, and this is a file")
        beside = target if target.exists() else target.parent
        with tempfile.TemporaryDirectory(dir=beside, prefix=".threadrec-") as scratch:
            _fill(Path(scratch), pages, written)
            target.mkdir(exist_ok=True)
            for file in Path(scratch).iterdir():
                file.replace(target / file.name)


def _fill(folder: Path, pages: Iterable[PageTrees], written: bool) -> None:
    # ConvoKit opens its files in the locale's encoding, so they are kept to ASCII.
    speakers: dict[str, dict[str, Any]] = {}
    conversations: dict[str, dict[str, Any]] = {}
    types: defaultdict[str, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))

    def indexed(kind: str, meta: dict[str, Any]) -> dict[str, Any]:
        for name, value in meta.items():
            types[kind][name].update(() if value is None else [str(type(value))])
        return meta

    with (folder / "utterances.jsonl").open("w", encoding="ascii", newline="\n") as stream:
        for page, tree, keys in keyed_trees(pages):
            about = {"page": page.page, **page.source, "thread": tree.thread.id, "heading": tree.thread.title}
            for utterance in _utterances(tree, keys, written):
                indexed("utterances", utterance["meta"])
                speakers.setdefault(utterance["speaker"], {"meta": {}, "vectors": []})
                if utterance["reply-to"] is None:
                    conversations[utterance["id"]] = {"meta": indexed("conversations", about), "vectors": []}
                stream.write(json.dumps(utterance) + "\n")
    corpus = indexed("overall", {"tree": "written" if written else "inferred"})
    index: dict[str, Any] = {
        f"{kind}-index": {name: sorted(seen) for name, seen in types[kind].items()}
        for kind in ("utterances", "speakers", "conversations", "overall")
    }
    index |= {"version": 1, "vectors": []}
    files = {"speakers": speakers, "conversations": conversations, "corpus": corpus, "index": index}
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content), encoding="ascii")


def _utterances(tree: ReplyTree, keys: list[str], written: bool) -> Iterator[dict[str, Any]]:
    roots: list[str] = []
    for key, turn, parent, confidence in zip(
        keys, tree.thread.turns, tree.parents, tree.confidences, strict=True
    ):
        roots.append(key if parent is None else roots[parent])
        yield {
            "id": key,
            "conversation_id": roots[-1],
            "text": turn.text,
            "speaker": turn.author or UNKNOWN_SPEAKER,
            "reply-to": None if parent is None else keys[parent],
            "timestamp": int(turn.timestamp.timestamp()) if turn.timestamp else None,
            "meta": {
                "confidence": None if written else round(float(confidence), 3),
                "written_parent": None if turn.written_parent is None else keys[turn.written_parent],
                "first_line": turn.first_line,
                "last_line": turn.last_line,
                "depth": turn.depth,
                **own_columns(turn),
            },
            "vectors": [],
        }
