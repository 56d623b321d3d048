"""The one error that users can cause, and the one way to name the file in it."""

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
    except BrokenPipeError:
        raise
    except kinds as error:
        if isinstance(error, OSError):
            raise ThreadrecError(f"{name}: {error.strerror or error}") from None
        error.args = (with_name(name, str(error)),)
        raise


def with_name(name: object, message: str) -> str:
    return message if message.startswith(f"{name}:") else f"{name}: {message}"
