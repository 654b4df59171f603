"""What `robust` gains from names and attributes.

    python -m benchmarks.similarity [--semantic]

Benchmarks have 40% wrong seeds and none trusted. Data is looked for under ALIGNKIT_DATA.
"""

import argparse
import os
import tempfile
from pathlib import Path

import alignkit
from benchmarks.harness import print_table

TEXT = ("dbp15k/fr_en", "dbp15k/ja_en", "dbp15k/zh_en", "networks/ACM-DBLP_0.2")
SEMANTIC = ("dbp15k/zh_en",)


def figures(run: alignkit.Run) -> dict[str, float]:
    metrics = run.metrics
    found = {"hits@1": metrics["all_nodes"]["hits@1"], "F1": metrics["matches_complete"]["f1"]}
    if "seeds" in metrics:
        found["seed F1"] = metrics["seeds"]["f1"]
    return found | {"seconds": run.info["seconds"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--semantic", action="store_true")
    cases = [(dataset, "text") for dataset in TEXT] + [(TEXT[-1], "none")]
    cases += [(dataset, "semantic") for dataset in SEMANTIC if parser.parse_args().semantic]
    rows, anatomy = [], Path(os.environ["ALIGNKIT_DATA"], "anatomy")
    for seeds in (None, anatomy / "LPHOM-anatomy-2016.rdf"):
        with tempfile.TemporaryDirectory() as out:
            graphs = anatomy / "mouse.owl", anatomy / "human.owl"
            run = alignkit.align(*graphs, seeds, test=anatomy / "reference.rdf", out=out)
            task = f"anatomy, {'LPHOM' if seeds else 'no'} seeds"
            rows.append({"task": task, "names": "text"} | figures(run))
    for dataset, names in cases:
        with tempfile.TemporaryDirectory() as out:
            run = alignkit.train("robust", {"data.dataset": dataset, "names": names}, out=out)
            rows.append({"task": dataset, "names": names} | figures(run))
    print_table(rows)


if __name__ == "__main__":
    main()
