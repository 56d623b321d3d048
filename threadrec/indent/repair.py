"""Text in; findings and repaired text out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from threadrec.discussion import Thread
from threadrec.errors import ThreadrecError
from threadrec.indent.editor import follow_editor
from threadrec.indent.findings import PARENT_RULES, Finding, Options, Repair
from threadrec.indent.parents import LIKELY, Verdict, parent_findings, verdicts
from threadrec.indent.render import Rendering, Setting
from threadrec.indent.selfcheck import check_words
from threadrec.indent.settle import as_rendered, prepared, rendered, run_all, settle
from threadrec.scoring.scorer import Scorer
from threadrec.wikitext.language import Language, detect_language
from threadrec.wikitext.reader import Section, newline_of, read_sections

_DEFAULTS = Options()
_BATCH_TURNS = 2_000  # bounds the scores held at once


class _Job(NamedTuple):
    section: int
    thread: Thread
    start: Rendering
    setting: Setting


def repair(
    text: str, scorer: Scorer | None, options: Options = _DEFAULTS, language: Language | None = None
) -> Repair:
    """Without a scorer, only the markup rules apply."""
    language = language or detect_language(text)
    sections = read_sections(text, language, options.section)
    threads = tuple(section.thread for section in sections if section.thread)
    lines = [section.lines for section in sections]
    findings: list[Finding] = []
    proposed: set[str] = set()
    for batch in _batches(sections, options, language):
        inferred = _infer(batch, scorer, options, language)
        for job in batch:
            result, found = inferred.get(job.section) or (rendered(job.start, {}, job.setting), {})
            if options.accept is not None or options.parents:
                proposed.update(job.thread.turns[turn].id for turn in found)
                result, found = follow_editor(job.thread, job.start, found, job.setting)
            lines[job.section] = result.lines
            findings += sorted(_findings(job, result, found), key=lambda finding: finding.line)
    _check_ids(options, threads, proposed)
    if any(new is not section.lines for new, section in zip(lines, sections, strict=True)):
        body = "\n".join([line.markers + line.rest for section in lines for line in section])
        original, newline = text.removeprefix("\ufeff"), newline_of(text)
        check_words(original.replace(newline, "\n"), body, language.outdent_template)
        text = text[: len(text) - len(original)] + body.replace("\n", newline)
    return Repair(text=text, findings=tuple(findings), threads=threads)


def _batches(sections: Sequence[Section], options: Options, language: Language) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    turns = 0
    for index, section in enumerate(sections):
        if section.thread:
            setting = Setting(options, language, ends_page=index == len(sections) - 1)
            start = prepared(Rendering(section.lines, section.bounds), setting)
            batch.append(_Job(index, as_rendered(section.thread, start.turns), start, setting))
            turns += len(start.turns)
        if turns >= _BATCH_TURNS:
            yield batch
            batch, turns = [], 0
    yield batch


def _infer(
    batch: Sequence[_Job], scorer: Scorer | None, options: Options, language: Language
) -> dict[int, tuple[Rendering, dict[int, Verdict]]]:
    if scorer is None or not options.rules.intersection(PARENT_RULES):
        return {}
    threshold = confident = scorer.threshold if options.min_confidence is None else options.min_confidence
    # The model's accuracy is measured only in English.
    if "wrong-parent" not in options.rules or (options.min_confidence is None and language.code != "en"):
        threshold = math.inf
    jobs = [job for job in batch if len(job.thread.turns) > 1]
    outcomes = run_all([settle(job.thread, job.start, threshold, job.setting) for job in jobs], scorer)
    return {
        job.section: (outcome.rendering, verdicts(outcome, max(confident, LIKELY), job.setting))
        for job, outcome in zip(jobs, outcomes, strict=True)
    }


def _check_ids(options: Options, threads: Sequence[Thread], proposed: set[str]) -> None:
    if unknown := options.parents.keys() - (turn.id for thread in threads for turn in thread.turns):
        raise ThreadrecError(f"no turn has the id {min(unknown)!r}; the page may have changed since")
    if unknown := set(options.accept or ()) - proposed - options.parents.keys():
        raise ThreadrecError(
            f"no new parent is proposed for turn {min(unknown)!r}; the page may have changed since"
        )


def _findings(job: _Job, result: Rendering, found: Mapping[int, Verdict]) -> Iterator[Finding]:
    thread, rules = job.thread, job.setting.options.rules
    for rule, turn, line, message, fixed in dict.fromkeys(result.faults):
        yield Finding(
            rule=rule, line=line, message=message, fixed=fixed, thread=thread.id, turn=thread.turns[turn].id
        )
    reported = {
        turn: verdict
        for turn, verdict in found.items()
        if verdict.rule in rules and verdict.proposal.move.parent != thread.turns[turn].written_parent
    }
    yield from parent_findings(thread, reported)
