"""Polars' threads do not survive a fork, so a child that needs them would wait for ever."""

import os
from functools import cache

from alignkit.core.errors import AlignkitError

_first_user = cache(os.getpid)


def refuse_fork() -> None:
    """Call before using Polars. Fails in a fork of a process that has called it."""
    if _first_user() != os.getpid():
        raise AlignkitError(
            "This process was forked from one that had used alignkit, and would hang. Start "
            'workers with multiprocessing.get_context("spawn").'
        )
