"""`alignkit merge` on the data under ALIGNKIT_DATA, beside two simpler uses of its pairwise runs.

python -m benchmarks.merge [dbp-5l] [music] [people] [generated] [--keep DIR]

`pairwise` scores the runs' matches as they are. `greedy` joins the surest matches first and refuses
two nodes of one graph. `generated` is four views of a power-law graph, each with 70% of its nodes.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import alignkit
from alignkit.fields.agglomeration import components
from alignkit.io.datasets.generate import power_law_pair
from alignkit.review.evaluation.entities import entity_metrics, pair_metrics, pairs_within
from benchmarks import harness

DATA = Path(os.environ.get("ALIGNKIT_DATA", ""))
Task = tuple[list[str | Path], pl.DataFrame]  # the command's arguments, and the true entities


def with_seeds(flag: str, seeds: pl.DataFrame, folder: Path) -> list[str | Path]:
    seeds.write_csv(folder / "seeds.tsv", separator="\t")
    return [flag, folder / "seeds.tsv"]


def dbp_5l(folder: Path) -> Task:
    truth = pl.read_csv(DATA / "many/dbp-5l/truth.tsv", separator="\t")
    trusted = with_seeds("--trusted", truth.filter(pl.col("entity") < 869), folder)
    return [*(DATA / "many/dbp-5l").glob("??.tsv"), *trusted], truth


def music(folder: Path) -> Task:
    truth = pl.read_csv(DATA / "many/music/truth.tsv", separator="\t")
    return [*(DATA / "many/music").glob("*.csv")], truth


def people(folder: Path) -> Task:
    data = DATA / "records/people-duplicates"
    pairs = pl.read_csv(data / "truth.csv").select(entity="source", a="source", b="target")
    truth = pairs.unpivot(index="entity", variable_name="graph", value_name="node").unique()
    return [data / "a.csv", data / "b.csv", "--duplicates", "b"], truth


def generated(folder: Path, size: int = 3000) -> Task:
    whole, rng, rows = power_law_pair(size, 7 * size, keep=1).source, np.random.default_rng(0), []
    for name in "abcd":
        present, ids = rng.random(size) < 0.7, name + pl.Series(rng.permutation(size)).cast(str)
        seen = present[whole.heads] & present[whole.tails] & (rng.random(len(whole.heads)) < 0.8)
        ends = {"source": ids[whole.heads[seen]], "target": ids[whole.tails[seen]]}
        pl.DataFrame(ends).write_csv(folder / f"{name}.csv")
        nodes = np.union1d(whole.heads[seen], whole.tails[seen])
        rows.append(pl.DataFrame({"entity": nodes, "graph": name, "node": ids[nodes]}))
    truth = pl.concat(rows)
    seeds = truth.filter(pl.col("entity") < size // 4)
    # A fifth of the seeds' rows name a random node of their graph.
    other = pl.col("node").shuffle(0).over("graph")
    seeds = seeds.with_columns(
        node=pl.when(pl.Series(rng.random(len(seeds)) < 0.2)).then(other).otherwise("node")
    )
    return [*folder.glob("?.csv"), *with_seeds("--seeds", seeds, folder)], truth


def greedy(merge: alignkit.Merge) -> np.ndarray:
    links, owner = merge.links, merge.collection.owner
    single = {at for at, graph in enumerate(merge.info["graphs"]) if not graph["duplicates"]}
    group = [[node] for node in range(len(owner))]
    order = np.argsort(-links.probability)[: (links.probability > 0.5).sum()]
    for one, other in ((group[u], group[v]) for u, v in links.pairs[order]):
        if one is not other and not single & set(owner[one]) & set(owner[other]):
            one += other
            for node in other:
                group[node] = one
    return np.array([members[0] for members in group])


def scores(merge: alignkit.Merge, truth: pl.DataFrame, complete: bool) -> dict[str, float]:
    nodes, owner = merge.collection.numbers(truth), merge.collection.owner
    true_pairs = nodes[pairs_within(truth["entity"].rank("dense").to_numpy())]
    true = components(len(owner), true_pairs[(true_pairs >= 0).all(1)])
    given, wanted = np.r_[merge.known["trusted"], merge.known["seeds"]], pairs_within(true)
    claims = {
        "pairwise": merge.links.pairs[merge.links.probability > 0.5],
        "greedy": pairs_within(greedy(merge)),
    }
    row = {
        name: pair_metrics(pairs, wanted, owner, given)["matches"]["f1"]
        for name, pairs in claims.items()
    }
    metrics = entity_metrics(merge.entity, merge.confidence, true, owner, given)
    members = metrics["memberships_complete" if complete else "memberships"]
    return row | {
        "merge": metrics["matches"]["f1"],
        "all pairs": metrics["matches_complete"]["f1"],
        "mean confidence": members["mean_confidence"],
        "precision": members["precision"],
        "ece": members["ece"],
    }


def main() -> None:
    tasks = {"dbp-5l": dbp_5l, "music": music, "people": people, "generated": generated}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=list(tasks))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to leave the merges")
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.tasks:
            (folder := (arguments.keep or Path(scratch)) / name).mkdir(parents=True)
            words, truth = tasks[name](folder)
            cost = harness.measure([*harness.ALIGNKIT, "merge", *words, "--out", folder / "run"])
            found = scores(alignkit.open_run(folder / "run"), truth, complete=name != "dbp-5l")
            rows.append({"data": name} | found | cost)
    harness.print_table(rows)


if __name__ == "__main__":
    main()
