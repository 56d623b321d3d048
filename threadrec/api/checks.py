"""Checks of what callers pass, so that a mistake gets a message and no traceback from deep inside."""

from types import UnionType

from threadrec.errors import ThreadrecError
from threadrec.scoring.model import BuiltInModels, Model
from threadrec.wikitext.detection import detect_language
from threadrec.wikitext.language import Language, load_language


def language_of(text: str, lang: str | None) -> Language:
    require_type(text, str, "the page must be its text, a str")
    return load_language(lang) if lang else detect_language(text)


def model_or_built_in(model: Model | None) -> Model | BuiltInModels:
    require_type(model, Model | None, "a model must come from load_model()")
    return model or BuiltInModels()


def require_type(value: object, kind: type | UnionType, rule: str) -> None:
    if not isinstance(value, kind):
        raise ThreadrecError(f"{rule}, not {type(value).__name__}")
