"""The pairwise runs of a merge: their problems, their jobs, and the links that they find."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.graph import Graph
from alignkit.core.pairs import among
from alignkit.core.problem import Inputs, Problem, Seeds, Truth
from alignkit.core.registry import Registry
from alignkit.entities.knowledge import Knowledge
from alignkit.fields.agglomeration import components
from alignkit.fields.names import names_of
from alignkit.jobs.job import Job
from alignkit.results.folder import pair_folder
from alignkit.results.links import FAINT, Links
from alignkit.results.merged.collection import Collection
from alignkit.results.result import Result
from alignkit.runs.recipe import Recipe, load_recipe
from alignkit.runs.recipe.model import COMPONENTS
from alignkit.runs.running import run_inputs
from alignkit.runs.saving import Request


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two graphs of a merge."""

    names: tuple[str, str]
    problem: Problem
    recipe: Recipe

    @property
    def label(self) -> str:
        return " and ".join(self.names)

    def job(self, merge: Path, previous: Path | None) -> Job:
        folder = pair_folder(merge, self.names)
        earlier = previous and pair_folder(previous, self.names)
        call = partial(_run, self, folder, earlier if earlier and earlier.is_dir() else None)
        return Job(self.label, call, merge / "logs" / f"{folder.name}.log")


def plan(
    collection: Collection, known: Knowledge, recipe: Recipe
) -> tuple[list[Pairing], list[int], list[str]]:
    """The runs to make, the graphs to search for duplicates, and warnings of omissions."""
    names, graphs = collection.names, list(collection.graphs.values())
    described = [recipe.names != "none" and has_fields(graph) for graph in graphs]
    seeded = components(len(graphs), collection.owner[np.r_[known.seeds, known.trusted]])
    pairings, repeating, warnings = [], [], []
    for one, other in combinations_with_replacement(range(len(graphs)), 2):
        if one == other and known.single[one]:
            continue
        pair, problem = (names[one], names[other]), problem_of(collection, known, one, other)
        comparable = described[one] and described[other]
        if one == other and comparable:
            repeating.append(one)
        elif one == other:
            warnings.append(f"{pair[0]} has no names or fields by which to find its duplicates.")
        elif len(problem.seeds) or comparable or seeded[one] != seeded[other]:
            pairings.append(Pairing(pair, problem, recipe))
        else:
            warnings.append(
                f"{pair[0]} and {pair[1]} share no seed, so only other graphs link them."
            )
    if not pairings and not repeating:
        raise InputError(f"{warnings[0]} Give its nodes some, and leave names=text.")
    return pairings, repeating, warnings


def run_on_demand(
    folder: Path, names: tuple[str, str], collection: Collection, known: Knowledge, recipe: Recipe
) -> None:
    """The run of two tables that were merged without one. A table may also meet itself."""
    one, other = map(collection.names.index, names)
    problem = problem_of(collection, known, one, other)
    if one == other:
        problem, recipe = _against_itself(problem), _untrained(recipe, Registry())
    _run(Pairing(names, problem, recipe), folder, None)


def read_links(
    merge: Path, pairs: list[tuple[str, str]], collection: Collection, within: list[Links]
) -> Links:
    """Those of the pairwise runs, and those `within` graphs that may hold duplicates."""
    ends, values = [one.pairs for one in within], [one.probability for one in within]
    for names in pairs:
        local, probability = Result.open(pair_folder(merge, names)).likely_pairs(FAINT)
        starts = collection.starts[[collection.names.index(name) for name in names]]
        ends.append(np.sort(local + starts, axis=1))
        values.append(probability)
    found, probability = np.concatenate(ends), np.concatenate(values)
    return Links(found, probability, collection.owner).shared_among_duplicates()


def _run(pairing: Pairing, folder: Path, previous: Path | None) -> None:
    if not (folder / "run.json").is_file():
        request = Request(pairing.recipe, Registry(), folder.name, folder, True, previous)
        run_inputs(request, Inputs(pairing.problem, Truth()), pairing.names)


def problem_of(collection: Collection, known: Knowledge, one: int, other: int) -> Problem:
    def within(pairs: Ints) -> tuple[Ints, Ints]:
        rows = np.flatnonzero((collection.owner[pairs] == (one, other)).all(1))
        return pairs[rows] - collection.starts[[one, other]], rows

    trusted, (doubted, rows) = within(known.trusted)[0], within(known.seeds)
    for side in (0, 1):  # a run is one-to-one, so of trusted duplicates it gets the first
        trusted = trusted[np.unique(trusted[:, side], return_index=True)[1]]
    pairs = np.r_[trusted, doubted]
    order = np.lexsort(pairs.T[::-1])
    prior = np.r_[np.full(len(trusted), np.nan), known.prior[rows]].astype(np.float32)
    forbidden, answered = within(known.forbidden)[0], within(known.answered)[0]
    return Problem(
        collection.graphs[collection.names[one]],
        collection.graphs[collection.names[other]],
        Seeds(pairs[order], order < len(trusted), prior[order]),
        forbidden,
        answered=answered[among(answered, np.r_[trusted, forbidden])],
    )


def _against_itself(problem: Problem) -> Problem:
    """Without edges: a node's neighbours could only match themselves, which is forbidden."""
    none, nodes = problem.source.heads[:0], np.arange(problem.source.size)
    graph = replace(problem.source, heads=none, tails=none, kinds=none, weights=None)
    forbidden = np.r_[np.c_[nodes, nodes], problem.forbidden, problem.forbidden[:, ::-1]]
    # A trusted pair would bar its nodes from their other duplicates. Clustering holds it anyway.
    seeds = replace(problem.seeds, trusted=np.zeros(len(problem.seeds), bool))
    return Problem(graph, graph, seeds, forbidden)


def _untrained(recipe: Recipe, registry: Registry) -> Recipe:
    """With no edges there is nothing to train, so duplicates are always `robust`'s to find."""
    robust = load_recipe("robust", (), registry)
    parts = {kind: getattr(robust, kind) for kind in COMPONENTS}
    return recipe.model_copy(update=parts | {"overlap": None})


def has_fields(graph: Graph) -> bool:
    return bool(graph.height("literals") or graph.features is not None or len(names_of(graph)))
