import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
import psutil
import pytest

import alignkit
from alignkit.jobs.executor import Executor
from alignkit.jobs.gpus import GpuPool
from alignkit.jobs.job import Job
from alignkit.jobs.parts import connected
from benchmarks import people
from tests.merge.conftest import write_views

WAITING = """
import os, pathlib, time
pathlib.Path(f"started-{os.getppid()}-{os.getpid()}").touch()
while not pathlib.Path("go").exists():
    time.sleep(0.02)
pathlib.Path(name).write_text(str(os.getppid()))
"""


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def job(name, code):
    return Job(name, partial(exec, code, {"name": name}), Path(f"{name}.log"))


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def attempts():
    """The process that runs each started job, and the job's own."""
    return [tuple(map(int, path.name.split("-")[1:])) for path in Path().glob("started-*")]


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def cluster(tmp_path):
    """The file of a real scheduler on loopback, and its two workers by process id."""
    pytest.importorskip("distributed")
    shared = ["--scheduler-file", str(tmp_path / "scheduler.json"), "--host", "127.0.0.1"]
    shared += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", *shared, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
    with ExitStack() as stack:
        started = []
        for words in ["scheduler", *shared, "--port", "0"], worker, worker:
            command = [sys.executable, "-m", "dask", *words]
            started.append(stack.enter_context(subprocess.Popen(command, cwd=tmp_path.parent)))
            stack.callback(started[-1].kill)
        until((tmp_path / "scheduler.json").exists)
        yield str(tmp_path / "scheduler.json"), {process.pid: process for process in started[1:]}


def test_a_failure_is_named_and_costs_no_other_job():
    jobs = [job("bad", "raise ValueError('no good')"), job("good", "open(name, 'w').close()")]
    error = Executor(jobs=2).run(jobs)
    assert "bad (exit 1, see bad.log): ValueError: no good" in str(error)
    assert (error.exit_code, Path("good").exists()) == (1, True)


def test_a_job_is_no_rank_of_the_launcher_that_started_its_worker(monkeypatch):
    monkeypatch.setenv("SLURM_PROCID", "3")
    monkeypatch.setenv("RANKING", "kept")
    assert Executor().run([job("x", "import os; print(*os.environ, sep='\\n')")]) is None
    assert {"SLURM_PROCID", "RANKING"} & set(Path("x.log").read_text().split()) == {"RANKING"}


def test_bad_input_in_a_job_stays_bad_input():
    error = Executor().run([job("bad", "import alignkit; raise alignkit.InputError('mend it')")])
    assert (error.exit_code, str(error).splitlines()[1]) == (2, "bad: mend it")


@pytest.mark.slow
def test_a_killed_workers_job_ends_there_and_is_done_by_the_other(cluster):
    address, workers = cluster
    jobs = [job(name, WAITING) for name in "xyz"]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(Executor(cluster=address).run, jobs)
        try:
            until(lambda: len(attempts()) == 2)
            (killed, orphan), (survivor, _) = attempts()
            workers[killed].kill()
            until(lambda: has_ended(orphan))
        finally:
            Path("go").touch()
        assert running.result() is None
    assert [Path(name).read_text() for name in "xyz"] == [str(survivor)] * 3


@pytest.mark.slow
def test_a_merge_and_a_sweep_give_on_a_cluster_what_they_give_here(cluster, tmp_path):
    address, workers = cluster
    merge = partial(alignkit.merge, write_views(tmp_path), trusted="trusted.tsv")
    here = merge(out="here")
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(merge, out="there", cluster=address)
        until(lambda: running.done() or list(Path().glob("there/pairs/*/started.json")))
        busy = next(pid for pid in workers if psutil.Process(pid).children())
        workers[busy].kill()
        assert running.result().entities.equals(here.entities)

    table = alignkit.sweep("robust", out="sweep", cluster=address)
    assert table["matches.f1"][0] == alignkit.train("robust").metrics["matches"]["f1"]
    assert pl.read_csv("sweep/summary.tsv", separator="\t")["runs"].to_list() == [1]


@pytest.mark.slow
def test_large_tables_give_the_same_on_a_cluster_that_loses_a_worker(cluster):
    address, workers = cluster
    low = ["fields.in_memory=500"]
    align = partial(alignkit.align, *people.two_tables(2000), overrides=low)
    merge = partial(
        alignkit.merge, {"t": people.with_duplicates(2000)}, duplicates="t", overrides=low
    )
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(align, out="there", cluster=address)
        until(lambda: running.done() or len(list(Path().glob("there/.parts/**/*.bin"))) > 2)
        assert list(Path().glob("there/.parts/*.parquet"))
        next(iter(workers.values())).kill()
        assert running.result().candidates.equals(align(out="here").candidates)
    assert merge(out="far", cluster=address).entities.equals(merge(out="near").entities)


@pytest.mark.slow
def test_workers_with_other_code_or_other_files_are_refused(cluster, monkeypatch):
    from alignkit.jobs import cluster as jobs_cluster

    address, tables = cluster[0], people.two_tables(20)
    with connected(address) as found, pytest.raises(alignkit.InputError, match="cannot see"):
        found.require(Path("absent").absolute())
    older = jobs_cluster._software() | {"alignkit": "0.0.1"}
    with monkeypatch.context() as patched:
        patched.setattr(jobs_cluster, "_software", lambda: older)
        with pytest.raises(alignkit.InputError, match=r"this machine 0\.0\.1\. Install the same"):
            alignkit.align(*tables, out="run", cluster=address)
    assert not Path("run").exists()


def test_an_unreachable_scheduler_is_named_before_anything_is_read():
    dask = pytest.importorskip("dask")
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(
            alignkit.InputError, match=f"Cannot reach a Dask scheduler at {address}"
        ):
            alignkit.align("absent.csv", "absent.csv", out="run", cluster=address)


def test_a_missing_scheduler_file_and_jobs_on_a_cluster_are_refused():
    pytest.importorskip("distributed")
    with pytest.raises(alignkit.InputError, match="no scheduler file"):
        Executor(cluster="absent.json").run([job("x", "")])
    with pytest.raises(alignkit.InputError, match="--jobs is for this machine"):
        Executor(jobs=2, cluster="absent.json")
    assert not any(Path().iterdir())


def test_jobs_divide_only_the_cores_that_this_process_may_use(monkeypatch):
    shares = []
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(6), raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: 128)
    monkeypatch.setattr(
        "alignkit.jobs.executor.run_in_process", lambda *given: shares.append(given[3])
    )
    Executor(jobs=2).run([job("a", ""), job("b", "")])
    assert [share["OMP_NUM_THREADS"] for share in shares] == ["3", "3"]


def test_nothing_waits_on_a_jobs_stdin():
    code = "import os; assert os.path.samestat(os.fstat(0), os.stat(os.devnull))"
    assert Executor().run([job("x", code)]) is None


@pytest.mark.slow
def test_under_a_nanny_only_omp_num_threads_limits_a_job(monkeypatch):
    distributed = pytest.importorskip("distributed")
    for name in ("MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_"):
        monkeypatch.setenv(name, "1")  # so that what the nanny sets here is undone
        monkeypatch.delenv(name)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    code = "import os; print(*(f'{k}={v}' for k, v in os.environ.items()), sep='\\n')"
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as local:
        with distributed.Client(local) as client:
            assert client.submit(os.getenv, "MKL_NUM_THREADS").result() == "1"
        assert Executor(cluster=local.scheduler_address).run([job("x", code)]) is None
    found = dict(line.partition("=")[::2] for line in Path("x.log").read_text().splitlines())
    assert found["OMP_NUM_THREADS"] == "2"
    assert not {"MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"} & set(found)


@pytest.mark.parametrize(
    ("visible", "needs", "expected"),
    [
        ("4,5,6", [1, 1, 1], ["4", "5", "6"]),
        ("4,5", [1, 1, 1, 1], ["4", "4", "5", "5"]),
        (None, [2, 2, 0], ["", "0,1", "2,3"]),
    ],
)
def test_jobs_that_run_at_once_get_their_own_gpus(monkeypatch, visible, needs, expected):
    given, together = [], threading.Barrier(len(needs), timeout=60)

    def run(*arguments):
        given.append(arguments[5].get("CUDA_VISIBLE_DEVICES", ""))
        together.wait()

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr("torch.cuda.device_count", lambda: visible.count(",") + 1 if visible else 4)
    monkeypatch.setattr("alignkit.jobs.executor.run_in_process", run)
    Executor(jobs=len(needs)).run([replace(job("x", ""), gpus=count) for count in needs])
    assert sorted(given) == expected


def test_a_gpu_is_lent_again_once_its_job_has_ended(monkeypatch):
    monkeypatch.setattr("alignkit.jobs.gpus.visible_gpus", lambda: ["0", "1"])
    pool = GpuPool(wanted=True)
    with pool.lent(1) as long:
        for _ in range(3):
            with pool.lent(1) as short:
                assert short != long
