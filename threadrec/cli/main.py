"""The `threadrec` command. Subcommands load on demand, so that start-up stays quick."""

import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from threadrec.cli import terminal
from threadrec.errors import ThreadrecError

COMMANDS = ("fix-indent", "review", "export", "evaluate", "train", "study")
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


class Commands(click.Group):
    """Finds each command as `command` in the module of its name, and turns errors into exit codes."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(
            f"threadrec.cli.{cmd_name.replace('-', '_')}"
        ).command
        return command

    def invoke(self, ctx: click.Context) -> None:
        try:
            try:
                with _orderly_termination():
                    super().invoke(ctx)
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except BrokenPipeError:
            _discard_output()
            ctx.exit(EXIT_CLOSED_PIPE)
        except (KeyboardInterrupt, click.Abort):
            terminal.note("\ninterrupted")
            ctx.exit(EXIT_INTERRUPTED)
        except ThreadrecError as error:
            terminal.error(str(error))
            ctx.exit(EXIT_ERROR)
        except OSError as error:
            terminal.error(f"{error.filename or 'the output'}: {error.strerror or error}")
            _discard_output()
            ctx.exit(EXIT_ERROR)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:  # Python would exit 1, which `--check` uses for "something to fix".
            import traceback

            terminal.error(f"a bug in threadrec; please report it\n{traceback.format_exc()}")
            ctx.exit(EXIT_ERROR)


@contextmanager
def _orderly_termination() -> Iterator[None]:
    """Unwind on SIGTERM, as on Ctrl-C, so that no draft of a file is left behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _discard_output() -> None:
    """Python flushes again at exit, and would complain about the same pipe or disk."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="threadrec", message="threadrec %(version)s")
def main() -> None:
    """Work out who answers whom on a talk page, and repair its indentation.

    \b
    Examples:
      threadrec fix-indent --diff Talk_page.wiki
      threadrec export --format jsonl Talk_page.wiki
      threadrec fix-indent --help

    \b
    Shell completion (for zsh or fish, change the word bash):
      eval "$(_THREADREC_COMPLETE=bash_source threadrec)"
    """
    _mend_streams()


def _mend_streams() -> None:
    """Neither a closed stream nor a name that the terminal's encoding lacks may stop a run."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
