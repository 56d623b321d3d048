"""The one error that users can cause, and the one way to name the file in it."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class ThreadrecError(Exception):
    """Bad input or a failed step. The message is fit to show as it is."""


class SectionNotFound(ThreadrecError):
    """A page has no section of the name that was asked for."""


@contextmanager
def named(name: object, *kinds: type[Exception]) -> Iterator[None]:
    """Put a file's or page's name, once, before our errors and the system's, or only before `kinds`."""
    kinds = kinds or (ThreadrecError, OSError)
    try:
        yield
    except kinds as error:
        if is_closed_pipe(error):
            raise
        if isinstance(error, OSError):
            raise ThreadrecError(f"{name}: {error.strerror or error}") from None
        error.args = (with_name(name, str(error)),)
        raise


def is_closed_pipe(error: Exception, platform: str = sys.platform) -> bool:
    """Whether the reader of our output has gone. Windows reports that as an invalid argument."""
    invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (platform == "win32" and invalid)


def with_name(name: object, message: str) -> str:
    return message if message.startswith(f"{name}:") else f"{name}: {message}"
