import logging

import pytest

from alignkit import InputError
from alignkit.core.registry import Registry
from alignkit.runs.recipe import bundled_recipes, load_recipe

REGISTRY = Registry()


def load(recipe="robust", *overrides):
    return load_recipe(recipe, overrides, REGISTRY)


@pytest.mark.parametrize("name", bundled_recipes())
def test_a_resolved_recipe_resolves_to_itself(name):
    recipe = load(name)
    assert recipe.data.dataset == "demo"
    assert load(recipe.model_dump(mode="json")) == recipe


def test_a_swap_takes_the_new_components_defaults_in_either_order():
    swapped = load("cpuga", "encoder.steps=5", "encoder=propagation").encoder
    assert swapped == load("robust", "encoder.steps=5").encoder
    assert swapped.options["steps"] == 5


def test_own_graphs_replace_the_data_set_and_their_names_stay_text():
    data = load("robust", "data.source=007", "data.target=1.50").data
    assert (data.dataset, str(data.source), str(data.target)) == (None, "007", "1.50")


def test_the_checkouts_path_finds_the_bundled_recipe_and_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("alignkit"), "propagate", True)
    with caplog.at_level(logging.INFO, "alignkit"):
        assert load("recipes/robust.yaml") == load("robust")
    assert "bundled" in caplog.text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["robus"], "Did you mean 'robust'"),
        (["robust", "encoder.dimm=3"], "Did you mean 'encoder.dim'"),
        (["robust", "trainer.device=2"], "Did you mean 'trainer.devices'"),
        (["robust", "sead=1"], "Did you mean 'seed'"),
        (["robust", "matcher=nerest"], "Did you mean 'nearest'"),
        (["robust", "sampler=unifrom"], "Did you mean 'uniform'"),
        (["robust", "encoder.dim=-1"], "encoder.dim: .* greater than 0"),
        (["robust", "encoder.restart=.nan"], "encoder.restart"),
        (["robust", "seed.value=1"], "seed takes a value"),
        (["robust", "data.trusted=mine.tsv"], "does not go with data.dataset"),
        (["robust", "data.scores=hits.tsv"], "does not go with data.dataset"),
        (["robust", "seed"], "KEY=VALUE"),
    ],
)
def test_a_wrong_key_or_name_is_refused_with_the_nearest(words, message):
    with pytest.raises(InputError, match=message):
        load(*words)


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a recipe"),
        (b"seed: [1", "not valid YAML"),
        (b"seed: 1\nseed: 2", "line 2: the key 'seed' stands twice"),
        ("seed: 1".encode("utf-16"), "Save it as UTF-8"),
        (b"seed: !!python/name:math.pi", "not valid YAML"),
        (LAUGHS.encode(), "limit of 10,000 values"),
        (b"seed: &a [*a]", "nests deeper"),
        (b"[" * 1000, "nests deeper"),
        (b"#" * 300_000, "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused(tmp_path, content, message):
    (tmp_path / "bad.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "bad.yaml")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = bundled_recipes()["robust"].read_text()
    (tmp_path / "saved.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load(tmp_path / "saved.yaml") == load("robust")
