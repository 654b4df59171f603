"""A job's process: `python -m alignkit.jobs.child LOCK`, with the pickled call on stdin."""

import logging
import os
import signal
import sys

from filelock import FileLock

from alignkit.core.errors import AlignkitError
from alignkit.jobs.parent import take_orders


def main() -> None:
    # The pipe closes when the parent wants the job stopped, and also when the parent is killed.
    call = take_orders(at_close=lambda: os.kill(os.getpid(), signal.SIGTERM))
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


if __name__ == "__main__":
    main()
