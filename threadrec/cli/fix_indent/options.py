"""The options of `fix-indent --save`."""

import functools
from collections.abc import Callable
from typing import Any

import click

from threadrec.sources.wiki.bot_policy import DEFAULT_THROTTLE, Saving

_OPTIONS = (
    click.option("--save", is_flag=True, help="Show the diff, ask, and save the page to its wiki."),
    click.option(
        "--yes",
        is_flag=True,
        help="Save without asking, as a bot: markup rules only, unless --select names wrong-parent.",
    ),
    click.option("--summary", metavar="TEXT", help="Add this to the edit summary."),
    click.option(
        "--throttle",
        metavar="SECONDS",
        type=click.FloatRange(0, 86_400),
        help=f"The least time between saves.  [default: {DEFAULT_THROTTLE:g}]",
    ),
    click.option("--include-archives", is_flag=True, help="With --yes, save archives too."),
    click.option("--include-user-talk", is_flag=True, help="With --yes, save user talk pages too."),
)


def saving_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of saving to a command, which gets them as one argument, `saving`."""

    @functools.wraps(command)
    def with_saving(*args: Any, save: bool, **arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in Saving.__dataclass_fields__}
        for name, value in given.items():
            if not save and value is not None and value is not False:
                raise click.UsageError(f"--{name.replace('_', '-')} needs --save")
        return command(*args, saving=Saving(**given) if save else None, **arguments)

    for option in reversed(_OPTIONS):
        with_saving = option(with_saving)
    return with_saving
