import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from alignkit import InputError
from alignkit.fields.comparators import meaning
from alignkit.fields.whole_nodes import build


def test_a_missing_extra_is_named(nodes, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match="extra `semantic`"):
        build(nodes(["dog"]), nodes(["chien"]), "semantic")


def test_each_distinct_name_is_embedded_once(nodes, matrix, monkeypatch):
    senses = {"big dog": 0, "chat": 1, "cat": 1, "chien": 0, "fox": 2}
    asked = []

    def embed(texts):
        asked.extend(texts)
        return np.eye(3, dtype=np.float32)[[senses[text] for text in texts]]

    monkeypatch.setattr(meaning, "find_spec", lambda name: name)
    monkeypatch.setattr(meaning, "embed", embed)
    source = nodes(3, [(0, "fox"), (0, "big_dog"), (2, "cat")])
    similarity = build(source, nodes(3, [(0, "chat"), (1, "chien"), (2, "fox")]), "semantic")
    values = matrix(similarity["meaning"])
    assert sorted(asked) == sorted(senses)
    assert np.allclose(values[[0, 2]], [[0, 1, 1], [1, 0, 0]], atol=0.01)
    assert np.isneginf(values[1]).all()
    assert similarity["meaning"].top(1, targets=np.arange(3) < 2).targets.tolist() == [1, 0]


def test_the_model_translates(monkeypatch):
    if find_spec("sentence_transformers") is None:
        pytest.skip("needs alignkit[semantic]")
    hub = pytest.importorskip("huggingface_hub")
    if not isinstance(hub.try_to_load_from_cache(meaning.MODEL, "model.safetensors"), str):
        pytest.skip("the model is not downloaded")
    # In a process of its own, which stays offline and takes the model's memory with it.
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = (
        "from alignkit.fields.comparators.meaning import embed;"
        "v = embed(['the University of Beijing', 'dog', 'water', '北京大学', 'Hund', '水']);"
        "assert (v[:3] @ v[3:].T).argmax(1).tolist() == [0, 1, 2]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
