from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from alignkit import Graph, InputError, Problem, Seeds
from alignkit.training.devices import build
from alignkit_basics.gcn.encoder import Gcn
from alignkit_relational.encoder import Relational

SOURCE = ["Ashgate Street", "Dunford Park", "Wren Square", "Élm Market", "Ωμέγα"]
TARGET = ["elm_market", "WrenSq", "Dunford Pk", "Ashgate St", "?"]
PARTNERS = [3, 2, 1, 0]


def bare(**parts):
    return Graph([f"n{node}" for node in range(5)], *np.empty((3, 0), np.int32), **parts)


def problem_of(source, target):
    return Problem(source, target, Seeds(np.array([[0, 3]]), np.array([True]), np.array([np.nan])))


def vectors(kind, problem, start):
    return next(build(kind, problem, kind.Options(dim=64, start=start), 0).parameters()).detach()


def nearest(found):
    return (found[:4] @ found[5:].T).argmax(1).tolist()


@pytest.mark.parametrize("kind", [Gcn, Relational])
def test_like_names_start_close_and_a_node_with_none_in_common_starts_at_random(kind):
    nodes = pl.Series(range(5), dtype=pl.Int32)
    graphs = (bare(labels=pl.DataFrame({"node": nodes, "text": t})) for t in (SOURCE, TARGET))
    problem = problem_of(*graphs)
    named, random = (vectors(kind, problem, start) for start in ("names", "random"))
    assert nearest(named) == PARTNERS != nearest(random)
    assert named[[4, 9]].equal(random[[4, 9]])
    assert named.norm(dim=1).numpy() == pytest.approx(random.norm(dim=1).numpy(), rel=0.15)


def test_features_are_paired_by_name_whatever_their_scale_or_gaps():
    values = np.array([[1e6, 1, 7], [1e6, -1, 7], [-1e6, 1, 7], [-1e6, -1, 7], [np.nan] * 3])
    source = bare(features=values, feature_names=["a", "b", "same"])
    target = replace(
        source, features=values[[*PARTNERS, 4], ::-1], feature_names=["same", "b", "a"]
    )
    found = vectors(Gcn, problem_of(source, target), "features")
    assert nearest(found) == PARTNERS
    assert found.isfinite().all()


@pytest.mark.parametrize("start", ["names", "features"])
def test_graphs_with_nothing_to_start_from_are_refused(start):
    with pytest.raises(InputError, match=f"encoder.start={start} needs"):
        vectors(Gcn, problem_of(bare(), bare()), start)
