"""The verb `merge`, for Python and for the command line alike."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from alignkit.core import scratch
from alignkit.core.forks import refuse_fork
from alignkit.core.registry import Registry
from alignkit.core.signals import stoppable
from alignkit.entities import running
from alignkit.entities.graphs import PREFIX, Graphs, named
from alignkit.entities.inputs import read_inputs
from alignkit.entities.merge import Merge
from alignkit.jobs.executor import Executor
from alignkit.runs.recipe import Overrides, load_recipe
from alignkit.runs.recipe.resolve import parse_overrides
from alignkit.runs.saving import Request
from alignkit.runs.updates.previous import folder_of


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
        cluster: the address of a Dask scheduler, whose workers then do those runs, or the parts
            of large tables.
    """
    refuse_fork()
    registry, executor = Registry(), Executor(jobs, cluster, False)
    changes = parse_overrides(overrides)
    own_keys = {key: changes.pop(key) for key in list(changes) if key.startswith(PREFIX)}
    resolved = load_recipe(recipe, {"data.source": None, "data.target": None} | changes, registry)
    folder, stored = None if out is None else Path(out), folder_of(previous)
    request = Request(resolved, registry, "merge", folder, resume, stored, refit)
    earlier = Merge.open(stored) if stored else None
    request.check()
    given = {"seeds": seeds, "trusted": trusted, "test": test, "answers": answers}
    with scratch.beside(folder):
        inputs = read_inputs(
            named(graphs),
            [duplicates] if isinstance(duplicates, str) else duplicates,
            resolved.data,
            own_keys,
            {role: value for role, value in given.items() if value is not None},
            earlier,
            registry,
        )
    return running.run(request, inputs, executor)
