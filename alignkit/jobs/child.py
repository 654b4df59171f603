"""A job's process: `python -m alignkit.jobs.child LOCK`, with the pickled call on stdin."""

import logging
import os
import pickle
import signal
import sys
import threading

from filelock import FileLock

from alignkit.core.errors import AlignkitError


def main() -> None:
    call = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    log = logging.getLogger("alignkit")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        with FileLock(sys.argv[1]):  # a lost worker's attempt may still be saving its checkpoint
            call()
    except AlignkitError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)


def _stop_with_parent() -> None:
    """The pipe closes when the parent wants the job stopped, and also when the parent is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main()
