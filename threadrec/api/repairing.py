"""Repairing a page from Python."""

from collections.abc import Iterable, Mapping

from threadrec.api.checks import language_of, model_or_built_in
from threadrec.indent.findings import RULES, Options, Repair, known_rules
from threadrec.indent.repair import repair
from threadrec.scoring.model import Model
from threadrec.wikitext.detection import check_readable


def fix_indent(
    text: str,
    *,
    select: Iterable[str] = RULES,
    ignore: Iterable[str] = (),
    min_confidence: float | None = None,
    include_closed: bool = False,
    section: str | None = None,
    accept: Iterable[str] | None = None,
    parents: Mapping[str, str | None] | None = None,
    lang: str | None = None,
    model: Model | None = None,
) -> Repair:
    """The repaired text and the findings. The options are those of `threadrec fix-indent`.

    `parents` gives turns, by id, the parents that an editor chose.
    """
    if parents is not None and accept is None:
        accept = ()
    options = Options(
        rules=known_rules(select) - known_rules(ignore),
        min_confidence=min_confidence,
        include_closed=include_closed,
        section=section,
        accept=None if accept is None else frozenset([accept] if isinstance(accept, str) else accept),
        parents=parents or {},
    )
    language = language_of(text, lang)
    scorer = model_or_built_in(model).scorer() if options.needs_model else None
    repaired = repair(text, scorer, options, language)
    check_readable(text, language, repaired.threads, section)
    return repaired
