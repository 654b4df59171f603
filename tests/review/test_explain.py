import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit import Graph, InputError, Problem, Seeds
from alignkit.core.graph import LITERALS
from alignkit.core.problem import no_pairs
from alignkit.review.records import records

pytestmark = pytest.mark.xdist_group("review")


def test_explain_shows_the_match_and_its_neighbours(run, cli):
    source, target, _ = run.matches.row(200)
    explanation = run.explain(source)
    assert explanation.target == target
    agreeing = explanation.neighbours.filter(status="agreeing")
    assert len(agreeing) == explanation.candidates.filter(target=target)["agreeing"].item() > 0
    assert len(agreeing.join(run.matches, ["source", "target"])) == len(agreeing)
    printed = cli("explain", run.folder, source).stdout
    strongest = explanation.contributions["feature"][0]
    assert all(name in printed for name in [target, strongest, *agreeing["source"][:3]])


def test_the_released_columns_remain(run, tmp_path):
    evidence = ["verdict", "confidence", "agreeing", "conflicting", "name_similarity"]
    names, pair = ["source_name", "target_name"], ["source", "target"]
    explanation = run.explain(run.matches["source"][0])
    assert explanation.candidates.columns == [*pair, *names, *evidence, "score", "rank"]
    ends = ["source", "source_relation", "target", "target_relation"]
    assert explanation.neighbours.columns == ["status", *ends, "match", "confidence"]
    header = run.review(1, tmp_path / "sheet.tsv").read_text().splitlines()[0]
    assert header.split()[:10] == [*pair, "answer", *names, *evidence]


def test_the_shares_are_the_models_with_the_greatest_first(run):
    match = run.matches.tail(1)
    shares = run.explain(match["source"].item()).contributions
    [values] = run.contributions.at(run.pairs(match))
    assert dict(shares.rows()) == dict(zip(run.contributions.features, values, strict=True))
    assert shares["log_odds"].is_sorted(descending=True)


def test_explain_a_rejected_seed_and_a_trusted_one(run):
    for verdict, shown in ("rejected", "rejected seed, confidence"), ("trusted", "trusted\n"):
        source, target, *_ = run.seeds.filter(verdict=verdict).row(0)
        assert f"): {shown}" in str(run.explain(source, target))


def test_explain_says_why_a_node_has_no_match(run):
    nodes = run.unmatched.filter(graph="source")
    for _, node, reason, *_ in nodes.row(0), nodes.row(-1):
        assert run.explain(node).reason == reason
        assert reason in str(run.explain(node))


def test_a_pair_that_the_model_never_weighed_has_no_shares(run):
    explanation = run.explain(run.matches["source"][-1], run.matches["target"][0])
    assert explanation.contributions.is_empty()
    assert "no shares" in str(explanation)


def test_explain_helps_with_an_unknown_id(run):
    source, target, _ = run.matches.row(0)
    with pytest.raises(InputError, match=f"Did you mean '{source}"):
        run.explain(source.rpartition("/")[2].lower())
    with pytest.raises(InputError, match="in the other graph"):
        run.explain(target)


def test_fields_that_correspond_share_a_row():
    def graph(*values):
        none = np.empty(0, np.int32)
        literals = pl.DataFrame([(0, *value) for value in values], LITERALS, orient="row")
        return Graph(["a"], none, none, none, literals=literals)

    source = graph(("born", "1815"), ("first", "Ada"), ("last", "King"), ("note", "countess"))
    target = graph(("born", "1816"), ("http://x.example/full", "Ada King"), ("town", "London"))
    compared = [{"source": ["first", "last"], "target": ["http://x.example/full"]}]
    result = alignkit.Alignment(
        problem=Problem(source, target, Seeds(no_pairs(), np.empty(0, bool), np.empty(0))),
        model={"fields": {"comparisons": [*compared, {"source": [], "target": []}]}},
    )
    titles, tables = records(result, [np.ones(1, bool)] * 2)
    ours, theirs = ({titles[field]: value for _, field, value in t.iter_rows()} for t in tables)
    assert ours == {"first, last / full": "Ada; King", "born": "1815", "note": "countess"}
    assert theirs == {"first, last / full": "Ada King", "born": "1816", "town": "London"}
