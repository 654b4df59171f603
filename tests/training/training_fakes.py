"""A plugin for the tests of training: small components in which every piece of state matters.

The variable MISHAP, as in "rank=1 step=7 signal=9", makes a rank signal itself within a step.
"""

import os
import resource
import signal
import sys
from pathlib import Path

import torch

import alignkit
from alignkit.training.options import TrainerOptions


class Tiny(alignkit.TrainableEncoder):
    """Free vectors, each added to the mean of its neighbours'."""

    class Options(alignkit.TrainableEncoder.Options):
        dim: int = 8
        dropout: float = 0.0
        batch_size: int = 33

    def __init__(self, problem, options, seed):
        super().__init__(problem, options, seed)
        graphs = [torch.tensor(g.adjacency.toarray()) for g in (problem.source, problem.target)]
        means = torch.nn.functional.normalize(torch.block_diag(*graphs), p=1)
        self.register_buffer("means", means, persistent=False)
        self.table = torch.nn.Embedding(len(means), options.dim)

    @classmethod
    def memory(cls, problem, options):
        return {"dim": 16 * sum(problem.shape) * options.dim}

    def forward(self, nodes):
        vectors = self.table.weight + self.means @ self.table.weight
        return torch.dropout(vectors, self.options.dropout, self.training)[nodes]


class Remembering(alignkit.NoiseHandler):
    """Believes the seeds whose scores, summed over all rounds so far, are in the better half."""

    learns = True

    def __init__(self, problem, options, seed):
        super().__init__(problem, options, seed)
        self.total, self.seen = torch.zeros(len(problem.seeds)), []

    def judge(self, evidence):
        self.seen.append(evidence)
        self.total += evidence.seeds()[1].cpu()
        weights = torch.sigmoid(self.total - self.total.median()).numpy()
        return alignkit.Judgement(weights, metrics={"middle": self.total.median()})

    def state_dict(self):
        return {"total": self.total}

    def load_state_dict(self, state):
        self.total = state["total"]


class Drifting(alignkit.Sampler):
    """Draws other negatives after every round."""

    lessons = requests = 0

    def negatives(self, queries):
        self.requests += 1
        _mishap(step=(self.requests + 1) // 2, queries=queries)
        return queries.uniform(queries.count + self.lessons)[:, self.lessons :]

    def learn(self, evidence):
        self.lessons += 1

    def state_dict(self):
        return {"lessons": self.lessons}

    def load_state_dict(self, state):
        self.lessons = state["lessons"]


def _mishap(step, queries):
    rank = torch.distributed.get_rank() if torch.distributed.is_initialized() else 0
    if trace := os.environ.get("TRACE"):
        with Path(trace, f"rank{rank}").open("a") as file:
            print(os.getpid(), len(queries.nodes), file=file)
    plan = {k: int(v) for k, v in (w.split("=") for w in os.environ.get("MISHAP", "").split())}
    if (plan.get("rank"), plan.get("step")) == (rank, step):
        os.kill(os.getpid(), plan["signal"])


@alignkit.hookimpl
def alignkit_encoders():
    return {"tiny": Tiny}


@alignkit.hookimpl
def alignkit_noise_handlers():
    return {"remembering": Remembering}


@alignkit.hookimpl
def alignkit_samplers():
    return {"drifting": Drifting}


def build(problem, encoder=Tiny, sampler=Drifting, handler=Remembering, **encoder_options):
    from alignkit.training.devices import build

    return (
        build(encoder, problem, encoder.Options(**encoder_options), 0),
        build(sampler, problem, sampler.Options(), 0),
        build(handler, problem, handler.Options(), 0),
    )


def options(**changes):
    return TrainerOptions(**{"accelerator": "cpu", "rounds": 4, "steps_per_round": 3} | changes)


def command_line(arguments, output, env, file_limit=None, at_rename=None, locked_out=False):
    """Be the `alignkit` command, in a process that a fork server has just made.

    Args:
        file_limit: the size at which any write fails, as on a full disk.
        at_rename: (name, nth, signal), to signal this process just before a file takes that name.
        locked_out: give up root's right to ignore permissions.
    """
    from alignkit.cli import main

    os.setsid()
    os.environ.update(env)
    for stream in (1, 2):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream)
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    if at_rename:
        name, nth, number = at_rename
        seen = []

        def watch(event, details):
            if event == "os.rename" and Path(details[1]).name == name:
                seen.append(name)
                if len(seen) == nth:
                    signal.raise_signal(number)

        sys.addaudithook(watch)
    if locked_out:
        _drop_capabilities()
    sys.argv = ["alignkit", *map(str, arguments)]
    main()


def _drop_capabilities():
    """Permissions then bind root as they bind any other owner of a file."""
    if os.geteuid() == 0:
        import ctypes

        header, none = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        if ctypes.CDLL(None).capset(header, none):
            raise OSError("capset failed")
