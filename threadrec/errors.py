"""The one error that users can cause."""


class ThreadrecError(Exception):
    """Bad input or a failed step. The message is fit to show as it is."""


class SectionNotFound(ThreadrecError):
    """A page has no section of the name that was asked for."""
