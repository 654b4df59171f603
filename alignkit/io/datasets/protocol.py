"""From a data set's true pairs to seeds and test pairs, by CPUGA's protocol."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph, canonical
from alignkit.core.pairs import among, distinct
from alignkit.core.problem import Inputs, Problem, Seeds, Truth, no_pairs
from alignkit.io.datasets.options import BenchmarkOptions

DEFAULT_TRAIN_FRACTION = 0.3
_DRAWS = 100
_BLOCK = 256  # nodes whose two-step neighbours are held at once


@dataclass(frozen=True, eq=False)
class Dataset:
    """Two graphs as they were read, with their true pairs.

    Attributes:
        pairs: (K, 2) all true pairs. Repeats do no harm.
        own_split: the seeds and the test pairs that come with the data, if any do.
        validation: the validation pairs of that split.
    """

    source: Graph
    target: Graph
    pairs: Ints
    own_split: tuple[Ints, Ints] | None = None
    hashes: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    validation: Ints = field(default_factory=no_pairs)


def split(dataset: Dataset, benchmark: BenchmarkOptions, seed: int) -> Inputs:
    """Draw the seeds, corrupt some and trust some of the rest.

    The draw is made among renumbered, sorted pairs, so the files' line order has no part in it.
    """
    dataset, dropped = _renumbered(dataset)
    rng = np.random.default_rng([seed, 1])  # `canonical` shuffles with the plain seeds 0 and 1
    warnings, validation = list(dataset.warnings), no_pairs()
    if benchmark.train_fraction is None and dataset.own_split is not None:
        seeds, test = rng.permutation(dataset.own_split[0]), dataset.own_split[1]
        validation = dataset.validation[~among(dataset.validation, np.r_[seeds, test])]
    else:
        share = benchmark.train_fraction
        count = round(len(dataset.pairs) * (DEFAULT_TRAIN_FRACTION if share is None else share))
        seeds, test = np.split(rng.permutation(dataset.pairs), [count])
    if (repeated := among(test, seeds)).any():
        warnings.append(f"{repeated.sum():,} test pairs are also seeds, and are not scored.")
        test = test[~repeated]

    spoilt, clean = np.split(seeds, [round(len(seeds) * benchmark.noise)])
    trusted = clean[: round(len(clean) * benchmark.trusted_fraction)]
    wrong = _corrupt(spoilt, clean, dataset, rng)
    if benchmark.noise_kind == "near":
        others = _look_alikes(dataset.target, spoilt[:, 1], clean[:, 1], rng)
        wrong = np.where(others[:, None] >= 0, np.c_[spoilt[:, 0], others], wrong)
    pairs = distinct(np.r_[clean, wrong])
    table = Seeds(pairs, among(pairs, trusted), np.full(len(pairs), np.nan, np.float32))
    problem = Problem(dataset.source, dataset.target, table, validation=validation)
    return Inputs(problem, Truth(distinct(test), dataset.pairs), dataset.hashes, dropped, warnings)


def _corrupt(pairs: Ints, clean: Ints, dataset: Dataset, rng: np.random.Generator) -> Ints:
    """Replace one end of each pair by a node that is in no clean seed (CPUGA, section 4)."""
    sizes = np.array([dataset.source.size, dataset.target.size])
    unused = np.arange(sizes.max()) < sizes[:, None]
    unused[[0, 1], clean] = False
    free = np.argwhere(unused)  # rows of (side, node): the paper draws from both sides' union
    wrong, again = pairs.copy(), np.arange(len(pairs))
    for _ in range(_DRAWS):
        side, node = free[rng.integers(len(free), size=len(again))].T
        wrong[again] = pairs[again]
        wrong[again, side] = node
        first = pl.Series(wrong[:, 0] << 32 | wrong[:, 1]).is_first_distinct().to_numpy()
        again = np.flatnonzero(among(wrong, dataset.pairs) | ~first)
        if not len(again):
            return wrong
    raise InputError("Too few nodes are left to make wrong seeds from. Lower benchmark.noise.")


def _look_alikes(graph: Graph, nodes: Ints, taken: Ints, rng: np.random.Generator) -> Ints:
    """For each of `nodes`, the other whose neighbours have the highest Jaccard index with its own.

    None of the `taken` is chosen, and ties fall at random. It is -1 where none shares a neighbour.
    """
    free, best = ~np.isin(np.arange(graph.size), taken), np.full(len(nodes), -1)
    for first in range(0, len(nodes), _BLOCK):
        block = nodes[first : first + _BLOCK]
        shared = (graph.adjacency[block] @ graph.adjacency).tocoo()
        own, others = block[shared.row], shared.col
        jaccard = shared.data / (graph.degrees[own] + graph.degrees[others] - shared.data)
        order = np.lexsort((rng.random(graph.size)[others], -jaccard))
        order = order[(free[others] & (others != own))[order]]
        rows, firsts = np.unique(shared.row[order], return_index=True)
        best[first + rows] = others[order[firsts]]
    return best


def _renumbered(dataset: Dataset) -> tuple[Dataset, dict[str, Any]]:
    """The data set with canonical graphs, and how many edges each of them lost."""
    graphs, numbers, dropped = [], [], {}
    for side, (role, raw) in enumerate(
        {"source": dataset.source, "target": dataset.target}.items()
    ):
        graph = canonical(raw, side)
        number = np.empty(raw.size, np.int64)
        number[pl.Series(raw.ids).arg_sort().to_numpy()] = pl.Series(graph.ids).arg_sort()
        loops = int((raw.heads == raw.tails).sum())
        repeats = len(raw.heads) - loops - len(graph.heads)
        dropped[role] = {"self_loops": loops, "repeated_edges": repeats}
        graphs.append(graph)
        numbers.append(number)

    def moved(pairs: Ints) -> Ints:
        return distinct(np.c_[numbers[0][pairs[:, 0]], numbers[1][pairs[:, 1]]])

    pairs, own = moved(dataset.pairs), dataset.own_split
    for side, graph in enumerate(graphs):
        if (counts := np.bincount(pairs[:, side], minlength=1)).max() > 1:
            raise InputError(
                f"The data set pairs {graph.ids[counts.argmax()]!r} with {counts.max()} nodes. "
                "A benchmark's true pairs must be one-to-one: remove the others."
            )
    own = None if own is None else (moved(own[0]), moved(own[1]))
    dataset = replace(dataset, validation=moved(dataset.validation))
    return replace(dataset, source=graphs[0], target=graphs[1], pairs=pairs, own_split=own), dropped
