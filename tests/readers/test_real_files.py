import pytest

from alignkit.io.readers.load import read_pair_ids


@pytest.mark.slow
def test_anatomy(inputs, data_folder):
    names = ("mouse.owl", "human.owl", "LogMap-anatomy-2018.rdf", "reference.rdf")
    roles = ("source", "target", "seeds", "test")
    found = inputs(**{r: data_folder / "anatomy" / n for r, n in zip(roles, names, strict=True)})
    assert (found.problem.shape, len(found.truth.known)) == ((2739, 3299), 1516)
    assert "http://mouse.owl#UNDEFINED_part_of" in found.problem.source.relations
    assert found.problem.target.labels["node"].n_unique() == 3299


def test_celegans(graph, data_folder):
    edges, nodes = (data_folder / f"celegans/herm_chem_{n}.csv" for n in ("edgelist", "nodes"))
    found = graph(edges, source_nodes=nodes)
    assert (found.size, found.weights.min()) == (286, 1)
    assert set(found.literals["key"]) == {"pair", "hemisphere"}


def test_sssom(registry, data_folder):
    pairs = read_pair_ids(data_folder / "sssom/mp_hp_mgi_all.sssom.tsv", "seeds", registry)
    assert pairs.height == 625
    assert pairs["source"].str.starts_with("http://purl.obolibrary.org/obo/MP_").all()
