"""Everything in the registry keeps its contract."""

import networkx as nx
import polars as pl
import pytest

from alignkit.core.registry import KINDS, Registry
from alignkit.testing import checks

REGISTRY = Registry()
EDGES = pl.DataFrame({"source": ["a", "b", "c"], "target": ["b", "c", "d"]})
TRIPLE = "<http://a.example/x> <http://www.w3.org/2002/07/owl#sameAs> <http://b.example/y> .\n"
RDF_XML = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/">
<rdf:Description rdf:about="http://e/x"><e:knows rdf:resource="http://e/y"/></rdf:Description>
</rdf:RDF>"""
MATRIX = "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n"
NODE_LINK = '{"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": "a", "target": "b"}]}'
LEDA = "LEDA.GRAPH\nstring\nvoid\n-2\n2\n|{a}|\n|{b}|\n1\n1 2 0 |{}|\n"
SAMPLES = {
    "csv": EDGES.write_csv,
    "tsv": lambda path: EDGES.write_csv(path, separator="\t"),
    "xlsx": EDGES.write_excel,
    "parquet": EDGES.write_parquet,
    "graphml": lambda path: nx.write_graphml(nx.Graph(EDGES.rows()), path),
    "mtx": lambda path: path.write_text(MATRIX),
    "gml": lambda path: nx.write_gml(nx.Graph(EDGES.rows()), path),
    "gexf": lambda path: nx.write_gexf(nx.Graph(EDGES.rows()), path),
    "networkx": lambda path: nx.write_edgelist(nx.Graph(EDGES.rows()), path),
    "jsonl": EDGES.write_ndjson,
    "json": lambda path: path.write_text(NODE_LINK),
    "jsonld": lambda path: path.write_text('{"@id": "e:x", "e:knows": {"@id": "e:y"}}'),
    "sif": lambda path: path.write_text("a pp b c\nd\n"),
    "obo": lambda path: path.write_text("[Term]\nid: A:1\nname: oak\nis_a: A:2\n"),
    **dict.fromkeys(("gw", "leda"), lambda path: path.write_text(LEDA)),
    **dict.fromkeys(("net", "paj"), lambda path: nx.write_pajek(nx.Graph(EDGES.rows()), path)),
    **dict.fromkeys(("nt", "nq", "ttl", "trig", "n3"), lambda path: path.write_text(TRIPLE)),
    **dict.fromkeys(("owl", "rdf", "xml"), lambda path: path.write_text(RDF_XML)),
}
#: Options that take a component down other paths than its defaults do.
VARIANTS = [
    ("encoder", "nextalign", {"score": "l1", "columns": 2, "dim": 16}),
    ("encoder", "gcn", {"aggregation": "attention", "weights": True, "activation": "leaky_relu"}),
    ("encoder", "gcn", {"weights": True, "dropout": 0.3}),
    ("encoder", "gcn", {"own_negatives": 2, "dropout": 0.3, "layers": 3}),
    ("encoder", "nextalign", {"model": "relgcn_c", "score": "l1", "columns": 8}),
    ("encoder", "relational", {"dim": 8, "proxies": 4, "pool": 100}),
    ("noise_handler", "rea", {"negatives": "hardest"}),
    ("noise_handler", "cpuga", {"unlabelled_pairs": "seeds", "steps": 3}),
]
#: Fewer steps of the same kind as by default.
SHORT = {
    "consensus": {"rounds": 2, "max_rounds": 2, "final_rounds": 1},
    "cpuga": {"steps": 3, "prior_steps": 3},
    **{name: {"alternations": 2, "steps": 2} for name in ("rea", "adversarial")},
}


def cases():
    defaults = [(k, name, {}) for k in KINDS if k != "reader" for name in REGISTRY.names(k)]
    defaults = [one for one in defaults if one[1] not in ("meaning", "senses")]  # they need a model
    for kind, name, options in defaults + VARIANTS:
        for check in checks(REGISTRY.load(kind, name), SHORT.get(name, {}) | options):
            words = kind, name, *map(str, options.values()), check.__name__
            yield (
                kind == "matcher" and name != "consensus",
                pytest.param(check, id="-".join(words), marks=[pytest.mark.slow] * bool(options)),
            )


CASES = list(cases())


def test_every_plugin_loads():
    assert REGISTRY.failures == []
    assert all(REGISTRY.names(kind) for kind in KINDS)


@pytest.mark.parametrize("check", [check for calibrated, check in CASES if not calibrated])
def test_contract(check):
    check()


@pytest.mark.parametrize("check", [check for calibrated, check in CASES if calibrated])
def test_contract_of_a_matcher_that_consensus_calibrates(check, shared_consensus):
    check()


@pytest.mark.parametrize(
    "suffix", [e.name for e in REGISTRY.entries("reader") if e.package.startswith("alignkit.")]
)
def test_reader_contract(suffix, tmp_path):
    sample = tmp_path / f"sample.{suffix}"
    SAMPLES[suffix](sample)
    for check in checks(REGISTRY.load("reader", suffix), sample=sample):
        check()
