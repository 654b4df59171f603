"""Runs trials as `alignkit train` processes, so that one's failure or memory is not another's."""

import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import yaml

from alignkit.core.errors import AlignkitError, InputError, Stopped
from alignkit.core.signals import listening
from alignkit.sweeps.grid import Trial

THREAD_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "POLARS_MAX_THREADS")

log = logging.getLogger("alignkit")


def finished(folder: Path) -> bool:
    return (folder / "run.json").is_file()


def _stop(signal_number: int) -> None:
    raise Stopped("The sweep was stopped. The same command continues it.", signal_number)


@listening(_stop)
def run_all(trials: dict[Path, Trial], logs: Path, jobs: int) -> AlignkitError | None:
    """Finish the run in each folder, `jobs` at a time. Returns the error for any that failed."""
    waiting = [folder for folder in trials if not finished(folder)]
    total, jobs = len(waiting), min(jobs, len(waiting))
    log.info("%d runs, of which %d are finished already.", len(trials), len(trials) - total)
    running: dict[Path, subprocess.Popen[bytes]] = {}
    failures: dict[Path, int] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                folder = waiting.pop(0)
                running[folder] = _start(trials[folder], folder, logs, jobs)
            time.sleep(0.05)
            for folder in [folder for folder, job in running.items() if job.poll() is not None]:
                if code := running.pop(folder).returncode:
                    failures[folder] = code
                done, verdict = total - len(waiting) - len(running), "FAILED" if code else "done"
                log.info("[%d/%d] %s: %s", done, total, trials[folder].label, verdict)
    finally:
        for job in running.values():
            job.terminate()  # each saves a checkpoint
        for job in running.values():
            job.wait()
    if not failures:
        return None
    lines = [f"{len(failures)} of {len(trials)} runs failed. The same command tries them again."]
    for folder, code in failures.items():
        path = logs / f"{folder.name}.log"
        last = path.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        lines.append(f"{trials[folder].label} (exit {code}, see {path}): {last}")
    kind = InputError if set(failures.values()) == {InputError.exit_code} else AlignkitError
    return kind("\n".join(lines))


def _start(trial: Trial, folder: Path, logs: Path, jobs: int) -> subprocess.Popen[bytes]:
    recipe = logs / f"{folder.name}.yaml"
    recipe.write_text(yaml.safe_dump(trial.recipe, sort_keys=False), "utf-8")
    command = [sys.executable, "-m", "alignkit", "train", str(recipe)]
    command += ["--out", str(folder), "--resume"]
    threads = str(max(1, (os.cpu_count() or 1) // jobs))
    shares = dict.fromkeys(THREAD_VARIABLES, threads) if jobs > 1 else {}
    with recipe.with_suffix(".log").open("wb") as output:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=shares | os.environ
        )
