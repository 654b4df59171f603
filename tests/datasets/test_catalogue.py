import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from alignkit import AlignkitError, InputError
from alignkit.io.datasets import BenchmarkOptions, catalogue, load_dataset

FILES = {
    "ent_ids_1": b"0\ta\n1\tb\n",
    "ent_ids_2": b"2\tx\n3\ty\n",
    "triples_1": b"0\t0\t1\n",
    "triples_2": b"2\t1\t3\n",
    "ref_ent_ids": b"0\t2\n1\t3\n",
}
PINNED = "1049451037/GCN-Align/4fc90c438e5a609b96df03daff170fbcf03fde94/data/zh_en"


def load(name):
    return load_dataset(name, BenchmarkOptions(noise=0.4, trusted_fraction=0.5), 0)


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """The folder of a small stand-in for zh_en on a loopback server, where all downloads go."""
    folder = tmp_path / "site" / PINNED
    folder.mkdir(parents=True)
    lines = []
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
        lines.append(f"dbp15k/zh_en/{name} {hashlib.sha256(content).hexdigest()}\n")
    (tmp_path / "checksums").write_text("".join(lines))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(catalogue, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(catalogue, "CHECKSUMS", tmp_path / "checksums")
        monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("ALIGNKIT_DATA", str(tmp_path / "data"))
        yield folder
        server.shutdown()


def test_a_download_is_cached_and_a_damaged_copy_replaced(served, tmp_path):
    assert sorted(load("dbp15k/zh_en").problem.source.ids) == ["a", "b"]
    (served / "ent_ids_2").unlink()
    (tmp_path / "cache/dbp15k/zh_en/ent_ids_1").write_text("damaged")
    assert load("dbp15k/zh_en").problem.shape == (2, 2)


def test_a_wrong_checksum_keeps_nothing(served, tmp_path):
    (served / "triples_1").write_text("1\t0\t0\n")
    with pytest.raises(AlignkitError, match=r"triples_1.*checksum"):
        load("dbp15k/zh_en")
    assert not (tmp_path / "cache/dbp15k/zh_en/triples_1").exists()


def test_a_failed_download_says_what_to_set(served):
    (served / "triples_2").unlink()
    with pytest.raises(InputError, match=r"Set ALIGNKIT_DATA.*dbp15k/zh_en/triples_2"):
        load("dbp15k/zh_en")


def test_alignkit_data_comes_before_a_download(served, tmp_path):
    (tmp_path / "data/dbp15k").mkdir(parents=True)
    served.rename(tmp_path / "data/dbp15k/zh_en")
    assert load("dbp15k/zh_en").problem.shape == (2, 2)
    assert not (tmp_path / "cache").exists()


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'dbp15k/zh_en'"):
        load("dbp15k/zh-en")
