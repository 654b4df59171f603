"""What an earlier merge gives today's: its answers and its entity ids."""

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.errors import InputError
from alignkit.core.pairs import among, distinct, unshared
from alignkit.entities.knowledge import Knowledge
from alignkit.fields.agglomeration import components
from alignkit.results.merged.collection import Collection
from alignkit.results.result import Result
from alignkit.runs.updates.changes import first_reason, kind_of_change
from alignkit.runs.updates.revision import Revision


class PreviousMerge:
    """An earlier merge, held against today's graphs, of which some may be new.

    Attributes:
        forward: each earlier node's number today, or -1.
        entity: (N,) each node's earlier entity, or -1.
    """

    def __init__(self, merge: Result, collection: Collection) -> None:
        self.merge, self.collection, old = merge, collection, merge.collection
        self.revisions = {
            name: Revision(old.graphs[name], graph)
            for name, graph in collection.graphs.items()
            if name in old.graphs
        }
        if not self.revisions:
            raise InputError(
                f"--previous is a merge of other graphs: {', '.join(old.names)}. Today's files "
                "need the same names, up to the first dot."
            )
        for name, revision in self.revisions.items():
            revision.check_related(f"the graph {name}")
        self.forward = collection.numbers(old.nodes)
        self.entity = np.full(collection.size, -1)
        self.entity[self.forward[self.forward >= 0]] = merge.entity[self.forward >= 0]

    def answers(
        self, today: Knowledge, withdrawn: Ints | None = None
    ) -> tuple[Ints, Ints, list[str]]:
        """The earlier answers of yes and of no that still apply, and warnings about the others."""
        known, owner = self.merge.known, self.collection.owner
        answered = known["answered"]
        if withdrawn is not None:
            answered = answered[~among(np.sort(self.forward[answered], axis=1), withdrawn)]
        said_no = among(answered, known["forbidden"])
        yes, no = self._moved(answered[~said_no]), self._moved(answered[said_no])
        # An earlier yes goes if the group that it would help to make is one that today forbids.
        groups = components(len(owner), np.r_[today.trusted, yes])
        members = pl.DataFrame({"group": groups, "graph": owner})
        clash = members.is_duplicated().to_numpy() & today.single[owner]
        split = groups[today.forbidden]
        barred = np.r_[groups[clash], split[split[:, 0] == split[:, 1], 0]]
        yes = yes[~np.isin(groups[yes[:, 0]], barred)]
        ends = components(len(owner), np.r_[today.trusted, yes])[no]
        no = no[ends[:, 0] != ends[:, 1]]
        lost = len(said_no) - len(yes) - len(no)
        why = "a node is gone or today's inputs overrule them"
        return yes, no, [f"{lost:,} earlier answers are left out, since {why}."] * bool(lost)

    def kept_ids(self, clusters: Ints) -> Ints:
        """(N,) entity ids for clusters that are numbered from 0.

        An earlier id goes to the cluster with most of its nodes, and is never used for another.
        """
        shared = pl.DataFrame({"cluster": clusters, "id": self.entity}).filter(pl.col("id") >= 0)
        ranked = shared.group_by(pl.all()).len().sort(-pl.col("len").cast(int), "id", "cluster")
        ids, used = np.full(clusters.max() + 1, -1), set()
        for cluster, earlier, _ in ranked.iter_rows():
            if ids[cluster] < 0 and earlier not in used:
                ids[cluster] = earlier
                used.add(earlier)
        ids[ids < 0] = self.merge.info["next_entity"] + np.arange((ids < 0).sum())
        return ids[clusters]

    def changes(self, entity: Ints, confidence: Floats, today: Knowledge) -> pl.DataFrame:
        """A row for each node that is new, gone, or in another entity."""
        collection, size = self.collection, self.collection.size
        now = collection.nodes.with_columns(entity=entity, confidence=confidence)
        before = self.merge.entities.rename(
            lambda n: n if n in ("graph", "node") else f"previous_{n}"
        )
        known = self.merge.known
        old = self._moved(np.r_[known["trusted"], known["forbidden"]])
        settled = unshared(np.r_[today.trusted, today.forbidden], old)

        def revised(part: str) -> Mask:
            return np.concatenate(
                [
                    getattr(self.revisions[name], part)
                    if name in self.revisions
                    else np.ones(g.size, bool)
                    for name, g in collection.graphs.items()
                ]
            )

        def with_any(marked: Mask) -> Mask:
            """The nodes that share an entity, today's or the earlier, with a marked one."""
            earlier = self.entity[marked]
            return np.isin(entity, entity[marked]) | np.isin(self.entity, earlier[earlier >= 0])

        reasons = {
            "new node": self.entity < 0,
            "answer or trusted entity": with_any(np.bincount(settled.ravel(), minlength=size) > 0),
            "linked by a new node": with_any(self.entity < 0),
            "a member was removed": np.isin(self.entity, self.merge.entity[self.forward < 0]),
            "values changed": with_any(revised("new_values")),
            "edges changed": with_any(revised("new_edges")),
        }
        return (
            now.with_columns(reason=first_reason(reasons))
            .join(before, ["graph", "node"], "full", coalesce=True)
            .filter(pl.col("entity").ne_missing(pl.col("previous_entity")))
            .select(
                kind_of_change(pl.col("previous_entity"), pl.col("entity")).alias("change"),
                pl.exclude("reason"),
                pl.col("reason").fill_null("node removed"),
            )
            .sort("change", "graph", "node")
        )

    def _moved(self, pairs: Ints) -> Ints:
        moved = np.sort(self.forward[pairs], axis=1)
        return distinct(moved[moved[:, 0] >= 0])
