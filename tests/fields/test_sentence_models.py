"""Finding, running and caching sentence models."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from alignkit import InputError
from alignkit.fields.meaning import models, runtimes, vectors
from alignkit.fields.meaning.models import Model
from alignkit.fields.meaning.vectors import Embedder
from alignkit.fields.options import DEFAULT_MODEL

MODEL = Model("some/model", "0" * 40)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def embedded(cache, monkeypatch):
    asked = []

    def run(texts):
        asked.extend(texts)
        return np.array([[len(text), 1] for text in texts])

    monkeypatch.setattr(runtimes, "load", lambda model, device: run)
    return asked


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"onnxruntime.*extra `semantic`"):
        vectors.check_installed()


def test_vectors_are_cached_by_model_and_text(embedded):
    first = Embedder(MODEL)(["bb", "a", "bb"])
    assert np.array_equal(Embedder(MODEL)(["a", "ccc", "bb"])[[2, 0, 2]], first)
    Embedder(Model(MODEL.name, "1" * 40))(["a"])
    assert embedded == ["a", "bb", "ccc", "a"]


def test_a_damaged_or_unwritable_cache_only_costs_time(embedded, cache):
    cache.write_text("a file, where a folder should be")
    expected = Embedder(MODEL)(["a"])
    cache.unlink()
    Embedder(MODEL)(["a"])
    Embedder(MODEL).cache.path.write_bytes(b"damaged" * 999)
    for _ in range(2):
        assert np.array_equal(Embedder(MODEL)(["a"]), expected)
    assert embedded == ["a"] * 3


def test_ranks_share_the_work(cache, monkeypatch):
    asked, both_busy = [], threading.Barrier(2, timeout=30)

    def run(texts):
        asked.extend(texts)
        both_busy.wait()
        return np.ones((len(texts), 2))

    monkeypatch.setattr(runtimes, "load", lambda model, device: run)
    monkeypatch.setattr(vectors, "CHUNK", 2)
    with ThreadPoolExecutor(2) as ranks:
        found = list(ranks.map(lambda _: Embedder(MODEL)(list("abcd")), range(2)))
    assert sorted(asked) == list("abcd")
    assert [part.shape for part in found] == [(4, 2)] * 2


def test_a_cut_off_download_is_explained_and_taken_up_again(cache, tmp_path, monkeypatch):
    snapshot, calls = tmp_path / ("a" * 40), []

    def download(name, **options):
        calls.append(options["revision"])
        snapshot.mkdir(exist_ok=True)
        (snapshot / "config.json").write_text("{}")
        if len(calls) == 1:
            raise OSError("peer closed connection\nand more")
        (snapshot / "model.safetensors").write_text("weights")
        return str(snapshot)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    with pytest.raises(InputError, match=r"some/model .*\(peer closed connection\).*names=text"):
        Model.find("some/model")
    for _ in range(2):
        assert Model.find("some/model") == Model("some/model", "a" * 40)
    assert calls == ["main", "main"]
    assert Model.find(DEFAULT_MODEL).revision == models.PINNED[DEFAULT_MODEL]
    with pytest.raises(InputError, match="neither a folder nor a name"):
        Model.find("./no/such/folder")


def test_a_folder_is_known_by_its_files(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"1" * 9000)
    model = Model.find(str(tmp_path))
    assert model.folder() == tmp_path
    (tmp_path / "model.safetensors").write_bytes(b"1" * 8999 + b"2")
    with pytest.raises(InputError, match="has changed"):
        model.folder()


def test_the_chosen_device_is_obeyed(monkeypatch):
    choose, asked = runtimes.device_of.__wrapped__, []
    cuda = type("cuda", (), {"is_available": lambda: True, "device_count": lambda: 2})
    monkeypatch.setitem(sys.modules, "torch", type("torch", (), {"cuda": cuda}))
    monkeypatch.setattr(runtimes, "_has_driver", lambda: True)
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert list(map(choose, ("cpu", "auto", "gpu"))) == ["cpu", "cuda:1", "cuda:1"]
    cuda.is_available = lambda: False
    assert choose("auto") == "cpu"
    with pytest.raises(InputError, match=r"trainer\.accelerator=cpu"):
        choose("gpu")
    monkeypatch.setattr(Model, "folder", lambda model: None)
    monkeypatch.setattr(runtimes, "through_torch", lambda folder, device: asked.append(device))
    runtimes.load(MODEL, "cuda:1")
    assert asked == ["cuda:1"]


@pytest.mark.slow
@pytest.mark.xdist_group("sentence models")
@pytest.mark.parametrize(("kind", "pooling"), [("bert", "cls"), ("xlm-roberta", "mean")])
def test_the_compiled_network_gives_the_librarys_vectors(cache, tmp_path, kind, pooling):
    import tokenizers
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    torch.manual_seed(0)
    words = {word: at for at, word in enumerate(["?", "pad", *"abcdefgh"])}
    cutter = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "?"))
    cutter.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=10, intermediate_size=64, pad_token_id=1, initializer_range=0.15, **sizes
    )
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=cutter, pad_token="pad")
    for part in transformers.AutoModel.from_config(config), tokenizer:
        part.save_pretrained(tmp_path / "plain")
    layers = modules.Transformer(str(tmp_path / "plain")), modules.Pooling(32, pooling)
    library = SentenceTransformer(modules=[*layers, modules.Dense(32, 16)], device="cpu")
    library.save(str(tmp_path / "model"), create_model_card=False)

    texts = ["a", "b c", "c b", "d e f g h a", "h z"]
    expected = library.encode(texts, normalize_embeddings=True)
    embedder = Embedder(Model.find(str(tmp_path / "model")))
    assert np.abs(embedder(texts) - expected).max() < 0.03
    assert isinstance(embedder._runtime, runtimes.Compiled)
    assert np.allclose(embedder._runtime(texts)[1], embedder._runtime(texts[1:2])[0], atol=1e-6)
    assert Embedder(Model.find(str(tmp_path / "plain")))(texts).shape == (5, 32)  # through torch


@pytest.mark.slow
@pytest.mark.xdist_group("sentence models")
@pytest.mark.skipif(not os.environ.get("ALIGNKIT_ONLINE"), reason="downloads: set ALIGNKIT_ONLINE")
def test_the_real_model_matches_chinese_with_english(cache, align):
    chinese = "大学 医院 狗 猫 河流 山脉 计算机 火车 飞机 音乐 面包 图书馆 太阳 医生"
    english = "university hospital dog cat river mountain computer train airplane music bread"
    other = "insurance lawsuit molecule verb inflation galaxy wedding referee tunnel glue poem"

    def ontology(labels):
        return "\n".join(
            f"<http://x/c{at}> a <http://www.w3.org/2002/07/owl#Class> ; "
            f'<http://www.w3.org/2000/01/rdf-schema#label> "{label}" .'
            for at, label in enumerate(labels.split())
        )

    files = {"a_ttl": ontology(chinese), "b_ttl": ontology(english), "c_ttl": ontology(other)}
    matches, _ = align("a.ttl b.ttl names=semantic", **files)
    assert len(matches) >= 9
    assert all(ours == theirs for ours, theirs in matches)
