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
    """`call` must pickle, keep its results in files, and be safe to repeat after a kill.

    Attributes:
        gpus: how many it uses, if the machine has any.
    """

    label: str
    call: Callable[[], object]
    log: Path
    gpus: int = 0


class Flag(Protocol):
    """A thread's event or a cluster's."""

    def is_set(self) -> bool: ...


def run_in_process(
    call: bytes,
    log: Path,
    directory: Path,
    defaults: Mapping[str, str],
    stop: Flag,
    overrides: Mapping[str, str | None],
) -> int:
    """Run a pickled call and return its exit code.

    This process's environment variables win over `defaults`, and lose to `overrides`, in which
    None unsets one.
    """
    if stop.is_set():
        return 1
    inherited = {k: v for k, v in os.environ.items() if not RANK_VARIABLES.fullmatch(k)}
    env = {k: v for k, v in {**defaults, **inherited, **overrides}.items() if v is not None}
    with (
        suppress(BrokenPipeError),  # it died at once, and its log says why
        log.open("ab") as output,
        subprocess.Popen(
            [sys.executable, "-m", "alignkit.jobs.child", str(log.with_suffix(".lock"))],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=directory,
            env=env,
        ) as child,
    ):
        assert child.stdin is not None
        child.stdin.write(call)
        child.stdin.flush()
        while child.poll() is None and not stop.is_set():
            with suppress(subprocess.TimeoutExpired):
                child.wait(POLL_SECONDS)
    return child.returncode  # leaving the block closed the pipe, which stops a child, and waited
