import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parent))  # training_fakes, for this process and its children

RECIPE = """
encoder: tiny
noise_handler: remembering
sampler: drifting
matcher: nearest
trainer: {accelerator: cpu, rounds: 4, steps_per_round: 3, rejoin_rounds: 1}
"""
ENV = {"OMP_NUM_THREADS": "1", "WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}


@pytest.fixture(scope="session")
def inputs():
    from alignkit.io.datasets import BenchmarkOptions
    from alignkit.io.datasets.generate import power_law_pair
    from alignkit.io.datasets.protocol import split

    options = BenchmarkOptions(train_fraction=0.5, noise=0.3, trusted_fraction=0.5)
    return split(power_law_pair(120, 500), options, 0)


@pytest.fixture
def problem(inputs):
    return inputs.problem


@dataclass
class Job:
    process: multiprocessing.Process
    file: Path

    def wait(self):
        self.process.join(120)
        assert self.process.exitcode is not None, f"The command hangs:\n{self.output}"
        return self

    @property
    def code(self):
        return self.process.exitcode

    @property
    def output(self):
        return self.file.read_text()

    def ends(self, code, *words):
        assert self.wait().code == code, self.output
        assert "Traceback" not in self.output, self.output
        assert all(word in self.output for word in words), self.output


class CommandLine:
    """Starts `alignkit align` on small files, with the test plugin installed.

    Each command is a process of its own, forked from one that has done the slow imports.
    """

    def __init__(self, home, inputs):
        self.home, self.jobs, self.numbers = home, [], count()
        self.site = home / "site"
        info = self.site / "training_fakes-0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Name: training-fakes\nVersion: 0\n")
        (info / "entry_points.txt").write_text("[alignkit]\nfakes = training_fakes\n")
        (home / "tiny.yaml").write_text(RECIPE)
        problem, seeds = inputs.problem, inputs.problem.seeds
        source, target = problem.source, problem.target
        for name, left, right, pairs in (
            ("source", source, source, zip(source.heads, source.tails, strict=True)),
            ("target", target, target, zip(target.heads, target.tails, strict=True)),
            ("seeds", source, target, seeds.pairs[~seeds.trusted]),
            ("trusted", source, target, seeds.pairs[seeds.trusted]),
            ("test", source, target, inputs.truth.test),
        ):
            lines = (f"n{left.ids[a]}\tn{right.ids[b]}\n" for a, b in pairs)
            (home / f"{name}.tsv").write_text("source\ttarget\n" + "".join(lines))
        self.context = multiprocessing.get_context("forkserver")
        self.context.set_forkserver_preload(
            ["alignkit.api", "alignkit.cli", "alignkit.training.fit", "torch._dynamo"]
        )

    def arguments(self, out, *more):
        home = self.home
        pairs = [f"--{role}={home / role}.tsv" for role in ("seeds", "trusted", "test")]
        graphs = [home / "source.tsv", home / "target.tsv"]
        return ["align", *graphs, *pairs, "--recipe", home / "tiny.yaml", "--out", out, *more]

    def __call__(self, out, *more, **conditions):
        return self.start(self.arguments(out, *more), **conditions)

    def start(self, arguments, env=None, **conditions):
        from training_fakes import command_line

        file = self.home / f"output{next(self.numbers)}"
        file.touch()
        given = arguments, file, ENV | (env or {})
        process = self.context.Process(target=command_line, args=given, kwargs=conditions)
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(self.site)
            patch.setenv("OMP_NUM_THREADS", "1")
            process.start()
        self.jobs.append(Job(process, file))
        return self.jobs[-1]


@pytest.fixture(scope="session")
def cli(tmp_path_factory, inputs):
    commands = CommandLine(tmp_path_factory.mktemp("command_line"), inputs)
    yield commands
    for job in commands.jobs:
        if job.code is None:
            with suppress(ProcessLookupError):
                os.killpg(job.process.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def plain(cli):
    """The folder of a run that nothing interrupted."""
    cli(cli.home / "plain").ends(0, "round 4/4")
    return cli.home / "plain"
