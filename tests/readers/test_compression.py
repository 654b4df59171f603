import bz2
import gzip
import io
import lzma
import zipfile

import pytest

from alignkit import InputError
from alignkit.io.readers import limits

TURTLE = b"<e:a> <e:p> <e:b> .\n"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


PACKERS = {
    "g.ttl.gz": gzip.compress,
    "g.ttl.bz2": bz2.compress,
    "G.TTL.XZ": lzma.compress,
    "download.zip": lambda text: zipped({"d/": "", "d/g.ttl": text, "__MACOSX/d/._g.ttl": "x"}),
}


@pytest.mark.parametrize("name", PACKERS)
def test_a_packed_file_is_read_whole_or_refused(edges, name):
    packed = PACKERS[name](TURTLE)
    assert edges((name, packed)) == {("e:a", "e:p", "e:b")}
    with pytest.raises(InputError, match="truncated or damaged"):
        edges((name, packed[:-9]))


@pytest.mark.parametrize("name", PACKERS)
def test_growth_is_limited(graph, monkeypatch, name):
    monkeypatch.setattr(limits, "FREE_BYTES", 0)
    with pytest.raises(InputError, match="decompresses past the limit"):
        graph((name, PACKERS[name](b"\n" * 1_000_000)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": "a,b", "b.csv": "a,b"}), "holds 'a.csv', 'b.csv'"),
        (zipped({"a.csv.gz": "x"}), "one plain file"),
        (zipped({"a.csv": "a,b"}, zipfile.ZIP_BZIP2), "not packed with Deflate"),
        (zipped({"a.pkl": "x"}), "never opened"),
    ],
    ids=["two", "packed twice", "bzip2", "pickle"],
)
def test_other_zips_are_refused(graph, content, message):
    with pytest.raises(InputError, match=message):
        graph(("g.zip", content))
