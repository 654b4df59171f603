"""The files that a merge is given back: entities, its own exports, and its folder."""

import json

import polars as pl
import pytest

import alignkit
from alignkit import Graph, InputError
from alignkit.core.problem import no_pairs
from alignkit.core.registry import Registry
from alignkit.entities.entity_files import read_entities
from alignkit.io.readers.load import Loader
from alignkit.io.readers.options import DataOptions
from alignkit.results.merged.collection import Collection

ENTITIES = "entity,graph,node\n0,a,1\n0,b,2\n"


def pairs_in(path, role="seeds"):
    none = no_pairs()[:, 0]
    graph = Graph(["1", "2"], none, none, none)
    other = Graph(["X:1"], none, none, none, prefixes={"X": "http://x.example/"})
    collection = Collection({"a": graph, "b": graph, "c": other})
    listed = read_entities(Loader(DataOptions(), {role: path}, Registry()), role, collection)
    return listed.pairs()[0].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "My entities,,\n,,\n" + ENTITIES,
        "sep=,\n" + ENTITIES,
        "0,a,1\n0,b,2\n",
        "source,target,confidence\nb:2,a:1,0.9\n",
        "My pairs\n\nsource;target\na:1;b:2\n",
    ],
)
def test_entities_and_pairs_are_read_alike(tmp_path, text):
    (path := tmp_path / "known.csv").write_text(text)
    assert pairs_in(path) == [[0, 3]]


def test_pairs_may_be_links_and_must_name_one_node(tmp_path):
    same = "<http://www.w3.org/2002/07/owl#sameAs>"
    (path := tmp_path / "known.nt").write_text(f"<http://x.example/1> {same} <a:2> .\n")
    assert pairs_in(path) == [[1, 4]]
    with pytest.raises(InputError, match=r"'1' is not the id of one node.*GRAPH:ID"):
        pairs_in(pl.DataFrame({"source": ["1"], "target": ["X:1"]}))
    with pytest.raises(InputError, match="--answers"):
        pairs_in(pl.DataFrame({"source": ["a:1"], "target": ["X:1"], "match": ["no"]}))


@pytest.mark.parametrize("info", [[], {"kind": "merge", "format_version": 2}])
def test_a_damaged_run_json_is_named(tmp_path, info):
    (tmp_path / "run.json").write_text(json.dumps(info))
    with pytest.raises(InputError, match=r"Cannot read .*run\.json.*Restore it"):
        alignkit.open_run(tmp_path).export("tables")
