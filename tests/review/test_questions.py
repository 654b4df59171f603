import numpy as np
import polars as pl

from alignkit import Alignment, Graph, Problem, Seeds
from alignkit.core.problem import no_pairs
from alignkit.io.readers.columns import PAIRS, recognised
from alignkit.results.tables import SCHEMAS
from alignkit.review.index import ResultIndex
from alignkit.review.questions import choose_questions
from alignkit.review.records import MOST_FIELDS, with_fields


def asked(size, edges, confidence):
    """The order of the questions, where the first nodes are matched to themselves."""
    heads, tails = np.array(edges, np.int32).reshape(-1, 2).T
    graph = Graph([str(node) for node in range(size)], heads, tails, 0 * heads)
    matched = graph.ids[: len(confidence)]
    run = Alignment(
        problem=Problem(graph, graph, Seeds(no_pairs(), np.empty(0, bool), np.empty(0))),
        matches=pl.DataFrame({"source": matched, "target": matched, "confidence": confidence}),
        seeds=SCHEMAS["seeds"].to_frame(),
        candidates=SCHEMAS["candidates"].to_frame(),
        recipe={"matcher": {"name": "nearest"}},
        info={},
        contributions=None,
    )
    return choose_questions(ResultIndex(run), len(confidence))[:, 0].tolist()


def test_doubtful_pairs_with_needy_neighbours_come_first_and_do_not_overlap():
    # 0 and 1 share eight unmatched leaves; 2 has seven; 3 has one; 4 has twenty but is sure.
    leaves = [range(5, 13), range(5, 13), range(13, 20), [20], range(21, 41)]
    edges = [(hub, leaf) for hub, own in enumerate(leaves) for leaf in own]
    assert asked(41, edges, [0.5, 0.55, 0.75, 0.5, 0.999]) == [0, 2, 1, 3, 4]


def test_records_with_no_edges_are_asked_about_by_their_doubt():
    assert asked(4, [], [0.999, 0.9, 0.5, 0.7]) == [2, 3, 1, 0]


def test_fields_stand_side_by_side_under_names_that_can_be_read_back():
    sheet = pl.DataFrame({"source": ["s"], "target": ["t"]})
    sheet = sheet.with_columns(source_name=pl.lit(None, pl.String), target_name=pl.lit("Ada"))
    many = {f"p{at}": "x" for at in range(MOST_FIELDS)}
    ours = {"id": "7", "first name": "Ada", "last name": "King", **many, "town": "Leeds"}
    sides = ours, {"id": "8", "town": "York"}
    values = [pl.DataFrame({"node": 0, "field": [*s], "value": [*s.values()]}) for s in sides]
    row = with_fields(sheet, np.zeros((1, 2), np.int64), values).row(0, named=True)
    assert list(row.values())[:6] == ["s", "t", "Ada King", "Ada", "7", "8"]
    assert (row["source_town"], row["target_town"]) == ("Leeds", "York")
    assert row["source_other fields"].endswith(f"p{MOST_FIELDS - 1}: x")
    assert recognised(list(row), PAIRS)["source"] == [0]
