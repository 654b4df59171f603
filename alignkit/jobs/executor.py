"""The one way in which sweeps and merges run their jobs."""

import logging
import os
import pickle
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from alignkit.core.errors import AlignkitError, InputError
from alignkit.jobs.gpus import GpuPool
from alignkit.jobs.job import Job, run_in_process

THREAD_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "POLARS_MAX_THREADS")
Outcomes = Generator[tuple[Job, int], None, None]

log = logging.getLogger("alignkit")


@dataclass(frozen=True)
class Executor:
    """Runs `jobs` at once on this machine or, given a scheduler's address, on that `cluster`.

    With `isolated` off, jobs that run one at a time share this process and its loaded libraries.
    """

    jobs: int = 1
    cluster: str | None = None
    isolated: bool = True

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise InputError(f"--jobs must be at least 1, not {self.jobs}.")
        if self.cluster is not None and self.jobs > 1:
            raise InputError("--jobs is for this machine. A cluster runs a job on each thread.")

    def run(self, jobs: Sequence[Job]) -> AlignkitError | None:
        """Run all jobs, also after one has failed. Returns the error for those that did."""
        if not jobs:
            return None
        if self.cluster is not None:
            from alignkit.jobs.cluster import on_cluster

            outcomes = on_cluster(jobs, self.cluster)
        else:
            outcomes = _here(jobs, self.jobs) if self.isolated or self.jobs > 1 else _inline(jobs)
        failures = []
        with closing(outcomes):  # which stops the running jobs if this is interrupted
            for done, (job, code) in enumerate(outcomes, start=1):
                log.info("[%d/%d] %s: %s", done, len(jobs), job.label, "FAILED" if code else "done")
                if code:
                    failures.append((job, code))
        return _error(failures, len(jobs)) if failures else None


def _inline(jobs: Sequence[Job]) -> Outcomes:
    for job in jobs:
        try:
            job.call()
        except InputError as error:
            raise InputError(f"{job.label}: {error}") from error
        yield job, 0


def _here(jobs: Sequence[Job], at_once: int) -> Outcomes:
    at_once, stop = min(at_once, len(jobs)), threading.Event()
    threads = str(max(1, _cores() // at_once))
    shares = dict.fromkeys(THREAD_VARIABLES, threads) if at_once > 1 else {}
    gpus = GpuPool(wanted=at_once > 1 and any(job.gpus for job in jobs))

    def attempt(job: Job) -> tuple[Job, int]:
        call = pickle.dumps(job.call)
        with gpus.lent(job.gpus) as variables:
            return job, run_in_process(call, job.log, Path.cwd(), shares, stop, variables)

    with ThreadPoolExecutor(at_once) as pool:
        try:
            for future in as_completed([pool.submit(attempt, job) for job in jobs]):
                yield future.result()
        finally:
            stop.set()


def _cores() -> int:
    """Those that this process may use, which under SLURM are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _error(failures: list[tuple[Job, int]], total: int) -> AlignkitError:
    lines = [f"{len(failures)} of {total} runs failed."]
    for job, code in failures:
        last = job.log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        details = "" if code == InputError.exit_code else f" (exit {code}, see {job.log})"
        lines.append(f"{job.label}{details}: {last}")
    bad_input = all(code == InputError.exit_code for _, code in failures)
    return (InputError if bad_input else AlignkitError)("\n".join(lines))
