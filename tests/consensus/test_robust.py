"""The `robust` recipe from files to the run folder."""

import numpy as np
import pytest

import alignkit

RING = [(i, (i + step) % 12) for i in range(12) for step in (1, 3)]


def named(prefix, edges):
    return [(f"{prefix}{a}", f"{prefix}{b}", *rest) for a, b, *rest in edges]


def ring_seeds():
    return [(f"a{i}", f"b{i}") for i in range(12)]


def partners(run):
    return dict(run.matches.select("source", "target").iter_rows())


def as_rows(inputs, seed):
    """The inputs under fresh names, in a fresh order."""
    rng, problem = np.random.default_rng(seed), inputs.problem
    names = [np.char.add("n", rng.permutation(size).astype(str)) for size in problem.shape]
    rows = {}
    for role, graph, ids in zip(
        ("source", "target"), (problem.source, problem.target), names, strict=True
    ):
        lone = np.flatnonzero(graph.degrees == 0)
        edges = np.r_[np.c_[graph.heads, graph.tails], np.c_[lone, lone]]
        rows[role] = rng.permutation(ids[rng.permuted(edges, axis=1)])
    for role, pairs in (("seeds", problem.seeds.pairs), ("test", inputs.truth.test)):
        rows[role] = rng.permutation(np.c_[names[0][pairs[:, 0]], names[1][pairs[:, 1]]])
    return rows


@pytest.mark.slow
def test_renaming_and_shuffling_leave_the_scores_within_noise(generated, align):
    inputs = generated(edges=3000)
    hits = [align(**as_rows(inputs, seed)).metrics["all_nodes"]["hits@1"] for seed in (0, 1)]
    assert min(hits) > 0.7
    assert hits[0] == pytest.approx(hits[1], abs=0.025)


def test_equal_ids_give_nothing_away(align):
    star = [(0, leaf) for leaf in range(1, 200)]
    run = align(star, star, overrides=(), trusted=[(0, 0)], test=[(n, n) for n in range(1, 200)])
    assert run.metrics["all_nodes"]["hits@1"] < 0.05
    assert len(run.matches) == 1


def test_test_pairs_change_no_table(generated, align):
    rows = as_rows(generated(300, 1200), 0)
    short = "names=none", "matcher.rounds=2", "matcher.max_rounds=2", "matcher.final_rounds=1"
    scored = align(**rows, overrides=short)
    del rows["test"]
    blind = align(**rows, overrides=short)
    for name in ("matches.tsv", "seeds.tsv", "candidates.tsv"):
        assert (scored.folder / name).read_bytes() == (blind.folder / name).read_bytes()
    assert "all_nodes" in scored.metrics
    assert blind.metrics == {}


def test_twins_are_unsure_and_a_node_without_partner_stays_single(align):
    common = [*RING, (0, "x"), (0, "y"), (4, "z"), (5, "z")]
    source = named("a", [*common, (7, "only"), (9, "only")])
    run = align(source, named("b", common), trusted=ring_seeds())
    assert partners(run)["az"] == "bz"
    assert "aonly" not in partners(run)
    twins = run.candidates.filter(source="ax").head(2)
    assert set(twins["target"]) == {"bx", "by"}
    assert twins["score"].max() < 0.6


def test_weights_and_directions_tell_twins_apart(align):
    ring = [(a, b, 5) for a, b in RING]
    leaves = [(i, f"{kind}{i}", weight) for i in range(12) for kind, weight in (("x", 1), ("y", 9))]
    seeds = ring_seeds() + [(f"a{kind}{i}", f"b{kind}{i}") for i in range(8) for kind in "xy"]
    heavier = [(a, b, 100 * weight) for a, b, weight in ring + leaves]
    weighted = align(named("a", ring + leaves), named("b", heavier), trusted=seeds)
    arrows = RING + [edge for i in range(12) for edge in ((i, f"x{i}"), (f"y{i}", i))]
    overrides = ["names=none", "data.directed=true"]
    directed = align(named("a", arrows), named("b", arrows), overrides, trusted=seeds)
    for run in (weighted, directed):
        assert all(
            partners(run).get(f"a{kind}{i}") == f"b{kind}{i}" for i in range(8, 12) for kind in "xy"
        )


def test_one_seed_is_enough_to_walk_down_a_path(align):
    path = [(i, i + 1) for i in range(7)]
    run = align(named("a", path), named("b", path), trusted=[("a0", "b0")])
    best = dict(run.candidates.filter(rank=1).select("source", "target").iter_rows())
    assert best == {f"a{i}": f"b{i}" for i in range(1, 8)}
    assert "too few seeds" in run.info["warnings"][-1]


def test_a_rejected_seed_gets_its_true_partner_suggested(tmp_path):
    run = alignkit.train("robust", ["names=none"], out=tmp_path)
    ids = run.problem.source.ids, run.problem.target.ids
    true = {ids[0][u]: ids[1][v] for u, v in run.truth.known}
    rejected = [
        row
        for row in run.seeds.filter(verdict="rejected").iter_rows(named=True)
        if row["source"] in true
    ]
    assert np.mean([row["suggestion"] == true[row["source"]] for row in rejected]) > 0.9
    summary = run.info["summary"]
    assert summary["estimated_wrong_seeds"] == pytest.approx(0.4, abs=0.03)
    precision = run.metrics["matches_complete"]["precision"]
    assert summary["estimated_precision"] == pytest.approx(precision, abs=0.03)


@pytest.mark.slow
def test_names_need_no_seeds_and_misleading_names_do_no_harm(generated, align):
    rng = np.random.default_rng(0)
    words = np.array(["".join(word) for word in rng.choice(list("bdgklmnprstaeiou"), (300, 9))])
    inputs = generated(300, 1200)
    problem, known = inputs.problem, inputs.truth.known
    honest = words.copy()
    honest[known[:, 1]] = words[known[:, 0]]

    def hits(names, seeded):
        edges = [
            ids[np.c_[g.heads, g.tails]]
            for g, ids in ((problem.source, words), (problem.target, names))
        ]
        pairs = {"test": inputs.truth.test} | ({"seeds": problem.seeds.pairs} if seeded else {})
        rows = {role: np.c_[words[p[:, 0]], names[p[:, 1]]] for role, p in pairs.items()}
        return align(*edges, (), **rows).metrics["all_nodes"]["hits@1"]

    assert hits(honest, seeded=False) > 0.97
    assert hits(rng.permutation(words), seeded=True) > 0.85


@pytest.mark.slow
def test_a_few_alike_names_do_not_rule_out_the_unlike_ones(generated, align):
    """One node in six keeps its name. The others are written in another alphabet."""
    rng, inputs = np.random.default_rng(0), generated(400, 2000)
    ours, theirs = (
        np.array(["".join(word) for word in rng.choice(list(letters), (400, 9))])
        for letters in ("bdgklmnprstaeiou", "бдгклмнпрстаеиоу")
    )
    known = inputs.truth.known
    theirs[known[::6, 1]] = ours[known[::6, 0]]
    edges = [
        ids[np.c_[graph.heads, graph.tails]]
        for graph, ids in zip(inputs.problem.graphs, (ours, theirs), strict=True)
    ]
    run = align(*edges, (), test=np.c_[ours[known[:, 0]], theirs[known[:, 1]]])
    found, summary = run.metrics["matches_complete"], run.info["summary"]
    assert found["f1"] > 0.8
    assert summary["estimated_precision"] == pytest.approx(found["precision"], abs=0.05)
    assert summary["estimated_overlap"] > 0.8


def test_recall_is_only_bounded_where_names_alone_chose_the_matches(align):
    words = ["".join(w) for w in np.random.default_rng(0).choice(list("bdgklmaeiou"), (240, 12))]
    graphs = [[(0, own) for own in words[first : first + 160]] for first in (0, 80)]
    summary = align(*graphs, ()).info["summary"]
    assert summary["estimated_recall"] is None
    assert summary["recall_at_most"] > 0.8
    assert 0.45 < summary["estimated_overlap"] < 0.6


def test_dbp15k_with_wrong_seeds(data_folder, tmp_path):
    run = alignkit.train("robust", ["data.dataset=dbp15k/ja_en", "names=none"], out=tmp_path)
    assert run.metrics["all_nodes"]["hits@1"] > 0.78
    assert run.metrics["seeds"]["f1"] > 0.95
    assert run.metrics["matches"]["ece"] < 0.05
    assert run.matches["source"][0].startswith("http://ja.dbpedia.org/resource/")


def test_anatomy_without_seeds(data_folder, tmp_path):
    folder = data_folder / "anatomy"
    run = alignkit.align(
        folder / "mouse.owl", folder / "human.owl", test=folder / "reference.rdf", out=tmp_path
    )
    assert run.metrics["matches_complete"]["f1"] > 0.8


@pytest.mark.slow
def test_unrelated_graphs_with_names_that_happen_to_be_alike(generated, align):
    rng, graphs = np.random.default_rng(0), []
    syllables = [c + v for c in "bdklmr" for v in "aio"]
    for seed in (0, 1):
        words = np.array(["".join(word) for word in rng.choice(syllables, (600, 5))])
        graph = generated(600, 3000, seed=seed).problem.source
        graphs.append(words[np.c_[graph.heads, graph.tails]])
    run = align(*graphs, ())
    assert run.matches.is_empty()
    assert "no signal" in run.info["warnings"][-1]
