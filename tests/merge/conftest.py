import numpy as np
import polars as pl
import pytest

import alignkit

NAMES = ("a", "b", "c")


def write_views(folder, size=260, seed=0):
    """Three partial views of one random graph, their entities, and some of those as trusted."""
    rng = np.random.default_rng(seed)
    edges = rng.integers(size, size=(5 * size, 2))
    rows = []
    for name in NAMES:
        present, ids = rng.random(size) < 0.9, [f"{name}{n}" for n in rng.permutation(size)]
        seen = edges[present[edges].all(1) & (rng.random(len(edges)) < 0.8)]
        lines = [f"{ids[u]}\t{ids[v]}\n" for u, v in seen]
        (folder / f"{name}.tsv").write_text("source\ttarget\n" + "".join(lines))
        rows += [(int(node), name, ids[node]) for node in np.unique(seen)]
    truth = pl.DataFrame(rows, ["entity", "graph", "node"], orient="row")
    truth.write_csv(folder / "truth.tsv", separator="\t")
    truth.filter(pl.col("entity") < 70).write_csv(folder / "trusted.tsv", separator="\t")
    return [folder / f"{name}.tsv" for name in NAMES]


@pytest.fixture(scope="session")
def views(tmp_path_factory):
    return write_views(tmp_path_factory.mktemp("views"))


@pytest.fixture(scope="session")
def merged(views):
    folder = views[0].parent
    given = {"trusted": folder / "trusted.tsv", "test": folder / "truth.tsv"}
    return alignkit.merge(views, **given, out=folder / "run")
