"""Says what a long run is doing. Code reports its phases to the logger `alignkit.progress`."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERVAL = 3.0  # seconds, so that a short run says nothing


class _Latest(logging.Handler):
    message = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.message = record.getMessage()


@contextmanager
def showing_progress(interval: float = INTERVAL) -> Iterator[None]:
    """Every `interval`, print the current phase if it is new."""
    log, latest, done = logging.getLogger("alignkit.progress"), _Latest(), threading.Event()

    def show() -> None:
        shown = ""
        while not done.wait(interval):
            if latest.message != shown:
                print(shown := latest.message, file=sys.stderr, flush=True)

    log.addHandler(latest)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    threading.Thread(target=show, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        log.removeHandler(latest)
