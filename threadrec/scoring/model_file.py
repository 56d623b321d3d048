"""The model file: a zip of plain arrays that `numpy.load` opens, with a JSON header. Nothing in it runs."""

import io
import json
import math
import zipfile
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from threadrec.errors import ThreadrecError
from threadrec.scoring.arrays import Array
from threadrec.scoring.lexicon import RAREST, SLOTS, Lexicon
from threadrec.scoring.model import Model
from threadrec.scoring.network import Network
from threadrec.scoring.pair_classifier import MOST_PAIRS, PairClassifier
from threadrec.scoring.ranking import Ranker
from threadrec.scoring.words import TOKENISER

FORMAT, VERSION = "threadrec-model", 1
_HEADER = "header.json"
_MOST_BYTES = 64 << 20
_CALIBRATION = ("slope", "shift", "threshold")
_DAMAGE = (
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    RuntimeError,
    OverflowError,
    zipfile.BadZipFile,
    zlib.error,
)


def model_bytes(model: Model) -> bytes:
    """The same model always gives the same bytes."""
    arrays = {
        "lexicon": model.lexicon.levels,
        "groups": np.array(sorted(model.groups), "<u8"),
        "pairs.closing": model.classifier.closing.astype("<u4"),
        "pairs.opening": model.classifier.opening.astype("<u4"),
        "pairs.weights": model.classifier.weights.astype("<i2"),
    }
    rankers = {}
    for name, ranker in (("flat", model.flat), ("indented", model.indented)):
        if ranker:
            rankers[name] = {key: getattr(ranker, key) for key in _CALIBRATION}
            rankers[name]["cues"] = [network.cues for network in ranker.networks]
            for number, network in enumerate(ranker.networks):
                for part in ("weights", "biases", "outputs"):
                    arrays[f"{name}.{number}.{part}"] = getattr(network, part).astype("<i2")
    header = {"format": FORMAT, "version": VERSION, "tokeniser": TOKENISER}
    header |= {"language": model.lexicon.language, "rankers": rankers}
    members = {_HEADER: json.dumps(header, indent=1).encode()}
    for name, array in arrays.items():
        np.save(stream := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
        members[f"{name}.npy"] = stream.getvalue()
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def looks_like_model(start: bytes) -> bool:
    """Whether a file that starts so is a zip with the header as its first member."""
    return start.startswith(b"PK") and _HEADER.encode() in start[:100]


def read_model(path: Path) -> Model:
    try:
        with path.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise ThreadrecError(f"{path}: {error.strerror or error}") from None
    try:
        if not looks_like_model(data):
            raise ThreadrecError("not a threadrec model; `threadrec train` makes one")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError(f"it unpacks to more than {_MOST_BYTES >> 20} MB")
            return _model(archive)
    except ThreadrecError as error:
        raise ThreadrecError(f"{path}: {error}") from None
    except (*_DAMAGE, OSError) as error:
        raise ThreadrecError(f"{path}: a damaged model file ({error}); copy or train it again") from None


def _model(archive: zipfile.ZipFile) -> Model:
    header = json.loads(archive.read(_HEADER))
    if header["format"] != FORMAT:
        raise ThreadrecError("not a threadrec model; `threadrec train` makes one")
    if header["version"] > VERSION:
        raise _newer(f"format version {header['version']}")
    if header["tokeniser"] != TOKENISER:
        raise _newer(f"the tokeniser {header['tokeniser']!r}")
    levels = _array(archive, "lexicon", "|u1", SLOTS)
    weights = _array(archive, "pairs.weights", "<i2")
    if levels.max() > RAREST or len(weights) > MOST_PAIRS:
        raise ValueError("values out of range")
    closing, opening = (
        _array(archive, f"pairs.{end}", "<u4", len(weights)) for end in ("closing", "opening")
    )
    return Model(
        lexicon=Lexicon(str(header["language"]), levels),
        classifier=PairClassifier(closing, opening, weights),
        flat=_ranker(archive, "flat", header["rankers"]),
        indented=_ranker(archive, "indented", header["rankers"]),
        groups=frozenset(_array(archive, "groups", "<u8").tolist()),
    )


def _ranker(archive: zipfile.ZipFile, name: str, rankers: dict[str, Any]) -> Ranker | None:
    if name not in rankers:
        return None
    networks = []
    for number, cues in enumerate(rankers[name]["cues"]):
        if unknown := set(cues) - _known_cues()[name]:
            raise _newer(f"the cue {min(unknown)!r}")
        biases = _array(archive, f"{name}.{number}.biases", "<i2")
        outputs = _array(archive, f"{name}.{number}.outputs", "<i2", len(biases))
        weights = _array(archive, f"{name}.{number}.weights", "<i2", len(cues), len(biases))
        networks.append(
            Network(tuple(cues), *(part.astype(np.float32) for part in (weights, biases, outputs)))
        )
    slope, shift, threshold = (float(rankers[name][key]) for key in _CALIBRATION)
    whole = networks and all(network.cues for network in networks)
    if not (whole and 0 < slope < 100 and abs(shift) < 100 and 0 <= threshold <= 1):
        raise ValueError("values out of range")
    return Ranker(tuple(networks), slope, shift, threshold)


def _array(archive: zipfile.ZipFile, name: str, dtype: str, *shape: int) -> Array:
    """Without `shape`, any list. The array's own header is never trusted for how much to allocate."""
    stream = io.BytesIO(archive.read(f"{name}.npy"))
    np.lib.format.read_magic(stream)
    found, by_column, kind = np.lib.format.read_array_header_1_0(stream)
    values = np.frombuffer(stream.read(), dtype)
    if kind != dtype or by_column or found != (shape or values.shape) or math.prod(found) != len(values):
        raise ValueError(f"{name} has the wrong shape or type")
    return values.reshape(found)


@cache
def _known_cues() -> dict[str, set[str]]:
    from threadrec.discussion import Thread, Turn
    from threadrec.scoring.describe import Description
    from threadrec.scoring.ranking import with_indentation

    thread = Thread(id="", turns=(Turn(id="", text=""),))
    description = Description([thread], Lexicon("", np.zeros(SLOTS, np.uint8)))
    first = description.table(PairClassifier.empty())
    _, second = with_indentation(description.batch, description.rows, np.zeros(1), first)
    return {"flat": set(first.names), "indented": set(second.names)}


def _newer(what: str) -> ThreadrecError:
    return ThreadrecError(f"made by a newer threadrec (it uses {what}); upgrade threadrec, or train it again")
