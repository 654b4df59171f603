"""The failures that reach a user as a message and an exit code."""

from collections.abc import Iterable
from difflib import get_close_matches


class AlignkitError(Exception):
    """A run cannot go on. The message names the cause and the fix."""

    exit_code = 1


class InputError(AlignkitError):
    """A file, recipe or argument is wrong."""

    exit_code = 2


class Stopped(AlignkitError):
    """A signal ended the run, which `--resume` can continue."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.exit_code = 128 + signal_number


def unknown(what: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among the valid ones, with the nearest of those."""
    choices = sorted(valid)
    nearest = get_close_matches(name, choices, n=1, cutoff=0.4)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    if len(choices) > 20:
        choices = [*get_close_matches(name, choices, n=8, cutoff=0), "..."]
    return InputError(f"Unknown {what} {name!r}.{hint} Valid: {', '.join(choices) or 'none'}.")
