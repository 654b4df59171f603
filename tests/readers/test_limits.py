import gzip
import io
import pickle
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from alignkit import InputError
from alignkit.io.readers import limits
from alignkit.io.readers.load import load_inputs
from alignkit.io.readers.options import DataOptions

RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{}</rdf:RDF>'
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.fixture
def server():
    """A server on loopback that records the paths asked of it."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}", asked
        listening.shutdown()


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (("g.csv.gz", gzip.compress(b"a,b\n" * 2**20) * 2000), "decompresses past the limit"),
        ("a,b\nc," + "d" * 200_000, "line 2: .*131,072 characters"),
        ("a,b\n" * 300 + "c," + "d" * 200_000, "line 301: .*131,072 characters"),
        ("a," * 20_000, "16,384 columns"),
        (("g.owl", f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]>' + RDF.format("&e9;")), "1,000 char"),
        (("g.graphml", "<graphml>" + "<a>" * 100_000), "200 levels"),
        (("g.ttl", "<e:a> <e:p> " + "<<( <e:a> <e:p> " * 100_000), "200 levels"),
    ],
    ids=["gzip", "field", "late field", "columns", "entities", "elements", "triple terms"],
)
def test_input_past_a_limit_is_refused(graph, file, message):
    with pytest.raises(InputError, match=message):
        graph(file)


def test_only_checked_entities_reach_the_rdf_parser(graph):
    dtd = '<!DOCTYPE r [<!ENTITY e "e:a"><!ENTITY e "e:b"><!-- <!ENTITY e "e:c"> -->]>'
    assert graph(("g.rdf", dtd + RDF.format('<rdf:Bag rdf:about="&e;"/>'))).ids == ["e:a"]


def test_parquet_that_unpacks_too_far_is_refused(graph, monkeypatch):
    monkeypatch.setattr(limits, "FREE_BYTES", 0)
    content = io.BytesIO()
    pl.select(a=pl.repeat(1, 500_000), b=2).write_parquet(content, row_group_size=500_000)
    with pytest.raises(InputError, match="decompresses past the limit"):
        graph(("g.parquet", content.getvalue()))


def test_widely_shared_blank_nodes_are_refused(graph):
    text = "".join(f"<e:a{n}> <e:p> _:x . _:x <e:q> _:y{n} ." for n in range(1200))
    with pytest.raises(InputError, match="20 steps"):
        graph(("g.ttl", text))


def test_deep_blank_nodes_need_no_limit(edges):
    text = "<e:a> <e:p> " + "[ <e:q> " * 5000 + "<e:b>" + " ]" * 5000 + " ."
    assert edges(("g.ttl", text)) == {("e:a", "e:p", "e:b")}


@pytest.mark.parametrize("name", ["g.pkl", "g.gpickle", "g.npz", "g.csv"])
def test_nothing_is_unpickled(graph, tmp_path, name):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    with pytest.raises(InputError):
        graph((name, pickle.dumps(Marker())))
    assert not (tmp_path / "unpickled").exists()


def test_nothing_is_fetched(graph, registry, server):
    url, asked = server
    with pytest.raises(InputError, match="Download it first"):
        load_inputs(DataOptions(source=f"{url}/a.parquet", target="b"), {}, registry)
    with pytest.raises(InputError, match="the entity 'x' is external"):
        graph(("g.rdf", f'<!DOCTYPE r [<!ENTITY x SYSTEM "{url}/x">]>' + RDF.format("&x;")))
    graphml = '<graphml><graph><node id="a"/></graph></graphml>'
    assert graph(("g.graphml", f'<!DOCTYPE graphml SYSTEM "{url}/dtd">{graphml}')).ids == ["a"]
    imports = f"<e:o> <http://www.w3.org/2002/07/owl#imports> <{url}/other.owl> ."
    assert graph(("g.ttl", imports)).size
    with pytest.raises(InputError, match="never fetched"):
        graph(("g.jsonld", f'{{"@context": "{url}/context", "@id": "e:a", "p": "x"}}'))
    with pytest.raises(InputError, match="never fetched"):
        graph(("g.jsonld", f'{{"@context": {{"@import": "{url}/context"}}, "@id": "e:a"}}'))
    assert graph(("g.obo", f"import: {url}/other.obo\n\n[Term]\nid: A:1\n")).ids == ["A:1"]
    assert asked == []


@pytest.mark.parametrize(
    ("name", "message"), [(".", "is a folder"), ("absent.csv", "no such file.*data.source")]
)
def test_a_path_that_is_no_file(registry, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        load_inputs(DataOptions(source=tmp_path / name, target="b"), {}, registry)
