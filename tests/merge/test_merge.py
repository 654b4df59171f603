import shutil
from dataclasses import replace

import networkx as nx
import polars as pl
import pytest
from pyoxigraph import RdfFormat, parse
from typer.testing import CliRunner

import alignkit
from alignkit.cli.app import app


def frame(*rows):
    return pl.DataFrame(rows, ["entity", "graph", "node"], orient="row")


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output


def entity_of(merge, node):
    return merge.entities.filter(node=node)["entity"].item()


def test_three_graphs_give_one_consistent_set_of_entities(merged, views):
    truth = pl.read_csv(views[0].with_name("truth.tsv"), separator="\t")
    entities = pl.read_csv(merged.folder / "entities.tsv", separator="\t")
    assert entities.columns == ["entity", "graph", "node", "confidence"]
    assert sorted(entities["node"]) == sorted(truth["node"])
    assert not entities.select("entity", "graph").is_duplicated().any()
    assert merged.metrics["matches_complete"]["f1"] > 0.97
    assert merged.metrics["memberships_complete"]["ece"] < 0.03
    assert alignkit.evaluate(merged.folder / "entities.tsv", truth) == merged.metrics


def test_a_wrong_seed_is_rejected_and_two_graphs_need_no_seeds_of_their_own(views, tmp_path):
    trusted = pl.read_csv(views[0].with_name("trusted.tsv"), separator="\t")
    whole = trusted.filter(pl.len().over("entity") == 3)
    first, second = whole["entity"].unique().sort()[:2]
    # b is seeded with a and with c, under other entities. One seed names another's node.
    with_a = whole.filter(pl.col("graph") != "c", pl.col("entity") % 2 == first % 2)
    with_c = whole.filter(pl.col("graph") != "a", pl.col("entity") % 2 != first % 2)
    wrong = frame(
        *[
            (999, *whole.filter(entity=e, graph=g).row(0)[1:])
            for e, g in [(first, "a"), (second, "b")]
        ]
    )
    merge = alignkit.merge(views[::-1], pl.concat([with_a, with_c, wrong]), out=tmp_path)
    assert merge.info["pairs"] == [["a", "b"], ["b", "c"]]
    assert merge.evaluate(views[0].with_name("truth.tsv"))["matches"]["f1"] > 0.9
    seeds = pl.read_csv(tmp_path / "seeds.tsv", separator="\t")
    assert seeds.filter(seed=999)["verdict"].to_list() == ["rejected"] * 2


def test_explain_names_the_other_members_and_shows_the_evidence(merged):
    one, other, third = merged.entities.filter(entity=0)["node"]
    text = command("explain", merged.folder, f"b:{other}", one)
    assert f"b:{other} is in entity 0" in text
    assert f"c:{third}" in text
    explained = merged.explain(one)
    nearly = explained.members.with_columns(confidence=0.999999)
    assert "with confidence 99.9%." in repr(replace(explained, members=nearly))
    assert merged.explain(other, one).evidence.source == one
    with pytest.raises(alignkit.InputError, match="No graph has a node 'nobody'"):
        merged.explain("nobody")


def test_a_review_sheet_changes_the_next_merge_and_its_answers_carry_on(merged, views, tmp_path):
    sheet = pl.read_csv(merged.review(4, tmp_path / "sheet.tsv"), separator="\t")
    assert sheet["confidence"].is_between(0.01, 0.99).all()
    source, target = sheet.filter(verdict="candidate").row(0)[:2]
    found = merged.entities.filter(pl.col("confidence") < 1, pl.len().over("entity") == 3)
    one, other = found["node"][:2]
    answers = pl.DataFrame(
        {"source": [source, one], "target": [target, other], "answer": ["yes", "no"]}
    )
    given = {"trusted": views[0].with_name("trusted.tsv")}
    second = alignkit.merge(views, **given, answers=answers, previous=merged, out=tmp_path / "2")
    assert entity_of(second, source) == entity_of(second, target)
    assert entity_of(second, one) != entity_of(second, other)
    changes = pl.read_csv(tmp_path / "2/changes.tsv", separator="\t")
    assert "answer or trusted entity" in changes["reason"]

    third = alignkit.merge(views, **given, previous=tmp_path / "2", out=tmp_path / "3")
    assert third.entities.equals(second.entities)
    assert pl.read_csv(tmp_path / "3/answers.tsv", separator="\t").equals(answers.sort(pl.all()))
    assert pl.read_csv(tmp_path / "3/changes.tsv", separator="\t").is_empty()


def test_entity_ids_outlive_new_and_lost_nodes_and_are_not_used_again(merged, views, tmp_path):
    gone = merged.entities.filter(pl.col("entity") == pl.max("entity"))["node"].item()
    for path in views:
        lines = [line for line in path.read_text().splitlines() if gone not in line.split()]
        (tmp_path / f"{path.stem}.next.tsv").write_text(
            "\n".join([*lines, f"{path.stem}900\t{path.stem}901\n"])
        )
    trusted = views[0].with_name("trusted.tsv")
    later = alignkit.merge(
        list(tmp_path.iterdir()), trusted=trusted, previous=merged, out=tmp_path / "run"
    )
    both = later.entities.join(merged.entities, ["graph", "node"])
    assert (both["entity"] == both["entity_right"]).mean() > 0.98
    changes = pl.read_csv(later.folder / "changes.tsv", separator="\t")
    assert changes.filter(change="removed").select("node", "reason").rows() == [
        (gone, "node removed")
    ]
    assert changes.filter(change="added")["entity"].min() > merged.entities["entity"].max()


def test_the_merged_graph_keeps_every_edge_with_its_source(merged, tmp_path):
    graphs = merged.collection.graphs
    edges = pl.read_csv(merged.export("tables", tmp_path / "tables") / "edges.csv")
    assert dict(edges["graph"].value_counts().rows()) == {
        n: len(g.heads) for n, g in graphs.items()
    }
    assert edges["source"].to_list() == [entity_of(merged, node) for node in edges["source_node"]]

    graph = nx.read_graphml(
        command("export", merged.folder, "--format", "graphml", "--out", tmp_path).strip()
    )
    assert (len(graph), len(graph.edges)) == (merged.info["summary"]["entities"], len(edges))
    assert graph.nodes["0"]["id:a"] == merged.entities["node"][0]

    quads = list(parse(path=merged.export("rdf", tmp_path), format=RdfFormat.N_QUADS))
    in_a = [
        q
        for q in quads
        if (q.graph_name.value, q.predicate.value) == ("urn:alignkit:graph:a", "urn:alignkit:edge")
    ]
    assert len(in_a) == 2 * len(graphs["a"].heads)


def test_a_cut_leaves_doubtful_members_alone(merged, tmp_path):
    members = pl.read_csv(merged.export("tables", tmp_path, 1.0) / "members.csv")
    assert (
        members.filter(pl.len().over("entity") > 1)["confidence"].to_list()
        == [1] * merged.info["summary"]["seeds_trusted"]
    )
    pairs = pl.read_csv(merged.export("csv", tmp_path))
    assert (
        len(pairs)
        == merged.entities.group_by("entity")
        .len()
        .select((pl.col("len") * (pl.col("len") - 1) // 2).sum())
        .item()
    )


def test_a_run_of_two_graphs_exports_values_with_their_source(tmp_path):
    graphs = [nx.path_graph([f"http://{side}.example/{n}" for n in "xyz"]) for side in "ab"]
    for graph, colour in zip(graphs, ['r<e>d "\x01', "blue"], strict=True):
        nx.set_node_attributes(graph, colour, "colour")
    trusted = [("http://a.example/x", "http://b.example/x")]
    found = alignkit.solve(
        alignkit.load_problem(*graphs, trusted=trusted), overrides=["names=none"]
    )
    values = pl.read_csv(found.export("tables", tmp_path, 1.0) / "values.csv").filter(entity=0)
    assert sorted(values.select("graph", "value").rows()) == [
        ("source", 'r<e>d "\x01'),
        ("target", "blue"),
    ]
    assert (
        nx.read_graphml(found.export("graphml", tmp_path, 1.0)).nodes["0"]["target.colour"]
        == "blue"
    )
    same = (
        "<urn:alignkit:entity:0> <http://www.w3.org/2002/07/owl#sameAs> <http://b.example/x> "
        "<urn:alignkit:graph:target> ."
    )
    assert same in found.export("rdf", tmp_path, 1.0).read_text()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seeds": frame((1, "a", "a1"), (1, "bb", "b1"))}, "Unknown graph 'bb'. Did you mean 'b'"),
        ({"seeds": frame((1, "a", "x"), (1, "b", "y"))}, "'x' is not a node of its graph"),
        ({"seeds": pl.DataFrame({"entity": ["1"], "node": ["b1"]})}, "entity, graph and node"),
        ({"trusted": frame((1, "a", "a1"), (1, "a", "a2"))}, "allow it with --duplicates a"),
        ({"duplicates": ["d"]}, "--duplicates: Unknown graph 'd'"),
        ({"overrides": ["graphs.d.header=true"]}, "Unknown graph 'd'"),
        ({"overrides": ["graphs.a.nodes=absent.csv"]}, "absent.csv"),
        ({"overrides": ["data.target_header=true"]}, "does not go with merge"),
        ({"overrides": ["data.validation=truth.tsv"]}, "does not go with merge"),
        ({"overrides": ["graphs.a.nodes=010"]}, "^010: no such file"),
        ({"overrides": ["matcher=nearest"]}, "a and b: There are no seeds"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(views, tmp_path, given, message):
    with pytest.raises(alignkit.InputError, match=message):
        alignkit.merge(views, **given, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_reading_error_names_the_key_for_that_graph_alone(tmp_path):
    rows = "id,name\n1,Besançon\n2,Saint-Étienne\n3,Orléans\n"
    files = [tmp_path / "new.csv", tmp_path / "old.csv"]
    for file, encoding in zip(files, ("utf-8", "cp1252"), strict=True):
        file.write_text(rows, encoding)
    with pytest.raises(alignkit.InputError, match=r"graphs\.old\.encoding"):
        alignkit.merge(files, out=tmp_path / "run")
    merge = alignkit.merge(files, overrides=["graphs.old.encoding=cp1252"], out=tmp_path / "run")
    assert merge.info["graph_keys"] == {"graphs.old.encoding": "cp1252"}


def test_two_graphs_of_one_name_and_a_previous_run_of_others_are_refused(merged, views, tmp_path):
    twin = shutil.copy(views[1], tmp_path / "a.2024.tsv")
    with pytest.raises(alignkit.InputError, match="Two graphs have the name 'a'"):
        alignkit.merge([views[0], twin])
    with pytest.raises(alignkit.InputError, match="other data: in the graph a"):
        alignkit.merge([twin, views[2]], previous=merged)
    with pytest.raises(alignkit.InputError, match="is a run of two graphs"):
        alignkit.merge(views, previous=merged.pair("a", "b").folder)
    with pytest.raises(alignkit.InputError, match="is a merge"):
        alignkit.align(*views[:2], previous=merged.folder)


def test_a_stopped_merge_resumes_and_a_cut_table_is_noticed(merged, views, tmp_path):
    folder = shutil.copytree(merged.folder, tmp_path / "run")
    table = folder / "entities.tsv"
    table.write_text("".join(table.read_text().splitlines(keepends=True)[:99]))
    with pytest.raises(alignkit.InputError, match="it has 98 rows"):
        alignkit.open_run(folder).export("csv")

    for path in folder / "run.json", folder / "pairs/b+c/run.json":
        path.unlink()
    finished = (folder / "pairs/a+b/run.json").stat().st_mtime_ns
    trusted = views[0].with_name("trusted.tsv")
    assert "691 nodes" in command(
        "merge", *views, "seed=0", "--trusted", trusted, "--out", folder, "--resume"
    )
    assert alignkit.open_run(folder).entities.equals(merged.entities)
    assert (folder / "pairs/a+b/run.json").stat().st_mtime_ns == finished
