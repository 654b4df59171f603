"""alignkit and plugins, installed by pip and run outside the checkout."""

import json
import shlex

import networkx as nx
import pytest

from alignkit.cli.scaffold import usage
from alignkit.core.registry import KINDS
from alignkit.runs.recipe.model import COMPONENTS

pytestmark = pytest.mark.installs
SHORT = "trainer.rounds=3", "trainer.steps_per_round=10"


def hits(run):
    return json.loads((run / "metrics.json").read_text())["all_nodes"]["hits@10"]


def does_the_main_job(environment):
    where = environment.run("python", "-c", "import alignkit; print(alignkit.__file__)")
    assert where.startswith(str(environment.folder))
    environment.run("alignkit", "train", "recipes/cpuga.yaml", *SHORT, "--out", "trained")
    assert hits(environment.work / "trained") > 0.2

    graph = nx.barabasi_albert_graph(200, 3, seed=0)
    for side in "ab":
        edges = "".join(f"{side}{u}\t{side}{v}\n" for u, v in graph.edges)
        (environment.work / f"{side}.tsv").write_text(edges)
    (environment.work / "seeds.tsv").write_text("".join(f"a{u}\tb{u}\n" for u in range(0, 200, 4)))
    environment.run("alignkit", "align", "a.tsv", "b.tsv", "--seeds", "seeds.tsv", "--out", "own")
    assert "a1\tb1\t" in (environment.work / "own" / "matches.tsv").read_text()
    assert "</html>" in (environment.work / "own" / "report.html").read_text()


@pytest.mark.xdist_group("wheel")
def test_a_wheel_runs(from_wheel):
    does_the_main_job(from_wheel)
    assert json.loads(from_wheel.run("alignkit", "list", "--json"))["failures"] == []


@pytest.mark.xdist_group("git")
def test_an_install_from_git_runs(from_git):
    does_the_main_job(from_git)


@pytest.mark.xdist_group("wheel")
def test_the_example_passes_its_tests_and_trains_with_cpuga(from_wheel, pytestconfig):
    example = pytestconfig.rootpath / "examples" / "alignkit-transe"
    from_wheel.install(example)
    from_wheel.run("python", "-m", "pytest", "-p", "no:cacheprovider", cwd=example)
    from_wheel.run("alignkit", "train", "cpuga", "encoder=transe", *SHORT, "--out", "transe")
    assert hits(from_wheel.work / "transe") > 0.2


@pytest.mark.xdist_group("git")
def test_new_plugins_install_pass_their_tests_and_work_together(from_git):
    names = {kind: f"my-{kind}" for kind in KINDS}
    for kind, name in names.items():
        from_git.run("alignkit", "new-plugin", name, "--kind", kind)
    from_git.install(*(from_git.work / name for name in names.values()))
    from_git.run("python", "-m", "pytest", *names.values())

    swaps = [f"{kind}={names[kind]}" for kind in COMPONENTS]
    from_git.run("alignkit", "train", "cpuga", *swaps, *SHORT, "--out", "RUN")
    assert hits(from_git.work / "RUN") > 0.2
    from_git.run(*shlex.split(usage(names["writer"], "writer")))
    assert "confidence" in (from_git.work / "RUN" / "matches.jsonl").read_text()
    from_git.run(*shlex.split(usage(names["comparator"], "comparator")))
    reader = from_git.work / names["reader"]
    from_git.run(*shlex.split(usage(names["reader"], "reader")), cwd=reader)
