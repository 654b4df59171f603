"""The tables of docs/cpuga.md: CPUGA and REA on DBP15K, beside the paper's figures.

    python -m benchmarks.cpuga [TABLE ...] [--jobs N] [--out DIR] [--baseline COMMAND]

Each table is a sweep, so finished runs are kept. `cost` times one run of each recipe.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import alignkit
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from benchmarks.harness import parser, print_table, run_alignkit, run_baseline, write_task

ZH, JA, FR = (f"dbp15k/{language}_en" for language in ("zh", "ja", "fr"))
HANDLERS = ["cpuga", "rea", "none", "trusted_only"]
METRICS = {
    "Hits@1": "test_nodes.hits@1",
    "MRR": "test_nodes.mrr",
    "seed F1": "seeds.f1",
    "all_nodes Hits@1": "all_nodes.hits@1",
}
#: Hits@1, MRR and seed F1, from the paper's Tables 2 and 3.
PAPER = {
    ("cpuga", ZH): ".306 / .397 / .844",
    ("cpuga", JA): ".312 / .406 / .841",
    ("cpuga", FR): ".321 / .424 / .847",
    ("rea", ZH): ".289 / .380 / .812",
    ("rea", JA): ".293 / .388 / .800",
    ("rea", FR): ".304 / .403 / .820",
}
#: Each table's grid, over recipes/cpuga.yaml on zh_en, and its number of seeds.
TABLES = {
    "zh": ({"noise_handler": HANDLERS}, 3),
    "languages": ({"data.dataset": [JA, FR], "noise_handler": HANDLERS}, 1),
    "ablations": (
        {
            "noise_handler": [
                {"name": "rea", "negatives": "random"},
                {"name": "rea", "negatives": "hardest"},
                {"name": "cpuga", "curriculum": False},
                {"name": "cpuga", "a": 15, "b": 8, "c": 20},
                {"name": "rea", "threshold": 0.01},
            ]
        },
        1,
    ),
    "matchers": ({"matcher": ["nearest", "sinkhorn"]}, 1),
    "noise": ({"benchmark.noise": [0.2, 0.6], "noise_handler": HANDLERS[:3]}, 1),
    # These make 5% and 20% of all pairs trusted.
    "trusted": ({"benchmark.train_fraction": [0.1667, 0.6667]}, 1),
    "floor": ({"noise_handler.least_confidence": [0.1, 0.9]}, 1),
    "start": ({"noise_handler.start_quantile": [0, 0.9]}, 1),
}


def table(name: str, jobs: int, out: Path) -> None:
    grid, seeds = TABLES[name]
    grid = {"data.dataset": ZH, **grid}
    metrics = list(METRICS.values())
    summary = alignkit.sweep("cpuga", grid, seeds=seeds, jobs=jobs, metrics=metrics, out=out / name)
    rows = []
    for found in summary.iter_rows(named=True):
        row = {key: str(found[key]) for key in grid if key in found}
        for title, metric in METRICS.items():
            spread = f" ± {found[f'{metric}.std']:.3f}" if seeds > 1 else ""
            row[title] = f"{found[metric] or 0:.3f}{spread}"
        if name in ("zh", "languages"):
            row["paper"] = PAPER.get((row["noise_handler"], row.get("data.dataset", ZH)), "")
        rows.append(row)
    print_table(rows)


def cost(baseline: str | None) -> None:
    inputs = load_dataset(ZH, BenchmarkOptions(noise=0.4, trusted_fraction=0.5), 0)
    with TemporaryDirectory() as scratch:
        task = write_task(inputs, Path(scratch))
        costs = {
            recipe: run_alignkit(task, Path(scratch, recipe), "--recipe", recipe)
            for recipe in ("cpuga", "rea")
        }
        if baseline:
            costs["baseline"] = run_baseline(baseline, task, Path(scratch, "baseline"))
    print_table(
        {"run": name, "seconds": found["seconds"], "peak_gb": found["peak_gb"]}
        | ({"over baseline": found["seconds"] / costs["baseline"]["seconds"]} if baseline else {})
        for name, found in costs.items()
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    names = [*TABLES, "cost"]
    arguments.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(names))
    arguments.add_argument("--jobs", type=int, default=1)
    arguments.add_argument("--out", type=Path, default=Path("runs/benchmark-cpuga"))
    given = arguments.parse_args()
    if unknown := set(given.tables) - set(names):
        arguments.error(f"unknown table {unknown.pop()!r}; choose from {', '.join(names)}")
    for name in given.tables or ["zh", "languages", "cost"]:
        print(f"\n{name}\n", flush=True)
        if name == "cost":
            cost(given.baseline)
        else:
            table(name, given.jobs, given.out)
