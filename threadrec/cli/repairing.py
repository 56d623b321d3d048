"""The ways that `fix-indent` goes through its pages: all at once, or one by one with an editor."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import click

from threadrec.batch.inputs import Reading, Source
from threadrec.batch.jobs import RepairJob, within_anchor
from threadrec.batch.results import Result, Summary
from threadrec.batch.run import Run
from threadrec.cli import reporting, save
from threadrec.cli.repair_output import Output
from threadrec.errors import SectionNotFound, ThreadrecError
from threadrec.indent.findings import Options, Repair
from threadrec.sources.pages import Kind, Page, Skipped, open_page


def repair_all(run: Run, output: Output) -> Summary:
    summary = Summary()
    for result in reporting.results(run):
        summary.add(_put(result, output))
    output.close()
    return summary


def ask_and_repair(
    sources: Sequence[Source], reading: Reading, job: RepairJob, output: Output, decisions: Path | None
) -> Summary:
    """After a quit or Ctrl-C the page is still written, with the answers so far."""
    from threadrec.cli.interactive import Stopped

    if any(source.stream or source.kind is Kind.DUMP for source in sources):
        raise click.UsageError("--interactive takes files or URLs; it reads your answers from standard input")
    if not (output.applies or output.reports):
        raise click.UsageError("--interactive on several pages needs --in-place, --out-dir or --diff")
    decide, summary, stopped = _decider(job, decisions), Summary(), None
    for source in sources:
        try:
            if source.problem:
                raise ThreadrecError(source.problem)
            page = open_page(source.name, lang=reading.lang, wiki=reading.wiki)
            chosen = decide(page, job.options)
        except Stopped as stop:
            chosen, stopped = stop.options, stop
        except SectionNotFound:
            chosen = job.options
        except ThreadrecError as error:
            summary.skip(Skipped(str(error)))
            continue
        summary.add(_put(replace(job, options=chosen).repair(page), output))
        if stopped:
            break
    output.close()
    if stopped and stopped.interrupted:
        raise KeyboardInterrupt
    return summary


def repair_and_save(
    targets: Sequence[str],
    saving: save.Saving,
    reading: Reading,
    job: RepairJob,
    *,
    select: frozenset[str] | None,
    interactive: bool,
    decisions: Path | None,
) -> int:
    """Gives the exit code."""

    def show(page: Page, repair: Repair) -> None:
        result, summary = replace(job, with_text=True).result(page, repair), Summary()
        Output(diff=True).put(result)
        summary.add(result)
        if not (interactive or (saving.yes and select is None)):
            reporting.note_unapplied_parents(summary, job.options)

    return save.save_pages(
        targets,
        saving,
        wiki=reading.wiki,
        lang=reading.lang,
        options=job.options,
        select=select,
        mend=job.mend,
        show=show,
        decide=_decider(job, decisions) if interactive else None,
    )


def _decider(job: RepairJob, decisions: Path | None) -> Callable[[Page, Options], Options]:
    from threadrec.cli.interactive import decide

    scorer = job.scoring.load() if job.scoring else None

    def ask(page: Page, options: Options) -> Options:
        with page.named_errors():
            return decide(page, scorer, within_anchor(options, page), decisions=decisions)

    return ask


def _put(result: Result, output: Output) -> Result:
    """A page that cannot be written counts as failed, and does not stop the others."""
    try:
        output.put(result)
    except ThreadrecError as error:
        return Result(skipped=Skipped(str(error)))
    return result
