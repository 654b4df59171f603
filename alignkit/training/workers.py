"""The other ranks on one machine.

Lightning's own launcher runs the whole program again, which a notebook, a sweep or a test cannot
bear. These workers get the problem from rank 0 through a pipe, train, and end.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import cloudpickle

from alignkit.core.errors import AlignkitError, Stopped
from alignkit.core.signals import STOP_SIGNALS, listen
from alignkit.jobs.parent import take_orders

READY = b"ready\n"
GRACE = 5  # seconds in which a rank is expected to notice another's end


class LostRank(AlignkitError):
    """The connection to another rank broke."""


class Worker:
    def __init__(self, rank: int, threads: int) -> None:
        self.rank = rank
        env = {
            "LOCAL_RANK": str(rank),
            "OMP_NUM_THREADS": str(threads),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | env,
        )
        assert self.process.stdin and self.process.stdout
        self.orders, self.replies = self.process.stdin, self.process.stdout

    def start(self, job: bytes) -> None:
        with suppress(BrokenPipeError):
            self.orders.write(job)
            self.orders.flush()
        if (reply := self.replies.readline()) != READY:
            raise self.failure(reply) or AlignkitError(f"Rank {self.rank} did not start.")

    def failure(self, said: bytes = b"") -> AlignkitError | None:
        """Why the worker ended, if it did so before its time."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(GRACE)
        if not (code := self.process.returncode):
            return None
        if -code in STOP_SIGNALS:
            return Stopped("Stopped before training began. Add --resume to go on.", -code)
        cause = (said + self.replies.read()).decode(errors="replace").strip()
        ending = f"signal {-code}" if code < 0 else f"exit code {code}"
        return AlignkitError(cause or f"Rank {self.rank} died ({ending}). Add --resume to go on.")

    def wait(self) -> None:
        """Give a worker that has left the group the time to end by itself."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(GRACE)

    def close(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError):
            self.orders.close()
        self.replies.close()
        self.process.wait()


@contextmanager
def workers(count: int, threads: int, job: Callable[..., object]) -> Iterator[None]:
    """Run `job(rank, ready, signals)` in `count` processes, which never outlive the block."""
    crew = [Worker(rank, threads) for rank in range(1, count + 1)]
    over = threading.Event()
    try:
        message = cloudpickle.dumps(job)  # a class from a notebook has no module to import
        for worker in crew:
            worker.start(message)
        del message
        threading.Thread(target=_watch, args=(crew, over), daemon=True).start()
        yield
        for worker in crew:
            worker.wait()
    except Stopped:
        for worker in crew:
            worker.wait()
        raise
    except LostRank as error:
        over.set()
        raise next(filter(None, (worker.failure() for worker in crew)), error) from error.__cause__
    finally:
        over.set()
        for worker in crew:
            worker.close()


def _watch(crew: list[Worker], over: threading.Event) -> None:
    """End rank 0 if it goes on waiting for a dead rank, as NCCL and the rendezvous do."""
    while not over.wait(1):
        for worker in crew:
            if worker.process.poll() and not over.wait(6 * GRACE):
                print(f"Error: {worker.failure()}", file=sys.stderr, flush=True)
                os._exit(1)


def _serve() -> None:
    signals: list[int] = []
    listen(signals.append)
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    rank = int(os.environ["LOCAL_RANK"])
    try:
        job = take_orders(at_close=lambda: os._exit(1))
        with suppress(Stopped):
            job(rank, lambda: replies.write(READY), signals)
        sys.stdout.flush()
        os._exit(0)  # all ranks have left the group
    except LostRank:
        os._exit(0)  # the blame is another's
    except Exception as error:
        cause = error if isinstance(error, AlignkitError) else repr(error)
        with suppress(BrokenPipeError):
            replies.write(f"Rank {rank} failed: {cause}".encode()[:4096])
        os._exit(1)


if __name__ == "__main__":
    _serve()
