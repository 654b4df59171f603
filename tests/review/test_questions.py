from types import SimpleNamespace

import numpy as np
import polars as pl

from alignkit import Graph, Problem, Seeds
from alignkit.core.problem import no_pairs
from alignkit.results.tables import SCHEMAS
from alignkit.review.findings import Findings
from alignkit.review.questions import choose_questions


def test_doubtful_pairs_with_needy_neighbours_come_first_and_do_not_overlap():
    # 0 and 1 share eight unmatched leaves; 2 has seven; 3 has one; 4 has twenty but is sure.
    leaves = [range(5, 13), range(5, 13), range(13, 20), [20], range(21, 41)]
    heads, tails = np.array([(hub, leaf) for hub, own in enumerate(leaves) for leaf in own]).T
    graph = Graph([str(node) for node in range(41)], heads, tails, 0 * heads)
    hubs = graph.ids[:5]
    run = SimpleNamespace(
        problem=Problem(graph, graph, Seeds(no_pairs(), np.empty(0, bool), np.empty(0))),
        matches=pl.DataFrame(
            {"source": hubs, "target": hubs, "confidence": [0.5, 0.55, 0.75, 0.5, 0.999]}
        ),
        seeds=SCHEMAS["seeds"].to_frame(),
        candidates=SCHEMAS["candidates"].to_frame(),
        scores=None,
    )
    assert choose_questions(Findings(run), 5)[:, 0].tolist() == [0, 2, 1, 3, 4]
