"""The tables of docs/cpuga.md: CPUGA and REA on DBP15K, beside the paper's figures.

    python -m benchmarks.cpuga [TABLE ...] [--seeds N] [--jobs N] [--out DIR] [--baseline COMMAND]

Each table is a sweep, so finished runs are kept. `cost` times one run of each recipe.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import alignkit
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from benchmarks.harness import parser, print_table, run_alignkit, run_baseline, write_task

ZH, JA, FR = (f"dbp15k/{language}_en" for language in ("zh", "ja", "fr"))
METRICS = {
    "Hits@1": "test_nodes.hits@1",
    "MRR": "test_nodes.mrr",
    "seed F1": "seeds.f1",
    "all_nodes Hits@1": "all_nodes.hits@1",
}
#: Hits@1, MRR and seed F1, from the paper's Tables 2 and 3.
PAPER = {
    ("cpuga_paper", ZH): ".306 / .397 / .844",
    ("cpuga_paper", JA): ".312 / .406 / .841",
    ("cpuga_paper", FR): ".321 / .424 / .847",
    ("rea", ZH): ".289 / .380 / .812",
}
#: Each table's recipe, and what it varies from zh_en ranked by plain distance.
TABLES = {
    "languages": ("cpuga_paper", {"data.dataset": [ZH, JA, FR]}),
    "default": ("cpuga", {"data.dataset": [ZH]}),
    "frozen": ("cpuga_paper", {"noise_handler.steps": [0]}),
    "prior": ("cpuga_paper", {"noise_handler.prior": [0.2]}),
    "curriculum": ("cpuga_paper", {"noise_handler.curriculum": [False]}),
    "simple": ("cpuga_paper", {"noise_handler": ["threshold", "none", "trusted_only"]}),
    "rea": ("rea", {"noise_handler.alternations": [5, 0]}),
    "matchers": ("cpuga_paper", {"matcher": ["csls", "sinkhorn"]}),
    # The paper's Table 4, Figure 4 and Figure 3. The last makes 5% and 20% of all pairs trusted.
    "negatives": ("rea", {"noise_handler.negatives": ["random", "hardest"]}),
    "noise": ("cpuga_paper", {"benchmark.noise": [0.2, 0.6]}),
    "trusted": ("cpuga_paper", {"benchmark.train_fraction": [0.1667, 0.6667]}),
}
CONTROLS = ["default", "frozen", "prior", "curriculum", "simple", "rea"]


def table(name: str, seeds: int, jobs: int, out: Path) -> None:
    recipe, varied = TABLES[name]
    grid, metrics = {"data.dataset": ZH, "matcher": "nearest", **varied}, list(METRICS.values())
    summary = alignkit.sweep(recipe, grid, seeds=seeds, jobs=jobs, metrics=metrics, out=out / name)
    rows = []
    for found in summary.iter_rows(named=True):
        row = {key: str(found[key]) for key in varied if key in found}
        for title, metric in METRICS.items():
            spread = f" ± {found[f'{metric}.std']:.3f}" if seeds > 1 else ""
            row[title] = f"{found[metric] or 0:.3f}{spread}"
        if name in ("languages", "rea"):
            row["paper"] = PAPER[recipe, row.get("data.dataset", ZH)]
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
    arguments.add_argument("--seeds", type=int, default=1)
    arguments.add_argument("--jobs", type=int, default=1)
    arguments.add_argument("--out", type=Path, default=Path("runs/benchmark-cpuga"))
    given = arguments.parse_args()
    if unknown := set(given.tables) - set(names):
        arguments.error(f"unknown table {unknown.pop()!r}; choose from {', '.join(names)}")
    for name in given.tables or ["languages", *CONTROLS]:
        print(f"\n{name}\n", flush=True)
        if name == "cost":
            cost(given.baseline)
        else:
            table(name, given.seeds, given.jobs, given.out)
