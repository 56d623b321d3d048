"""Repairing a page from Python."""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta

from threadrec.api.checks import language_of, model_or_built_in
from threadrec.indent.choices import accepting, since_time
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
    since: str | date | timedelta | None = None,
    accept: Iterable[str] | None = None,
    parents: Mapping[str, str | None] | None = None,
    lang: str | None = None,
    model: Model | None = None,
) -> Repair:
    """The repaired text and the findings. The options are those of `threadrec fix-indent`.

    `parents` gives turns, by id, the parents that an editor chose. A move that cannot be made comes back as
    a finding that is not fixed.
    """
    options = Options(
        rules=known_rules(select) - known_rules(ignore),
        min_confidence=min_confidence,
        include_closed=include_closed,
        section=section,
        since=None if since is None else since_time(since),
        parents=parents or {},
    )
    if accept is not None or parents is not None:
        options = accepting(options, [accept] if isinstance(accept, str) else accept or ())
    language = language_of(text, lang)
    scorer = model_or_built_in(model).scorer() if options.needs_model else None
    repaired = repair(text, scorer, options, language)
    check_readable(text, language, repaired.threads, section)
    return repaired
