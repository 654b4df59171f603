"""SIGTERM and Ctrl-C."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from alignkit.core.errors import Stopped

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def listen(react: Callable[[int], None]) -> None:
    """Call `react` with a stop signal's number. Only the main thread may set handlers."""
    if threading.current_thread() is threading.main_thread():
        for number in STOP_SIGNALS:
            signal.signal(number, lambda received, _frame: react(received))


@contextmanager
def listening(react: Callable[[int], None]) -> Iterator[None]:
    before = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    listen(react)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in before.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)


@contextmanager
def stoppable() -> Iterator[None]:
    """End the block at once on a stop signal, with `Stopped`."""
    received = []

    def interrupt(number: int) -> None:
        received.append(number)
        raise KeyboardInterrupt  # which passes through every `except Exception`

    try:
        with listening(interrupt):
            yield
    except BaseException:  # compiled code may have wrapped the interrupt in an error of its own
        if received:
            raise Stopped("Stopped. Add --resume to go on.", received[0]) from None
        raise
