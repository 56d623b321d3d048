"""The ways that `fix-indent` goes through its pages: all at once, or one by one with an editor."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from threadrec.batch.repair_job import RepairJob
from threadrec.batch.results import PageResult, Summary
from threadrec.batch.run import Run
from threadrec.cli import reporting
from threadrec.cli.fix_indent.interactive import Stopped, decide_for_job
from threadrec.cli.fix_indent.output import Output
from threadrec.errors import SectionNotFound, ThreadrecError
from threadrec.indent.findings import Options
from threadrec.sources.formats import InputKind, ReadOptions
from threadrec.sources.inputs import Source, open_page
from threadrec.sources.pages import Skipped


def repair_all(run: Run, output: Output, options: Options) -> Summary:
    summary = Summary()
    for result in reporting.results(run):
        summary.add(_put(result, output))
        reporting.note_plain_ids(result.findings, options)
    output.close()
    return summary


def ask_and_repair(
    sources: Sequence[Source], reading: ReadOptions, job: RepairJob, output: Output, decisions: Path | None
) -> Summary:
    """Ask about each page and repair it. After a quit or Ctrl-C the answers so far still apply."""
    if any(source.stream or source.kind is InputKind.DUMP for source in sources):
        raise click.UsageError("--interactive takes files or URLs; it reads your answers from standard input")
    if not (output.applies or output.reports):
        raise click.UsageError("--interactive on several pages needs --in-place, --out-dir or --diff")
    summary, stopped = Summary(), None
    for source in sources:
        try:
            page = open_page(source, reading)
            chosen = decide_for_job(page, job, job.options, decisions)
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


def _put(result: PageResult, output: Output) -> PageResult:
    """Write a result. A page that cannot be written counts as failed, and does not stop the others."""
    try:
        output.put(result)
    except ThreadrecError as error:
        return PageResult(skipped=Skipped(str(error)))
    return result
