"""What a user sees when an installed plugin is at fault."""

import pytest

import alignkit
from alignkit.cli.catalogue import catalogue

pytestmark = pytest.mark.usefixtures("shared_consensus")
QUICK = {
    "names": "none",
    "data": {"dataset": "demo"},
    "encoder": {"name": "gcn", "dim": 8},
    "trainer": {"accelerator": "cpu", "rounds": 1, "steps_per_round": 1},
}


def offering(hook, name, target):
    return f"""
        from alignkit import hookimpl

        @hookimpl
        def alignkit_{hook}():
            return {{"{name}": "{target}"}}
    """


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import a_library_that_is_missing", "a_library_that_is_missing"),
        (offering("sampelrs", "mine", "aaa:Mine"), "alignkit_sampelrs"),
    ],
    ids=["import", "misspelt hook"],
)
def test_a_broken_plugin_is_reported_and_the_others_work(source, cause, install, tmp_path, caplog):
    install("aaa_broken", source)
    (failure,) = catalogue()["failures"]
    assert "aaa_broken" in failure and cause in failure
    assert len(alignkit.train(QUICK, out=tmp_path / "run").matches) > 0
    assert failure in caplog.text


def test_asking_for_a_broken_plugins_component_gives_the_cause(install, tmp_path):
    install("aaa_broken", "import a_library_that_is_missing")
    with pytest.raises(alignkit.InputError, match=r"(?s)'mine'.*aaa_broken.*a_library_that"):
        alignkit.train(QUICK, ["sampler=mine"], out=tmp_path / "run")


def test_a_class_that_fails_to_import_costs_only_its_own_name(install, tmp_path):
    install("lazy", offering("samplers", "mine", "a_library_that_is_missing:Mine"))
    listed = catalogue()
    assert "uniform" in [entry["name"] for entry in listed["samplers"]]
    assert ["'mine' of lazy" in failure for failure in listed["failures"]] == [True]
    with pytest.raises(alignkit.InputError, match=r"'mine' of lazy.*a_library_that_is_missing"):
        alignkit.train(QUICK, ["sampler=mine"], out=tmp_path / "run")


def test_two_plugins_that_claim_one_name_are_both_named(install, tmp_path):
    for package in ("first_rival", "second_rival"):
        install(package, offering("samplers", "mine", "alignkit_basics.samplers:Uniform"))
    with pytest.raises(alignkit.InputError) as refusal:
        alignkit.train(QUICK, ["sampler=mine"], out=tmp_path / "run")
    assert "first_rival" in str(refusal.value) and "second_rival" in str(refusal.value)
    assert catalogue()["failures"] == [str(refusal.value)]


@pytest.mark.parametrize(
    ("kind", "component", "method"),
    [
        ("encoder", "EmbedsAll", "forward"),
        ("encoder", "AveragesLoss", "loss"),
        ("encoder", "DropsNode", "encode"),
        ("sampler", "OneNegative", "negatives"),
        ("noise_handler", "JudgesUntrustedOnly", "judge"),
        ("matcher", "ShortConfidence", "match"),
    ],
)
def test_a_wrong_shape_names_the_component(kind, component, method, install, tmp_path):
    install("shapes", offering(f"{kind}s", "mine", f"tests.plugin_authors.faulty:{component}"))
    with pytest.raises(alignkit.AlignkitError, match=rf"{component}\.{method} returned .*shape"):
        alignkit.train(QUICK, [f"{kind}=mine"], out=tmp_path / "run")
    assert not (tmp_path / "run" / "matches.tsv").exists()
