"""The model file: a zip of plain arrays that `numpy.load` opens, with a JSON header. Nothing in it runs."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from threadrec.discussion import Thread, Turn
from threadrec.errors import ThreadrecError, named
from threadrec.scoring.acceptance import contests
from threadrec.scoring.arrays import Array
from threadrec.scoring.features.table import ThreadFeatures
from threadrec.scoring.network import Network
from threadrec.scoring.pairs.classifier import MOST_PAIRS, PairClassifier
from threadrec.scoring.ranking import Ranker, with_indentation
from threadrec.scoring.vocabulary.lexicon import RAREST, SLOTS, Lexicon
from threadrec.scoring.vocabulary.roles import ROLE_SLOTS, ROLES, RoleClassifier
from threadrec.scoring.vocabulary.tokeniser import TOKENISER

FORMAT, VERSION = "threadrec-model", 2
_HEADER = "header.json"
_MOST_BYTES = 64 << 20
_RANKERS = ("flat", "indented", "acceptance")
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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Parameters:
    """What a model file holds."""

    lexicon: Lexicon
    classifier: PairClassifier
    groups: frozenset[int]
    roles: RoleClassifier = field(default_factory=RoleClassifier.empty)
    flat: Ranker | None = None
    """The first stage. None for a model that was trained without labels."""
    indented: Ranker | None = None
    """The second stage. None for a model that saw no labelled thread with indentation."""
    acceptance: Ranker | None = None
    """Judges whether a written parent is acceptable."""
    most_authors: int | None = None
    """The largest `TurnArrays.crowd` of the threads that it learned from."""
    languages: tuple[str, ...] = ("en",)
    """Those in which a repair applies new parents by default."""
    version: int = VERSION


def group_hash(group: str, seed: int = 0) -> int:
    """A number that stands for a group in every release. Model files hold those of seed 0."""
    digest = hashlib.blake2b(f"{seed}:{group}".encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "big")


def model_bytes(model: Parameters) -> bytes:
    """The bytes of a model's file, which are always the same for the same model."""
    arrays = {
        "lexicon": model.lexicon.levels,
        "groups": np.array(sorted(model.groups), "<u8"),
        "pairs.closing": model.classifier.closing.astype("<u4"),
        "pairs.opening": model.classifier.opening.astype("<u4"),
        "pairs.weights": model.classifier.weights.astype("<i2"),
    }
    rankers = {}
    for name in _RANKERS:
        if ranker := getattr(model, name):
            rankers[name] = {key: getattr(ranker, key) for key in _CALIBRATION}
            rankers[name]["cues"] = [network.features for network in ranker.networks]
            for number, network in enumerate(ranker.networks):
                for part in ("weights", "biases", "outputs"):
                    arrays[f"{name}.{number}.{part}"] = getattr(network, part).astype("<i2")
    header = {"format": FORMAT, "version": model.version, "tokeniser": TOKENISER}
    header |= {"language": model.lexicon.language, "rankers": rankers}
    if model.version > 1:
        arrays["roles"] = model.roles.weights.astype("<i2")
        header |= {"most_authors": model.most_authors, "languages": model.languages}
        header["role_languages"] = model.roles.languages
    members = {_HEADER: json.dumps(header, indent=1).encode()}
    for name, array in arrays.items():
        np.save(stream := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
        members[f"{name}.npy"] = stream.getvalue()
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def check_destination(path: Path) -> None:
    """Refuse, before the work, a place where no model can go or where something else would be lost."""
    if not path.absolute().parent.is_dir():
        raise ThreadrecError(f"{path}: the folder {path.parent} does not exist")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as stream:
            if not _looks_like_model(stream.read(100)):
                raise ThreadrecError(f"{path}: exists and is not a model; choose another name for --out")


def _looks_like_model(start: bytes) -> bool:
    """Whether a file that starts so is a zip with the header as its first member."""
    return start.startswith(b"PK") and _HEADER.encode() in start[:100]


def read_parameters(path: Path) -> Parameters:
    with named(path):
        with path.open("rb") as stream:
            data = stream.read(_MOST_BYTES + 1)
        if not _looks_like_model(data):
            raise ThreadrecError("not a threadrec model; `threadrec train` makes one")
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                    raise ValueError(f"it unpacks to more than {_MOST_BYTES >> 20} MB")
                return _model(archive)
        except (*_DAMAGE, OSError) as error:
            raise ThreadrecError(f"a damaged model file ({error}); copy or train it again") from None


def _model(archive: zipfile.ZipFile) -> Parameters:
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
    parts: dict[str, Any] = {name: _ranker(archive, name, header["rankers"]) for name in _RANKERS}
    if header["version"] > 1:
        parts |= {
            "roles": RoleClassifier(
                _array(archive, "roles", "<i2", len(ROLES), ROLE_SLOTS),
                tuple(map(str, header["role_languages"])),
            ),
            "most_authors": header["most_authors"] and int(header["most_authors"]),
            "languages": tuple(map(str, header["languages"])),
        }
    return Parameters(
        lexicon=Lexicon(str(header["language"]), levels),
        classifier=PairClassifier(closing, opening, weights),
        groups=frozenset(_array(archive, "groups", "<u8").tolist()),
        version=header["version"],
        **parts,
    )


def _ranker(archive: zipfile.ZipFile, name: str, rankers: dict[str, Any]) -> Ranker | None:
    if name not in rankers:
        return None
    networks = []
    for number, features in enumerate(rankers[name]["cues"]):
        if unknown := set(features) - _known_features()[name]:
            raise _newer(f"the feature {min(unknown)!r}")
        biases = _array(archive, f"{name}.{number}.biases", "<i2")
        outputs = _array(archive, f"{name}.{number}.outputs", "<i2", len(biases))
        weights = _array(archive, f"{name}.{number}.weights", "<i2", len(features), len(biases))
        networks.append(
            Network(tuple(features), *(part.astype(np.float32) for part in (weights, biases, outputs)))
        )
    slope, shift, threshold = (float(rankers[name][key]) for key in _CALIBRATION)
    whole = networks and all(network.features for network in networks)
    if not (whole and 0 < slope < 100 and abs(shift) < 100 and 0 <= threshold <= 1):
        raise ValueError("values out of range")
    return Ranker(tuple(networks), slope, shift, threshold)


def _array(archive: zipfile.ZipFile, name: str, dtype: str, *shape: int) -> Array:
    """Read an array of this shape, or any list. Its own header is never trusted for how much to allocate."""
    stream = io.BytesIO(archive.read(f"{name}.npy"))
    np.lib.format.read_magic(stream)
    found, by_column, kind = np.lib.format.read_array_header_1_0(stream)
    values = np.frombuffer(stream.read(), dtype)
    if kind != dtype or by_column or found != (shape or values.shape) or math.prod(found) != len(values):
        raise ValueError(f"{name} has the wrong shape or type")
    return values.reshape(found)


def _newer(what: str) -> ThreadrecError:
    return ThreadrecError(f"made by a newer threadrec (it uses {what}); upgrade threadrec, or train it again")


@cache
def _known_features() -> dict[str, set[str]]:
    """The features that each ranker can be given, found by describing an empty turn."""
    described = ThreadFeatures(
        [Thread(id="", turns=(Turn(id="", text=""),))], Lexicon("", np.zeros(SLOTS, np.uint8))
    )
    batch, rows, logits = described.batch, described.rows, np.zeros(1)
    first = described.table(PairClassifier.empty(), RoleClassifier.empty())
    _, second = with_indentation(batch, rows, logits, first)
    tables = first, second, contests(batch, rows, logits, second)[1]
    return {name: set(table.names) for name, table in zip(_RANKERS, tables, strict=True)}
