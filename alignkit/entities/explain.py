"""Why a node is in its entity."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from alignkit.arrays import Ints
from alignkit.core.errors import InputError
from alignkit.core.pairs import among
from alignkit.results.merged.collection import Collection
from alignkit.results.result import Result
from alignkit.results.summary import percent
from alignkit.review.explain import broken_rule
from alignkit.review.explanation import Explanation

RIVALS = 5


@dataclass(frozen=True, eq=False, repr=False)
class EntityExplanation:
    """Print it, or read its parts.

    Attributes:
        entity: the node's.
        members: `graph`, `node`, `label` and `confidence` of the node and then of the entity's
            other members, with the `link` that the model gives each to the node.
        rivals: the same and `entity`, for the nodes of other entities that it has links to.
        evidence: the explanation of one link; None if there is no link.
    """

    entity: int
    members: pl.DataFrame
    rivals: pl.DataFrame
    evidence: Any

    def __repr__(self) -> str:
        own, *others = self.members.iter_rows(named=True)
        state = f"is in entity {self.entity}" if others else f"is alone in entity {self.entity}"
        lines = [f"{_titled(own)} {state}, with confidence {_sure(own)}."]
        if others:
            lines += ["", "The other members"]
            lines += [f"  {_titled(o)}: confidence {_sure(o)}, {_link(o)}" for o in others]
        if len(self.rivals):
            lines += ["", "Links that were not followed"]
            rivals = self.rivals.iter_rows(named=True)
            lines += [f"  {_titled(r)}, in entity {r['entity']}: {_link(r)}" for r in rivals]
        return "\n".join(lines + ([] if self.evidence is None else ["", repr(self.evidence)]))


def explain(merge: Result, node_id: str, other_id: str | None = None) -> EntityExplanation:
    """The evidence is for `other_id`, or else for the strongest link, first within the entity."""
    collection = merge.collection
    node = _node(collection, str(node_id))
    link = merge.links.matrix[[node]].toarray()[0]
    at_home = merge.entity == merge.entity[node]
    near = np.flatnonzero((at_home | (link > 0)) & (np.arange(collection.size) != node))
    near = np.r_[node, near[np.lexsort((-link[near], ~at_home[near]))]]
    table = collection.nodes[near].with_columns(
        label=collection.labels[near],
        entity=merge.entity[near],
        confidence=merge.confidence[near],
        link=link[near],
    )
    others = near[link[near] > 0] if other_id is None else [_node(collection, str(other_id))]
    evidence = None
    if len(others):
        pair = np.sort([[node, int(others[0])]])
        graphs, ids = collection.nodes[pair[0]]
        evidence = (
            merge.pair(*graphs).explain(*ids) if merge.model is None else _evidence(merge, pair)
        )
    members, rivals = table.filter(at_home[near]), table.filter(~at_home[near])
    return EntityExplanation(
        int(merge.entity[node]), members.drop("entity"), rivals.head(RIVALS), evidence
    )


def _evidence(merge: Result, pair: Ints) -> Explanation:
    """For two rows (1, 2) of tables that were merged as one problem."""
    collection, (one, other) = merge.collection, pair[0].tolist()
    graphs, same = list(collection.graphs.values()), merge.entity[one] == merge.entity[other]
    records = []
    for side, node in ("source", one), ("target", other):
        at = collection.owner[node]
        name, own = collection.names[at], node - collection.starts[at]
        graph = graphs[at].with_values_of(np.arange(graphs[at].size) == own)
        values = graph.values.filter(node=own)
        fields = {
            key: f["name"] for f in merge.info["schema"] for key in f["columns"].get(name, [])
        }
        rows = values.group_by(field=pl.col("key").replace(fields), maintain_order=True)
        records.append(rows.agg(pl.col("value").str.join(" ").alias(side)))
    shares = pl.DataFrame(
        {"feature": merge.contributions.features, "log_odds": merge.contributions.at(pair)[0]}
    )
    members = np.flatnonzero(np.isin(merge.entity, merge.entity[pair]))
    held = [
        (at, graph, members[collection.owner[members] == at] - collection.starts[at])
        for at, graph in enumerate(graphs)
    ]
    verdict = "match" if same else "candidate"
    for name, word in ("trusted", "trusted"), ("forbidden", "answered no"):
        verdict = word if among(pair, merge.known[name])[0] else verdict
    link = float(merge.links.matrix[one, other])
    row = {
        "source": collection.ids[one],
        "target": collection.ids[other],
        "source_name": collection.labels[one],
        "target_name": collection.labels[other],
        "rank": 1,
        "score": link,
        "verdict": verdict,
        "confidence": float(merge.confidence[pair].min()) if same else link,
    }
    return Explanation(
        source=collection.ids[one],
        target=collection.ids[other],
        candidates=pl.DataFrame(
            [row], schema_overrides={"source_name": pl.String, "target_name": pl.String}
        ),
        neighbours=pl.DataFrame(),
        contributions=shares.drop_nans().sort(pl.col("log_odds").abs(), descending=True),
        fields=records[0].join(
            records[1], "field", "full", coalesce=True, maintain_order="left_right"
        ),
        reason=None,
        rule=None if same else broken_rule(merge, held),
    )


def _node(collection: Collection, text: str) -> int:
    found = collection.find(text)
    if not found:
        raise InputError(f"No graph has a node {text!r}. Ids look like {collection.ids[0]!r}.")
    if len(found) > 1:
        spelled = " or ".join(map(repr, collection.ids[found]))
        raise InputError(f"Several graphs have a node {text!r}. Write {spelled}.")
    return found[0]


def _titled(row: dict[str, Any]) -> str:
    label = "" if row["label"] in (None, row["node"]) else f" ({' '.join(row['label'].split())})"
    return f"{row['graph']}:{row['node']}{label}"


def _sure(row: dict[str, Any]) -> str:
    return "100% (trusted)" if row["confidence"] == 1 else percent(row["confidence"])


def _link(row: dict[str, Any]) -> str:
    return f"link {percent(row['link'])}" if row["link"] else "no direct link"
