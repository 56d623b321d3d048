"""Text in; findings and repaired text out."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from threadrec.discussion import Thread
from threadrec.errors import ThreadrecError
from threadrec.indent.findings import PARENT_RULES, Finding, Options, Repair
from threadrec.indent.parents import LIKELY, Verdict, parent_findings, verdicts
from threadrec.indent.plan import Move, is_movable, plan
from threadrec.indent.render import Rendering, Setting
from threadrec.indent.selfcheck import check_words
from threadrec.indent.settle import Proposal, as_rendered, prepared, rendered, run_all, settle
from threadrec.scoring.scorer import Scorer, Scores
from threadrec.wikitext.language import Language, detect_language
from threadrec.wikitext.reader import newline_of, read_sections

_DEFAULTS = Options()


@dataclass(slots=True)
class _Job:
    """One thread on its way through the repair."""

    section: int
    thread: Thread
    setting: Setting
    start: Rendering
    result: Rendering | None = None
    scores: Scores | None = None
    verdicts: dict[int, Verdict] = field(default_factory=dict)


def repair(
    text: str, scorer: Scorer | None, options: Options = _DEFAULTS, language: Language | None = None
) -> Repair:
    """Without a scorer, only the markup rules apply."""
    language = language or detect_language(text)
    sections = read_sections(text, language, options.section)
    jobs = []
    for index, section in enumerate(sections):
        if section.thread:
            setting = Setting(options, language, ends_page=index == len(sections) - 1)
            start = prepared(Rendering(section.lines, section.bounds), setting)
            jobs.append(_Job(index, as_rendered(section.thread, start.turns), setting, start))
    if scorer and options.rules.intersection(PARENT_RULES):
        _infer([job for job in jobs if len(job.thread.turns) > 1], scorer, options, language)
    if options.accept is not None or options.parents:
        _follow_editor(jobs, options)
    lines = [section.lines for section in sections]
    findings: list[Finding] = []
    for job in jobs:
        result = job.result or rendered(job.start, {}, job.setting)
        lines[job.section] = result.lines
        findings += sorted(_findings(job, result), key=lambda finding: finding.line)
    repaired = text
    if any(new is not section.lines for new, section in zip(lines, sections, strict=True)):
        body = "\n".join([line.markers + line.rest for section in lines for line in section])
        original = text.removeprefix("\ufeff")
        check_words(original.replace(newline_of(text), "\n"), body, language.outdent_template)
        repaired = text[: len(text) - len(original)] + body.replace("\n", newline_of(text))
    threads = tuple(section.thread for section in sections if section.thread)
    return Repair(text=repaired, findings=tuple(findings), threads=threads)


def _infer(jobs: list[_Job], scorer: Scorer, options: Options, language: Language) -> None:
    threshold = confident = scorer.threshold if options.min_confidence is None else options.min_confidence
    # The model's accuracy is measured only in English.
    if "wrong-parent" not in options.rules or (options.min_confidence is None and language.code != "en"):
        threshold = math.inf
    outcomes = run_all([settle(job.thread, job.start, threshold, job.setting) for job in jobs], scorer)
    for job, outcome in zip(jobs, outcomes, strict=True):
        job.result, job.scores = outcome.rendering, outcome.scores
        job.verdicts = verdicts(outcome, max(confident, LIKELY), job.setting)


def _follow_editor(jobs: list[_Job], options: Options) -> None:
    """Make the accepted moves and no others."""
    accepted = options.accept or frozenset()
    proposed = {job.thread.turns[turn].id for job in jobs for turn in job.verdicts}
    known = {turn.id for job in jobs if job.scores for turn in job.thread.turns}
    if unknown := sorted((accepted - proposed - set(options.parents)) | (set(options.parents) - known)):
        raise ThreadrecError(
            f"no new parent is proposed for turn {unknown[0]!r}; the page may have changed since"
        )
    for job in jobs:
        chosen = _chosen(job, options.parents)
        job.verdicts = {
            turn: each
            for turn, each in job.verdicts.items()
            if job.thread.turns[turn].id not in options.parents
        }
        job.verdicts |= chosen
        wanted = {
            turn: [verdict.proposal.move]
            for turn, verdict in job.verdicts.items()
            if (turn in chosen or job.thread.turns[turn].id in accepted)
            and is_movable(job.thread.turns[turn], options.include_closed)
            and "wrong-parent" in options.rules
        }
        moves = plan(job.thread, wanted)
        job.result = rendered(job.start, {turn: move.parent for turn, move in moves.items()}, job.setting)
        for turn, verdict in job.verdicts.items():
            if turn in moves:
                obstacle = job.result.refused.get(turn)
                job.verdicts[turn] = Verdict(verdict.proposal, fixed=not obstacle, obstacle=obstacle)
            elif turn in wanted or turn in chosen:
                obstacle = "no indentation can show that while the other turns keep their parents"
                job.verdicts[turn] = verdict._replace(fixed=False, obstacle=obstacle)
            else:
                job.verdicts[turn] = verdict._replace(fixed=False)


def _chosen(job: _Job, parents: Mapping[str, str | None]) -> dict[int, Verdict]:
    indexes = {turn.id: index for index, turn in enumerate(job.thread.turns)}
    chosen = {}
    for turn_id, turn in indexes.items():
        if turn_id not in parents or job.scores is None:
            continue
        parent_id = parents[turn_id]
        parent = None if parent_id is None else indexes.get(parent_id, turn)
        if parent is not None and parent >= turn:
            raise ThreadrecError(
                f"turn {turn_id!r} cannot answer {parent_id!r}, which is not above it in its thread"
            )
        if parent != job.thread.turns[turn].written_parent:
            chosen[turn] = Verdict(Proposal(Move(parent, job.scores.probability(turn, parent)), job.scores))
    return chosen


def _findings(job: _Job, result: Rendering) -> Iterator[Finding]:
    thread, rules = job.thread, job.setting.options.rules
    for rule, turn, line, message, fixed in dict.fromkeys(result.faults):
        yield Finding(
            rule=rule, line=line, message=message, fixed=fixed, thread=thread.id, turn=thread.turns[turn].id
        )
    reported = {
        turn: verdict
        for turn, verdict in job.verdicts.items()
        if verdict.rule in rules and verdict.proposal.move.parent != thread.turns[turn].written_parent
    }
    yield from parent_findings(thread, reported)
