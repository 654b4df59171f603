"""What consensus needs of memory and disk, and into how many parts that divides its nodes."""

import shutil
from typing import NamedTuple

from alignkit.compute.threads import workers
from alignkit.core.errors import InputError
from alignkit.core.memory import available
from alignkit.core.problem import Problem
from alignkit.jobs import parts
from alignkit.model.consensus.hyperparameters import HYPERPARAMETERS as HYPER
from alignkit.model.consensus.options import ConsensusOptions

PART = 2**17  # nodes. A graph with no more stays in memory, and on this machine
LEAST_PART = 2**9  # nodes that are worth a thread
PARTS_A_THREAD = 8  # each part clears arrays as long as the target graph, so there are few

# Bytes, from runs on generated graphs. Nodes and edges are those of both graphs.
NODE, EDGE = 200.0, 50  # in memory, besides the inputs
PAIR_HELD, PAIR_AT_WORK, PAIR_IN_RESULT = 70, 70, 30
NODE_ON_DISK, EDGE_ON_DISK, PAIR_ON_DISK = 500, 30, 100


class Room(NamedTuple):
    """Attributes:
    threads: how many parts run at once, here or on the cluster.
    stored: whether the parts keep their candidates in the run's folder.
    spills: whether all else that they share is there too.
    """

    parts: int
    threads: int
    stored: bool = False
    spills: bool = False


class _Sizes(NamedTuple):
    sources: int
    nodes: int
    edges: int
    pairs: float
    fields: int  # the bytes of their features, for one pair
    stored: bool

    @classmethod
    def of(cls, problem: Problem, options: ConsensusOptions) -> "_Sizes":
        size = min(problem.graphs, key=lambda graph: len(graph.heads)).size
        return cls(
            sources=size,
            nodes=sum(problem.shape),
            edges=sum(len(graph.heads) for graph in problem.graphs),
            pairs=options.candidates * room_share(size) * size,
            fields=0 if problem.fields is None else 36 + 12 * len(problem.fields.names),
            stored=size > PART and parts.current().folder is not None,
        )


def room_share(size: int) -> float:
    """The share of their full length that lists of candidates have, among so many nodes."""
    return min(max(HYPER.full_effort_nodes / size, HYPER.least_room), 1)


def memory(problem: Problem, options: ConsensusOptions) -> dict[str, float]:
    """Peak bytes, with the smallest parts."""
    if problem.fields is not None and not all(len(graph.heads) for graph in problem.graphs):
        # No round runs: the fields decide.
        return {"candidates": (100.0 + 12 * len(problem.fields.names)) * len(problem.fields.pairs)}
    sizes = _Sizes.of(problem, options)
    pair = PAIR_IN_RESULT + (0 if sizes.stored else PAIR_HELD + sizes.fields)
    return {"candidates": NODE * sizes.nodes + EDGE * sizes.edges + pair * sizes.pairs}


def room_for(problem: Problem, options: ConsensusOptions) -> Room:
    """With little memory, parts are smaller and share all through files."""
    sizes, cluster = _Sizes.of(problem, options), parts.current().cluster
    threads = cluster.threads if cluster and sizes.stored else workers()
    if sizes.sources <= PART:
        return Room(max(min(threads, sizes.sources // LEAST_PART), 1), threads)
    each = min(-(-sizes.sources // (PART * threads)), PARTS_A_THREAD)
    spare = available() - NODE * sizes.nodes - EDGE * sizes.edges
    # The parts that are at work may take half of what is spare.
    least = min(2 * (PAIR_AT_WORK + sizes.fields) * sizes.pairs / max(spare, 1), 8 * PARTS_A_THREAD)
    short = cluster is None and least > each
    count = min(threads * (int(least) + 1 if short else each), sizes.sources)
    room = Room(count, threads, sizes.stored, sizes.stored and (short or cluster is not None))
    _require_disk(sizes, room)
    return room


def _require_disk(sizes: _Sizes, room: Room) -> None:
    folder = parts.current().folder
    if folder is None or folder.exists():  # a run that goes on has been checked
        return
    needed = NODE_ON_DISK * sizes.nodes + EDGE_ON_DISK * sizes.edges
    needed += int((PAIR_ON_DISK + 2 * sizes.fields) * sizes.pairs)
    needed += int(NODE * sizes.nodes + EDGE * sizes.edges) * room.spills
    if (free := shutil.disk_usage(folder.parent).free) < needed:
        raise InputError(
            f"These {sizes.nodes:,} nodes need about {needed / 1e9:,.1f} GB on disk, and "
            f"{folder.parent} has {free / 1e9:,.1f} GB. Free some space, or choose another --out."
        )
