"""A job, and the process of its own that keeps its failure and its memory from the others."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

POLL_SECONDS = 0.2
#: A worker that srun or torchrun started is one of its ranks, but the job that it runs is not.
RANK_VARIABLES = re.compile(r"(SLURM|TORCHELASTIC)_.*|(LOCAL_|NODE_|GROUP_)?(RANK|WORLD_SIZE)")


@dataclass(frozen=True)
class Job:
    """`call` must pickle, keep its results in files, and be safe to repeat after a kill."""

    label: str
    call: Callable[[], object]
    log: Path


class Flag(Protocol):
    """A thread's event or a cluster's."""

    def is_set(self) -> bool: ...


def run_in_process(
    call: bytes, log: Path, directory: Path, defaults: Mapping[str, str], stop: Flag
) -> int:
    """Run a pickled call and return its exit code. `defaults` are environment variables."""
    if stop.is_set():
        return 1
    inherited = {k: v for k, v in os.environ.items() if not RANK_VARIABLES.fullmatch(k)}
    with (
        suppress(BrokenPipeError),  # it died at once, and its log says why
        log.open("ab") as output,
        subprocess.Popen(
            [sys.executable, "-m", "alignkit.jobs.child", str(log.with_suffix(".lock"))],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=directory,
            env={**defaults, **inherited},
        ) as child,
    ):
        assert child.stdin is not None
        child.stdin.write(call)
        child.stdin.flush()
        while child.poll() is None and not stop.is_set():
            with suppress(subprocess.TimeoutExpired):
                child.wait(POLL_SECONDS)
    return child.returncode  # leaving the block closed the pipe, which stops a child, and waited
