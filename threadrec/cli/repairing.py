"""The ways that `fix-indent` goes through its pages: all at once, or one by one with an editor."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from threadrec.batch.inputs import Reading, Source
from threadrec.batch.jobs import RepairJob
from threadrec.batch.results import Result, Summary
from threadrec.batch.run import Run
from threadrec.cli import reporting
from threadrec.cli.repair_output import Output
from threadrec.errors import SectionNotFound, ThreadrecError
from threadrec.sources.pages import Kind, Skipped, open_page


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
    from threadrec.cli.interactive import Stopped, decide

    if any(source.stream or source.kind is Kind.DUMP for source in sources):
        raise click.UsageError("--interactive takes files or URLs; it reads your answers from standard input")
    if not (output.applies or output.reports):
        raise click.UsageError("--interactive on several pages needs --in-place, --out-dir or --diff")
    assert job.scoring
    scorer, summary, stopped = job.scoring.load(), Summary(), None
    for source in sources:
        try:
            if source.problem:
                raise ThreadrecError(source.problem)
            page = open_page(source.name, lang=reading.lang, wiki=reading.wiki)
            with page.named_errors():
                chosen = decide(page, scorer, job.options_for(page), decisions=decisions)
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


def _put(result: Result, output: Output) -> Result:
    """A page that cannot be written counts as failed, and does not stop the others."""
    try:
        output.put(result)
    except ThreadrecError as error:
        return Result(skipped=Skipped(str(error)))
    return result
