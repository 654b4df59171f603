"""The verb `merge`, for Python and for the command line alike."""

import logging
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from alignkit.core.errors import InputError
from alignkit.core.forks import refuse_fork
from alignkit.core.registry import Registry
from alignkit.core.signals import stoppable
from alignkit.entities import running
from alignkit.entities.graphs import PREFIX, Graphs, named
from alignkit.entities.inputs import read_inputs
from alignkit.entities.merge import Merge
from alignkit.jobs.executor import Executor
from alignkit.results.folder import check_usable
from alignkit.results.opening import check_version, is_merge
from alignkit.runs.alignment import open_run
from alignkit.runs.recipe import Overrides, load_recipe
from alignkit.runs.recipe.resolve import parse_overrides
from alignkit.runs.updates.previous import check_apart, folder_of


@stoppable()
def merge(
    graphs: Graphs,
    seeds: Any = None,
    *,
    trusted: Any = None,
    test: Any = None,
    answers: Any = None,
    duplicates: Iterable[str] = (),
    recipe: str | Path | Mapping[str, Any] = "robust",
    overrides: Overrides = (),
    previous: "str | Path | Merge | None" = None,
    refit: bool = False,
    out: str | Path | None = None,
    resume: bool = False,
    jobs: int = 1,
    cluster: str | None = None,
) -> Merge:
    """Find one set of entities in several graphs. The other arguments are as for `align`.

    Args:
        graphs: files, or a mapping from names to anything that `align` takes as a graph.
        seeds, trusted, test: files or frames with the columns `entity`, `graph` and `node`.
        duplicates: the names of the graphs in which an entity may have several nodes.
        previous: an earlier merge, whose model, entity ids and answers are kept.
        refit: fit the model anew, and keep only the ids and answers of `previous`.
        jobs: how many pairwise runs go at once on this machine.
        cluster: the address of a Dask scheduler, whose workers then do those runs.
    """
    refuse_fork()
    started, registry, executor = time.monotonic(), Registry(), Executor(jobs, cluster, False)
    for failure in registry.failures:
        logging.getLogger("alignkit").warning("%s", failure)
    folder = None if out is None else Path(out)
    earlier = open_merge(stored) if (stored := folder_of(previous)) else None
    if earlier:
        check_apart(earlier.folder, folder)
    check_usable(folder, resume)

    changes = parse_overrides(overrides)
    own_keys = {key: changes.pop(key) for key in list(changes) if key.startswith(PREFIX)}
    resolved = load_recipe(recipe, {"data.source": None, "data.target": None} | changes, registry)
    given = {"seeds": seeds, "trusted": trusted, "test": test, "answers": answers}
    inputs = read_inputs(
        named(graphs),
        [duplicates] if isinstance(duplicates, str) else duplicates,
        resolved.data,
        own_keys,
        {role: value for role, value in given.items() if value is not None},
        earlier,
        registry,
    )
    return running.run(inputs, resolved, registry, executor, folder, resume, started, refit)


def open_merge(folder: str | Path) -> Merge:
    """Open the folder of a finished merge."""
    if not is_merge(Path(folder)):
        open_run(folder)  # which says so if it is unfinished, or no run at all
        raise InputError(f"{folder} is a run of two graphs, not a merge.")
    check_version(opened := Merge(Path(folder)))
    return opened
