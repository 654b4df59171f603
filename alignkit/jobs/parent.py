"""A child process's end of the pipe from its parent."""

import os
import pickle
import threading
from collections.abc import Callable
from typing import Any


def take_orders(at_close: Callable[[], object]) -> Any:
    """Unpickle what the parent wrote to stdin, and call `at_close` once that pipe closes.

    The pipe leaves stdin first. On Windows, loading SciPy's libraries waits for any read of stdin
    to end (numpy issue 24290).
    """
    pipe = os.dup(0)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    with os.fdopen(pipe, "rb", closefd=False) as file:
        orders = pickle.load(file)

    def watch() -> None:
        os.read(pipe, 1)
        at_close()

    threading.Thread(target=watch, daemon=True).start()
    return orders
