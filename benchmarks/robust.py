"""Accuracy and time of `robust` on structure alone, as whole commands under fresh ids.

python -m benchmarks.robust [TASK ...] [--baseline [COMMAND]] [--splits 3] [--ablation]

Data sets are looked for under ALIGNKIT_DATA.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from alignkit.core.problem import Inputs
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import split as draw_split
from benchmarks import harness
from benchmarks.harness import Task

# name: (data set, share of pairs that are seeds, share of those wrong, share of the rest trusted)
DRAWN = {
    **{f"{pair}-40": (f"dbp15k/{pair}_en", 0.3, 0.4, 0) for pair in ("zh", "ja", "fr")},
    "zh-80": ("dbp15k/zh_en", 0.3, 0.8, 0),
    "zh-clean": ("dbp15k/zh_en", 0.3, 0, 0),
    **{
        f"{name}-{label}": (f"networks/{name}_0.2", 0.2, noise, trusted)
        for label, noise, trusted in (("clean", 0, 1), ("40", 0.4, 0))
        for name in ("ACM-DBLP", "foursquare-twitter", "phone-email")
    },
}
#: Half of the untrusted seeds are near misses. A third of all seeds are trusted, or none is.
NEAR = {"ja-near": (1 / 3, 0.5), "ja-near-untrusted": (0.5, 0)}
GIVEN = ("real-noise-llm", "real-noise-matcher", "contea-fr-en")
#: Power-law graphs, with a fifth of the pairs as seeds and 40% of those wrong.
GENERATED = {
    "sparse": {"nodes": 15_000, "edges": 22_000, "relations": 30},
    "unequal": {"nodes": 3000, "edges": 15_000, "target_share": 6},
    "partnerless": {"nodes": 10_000, "edges": 50_000, "overlap": 0.6},
}
TASKS = [*DRAWN, *NEAR, *GIVEN, *GENERATED]
PARTS = ("relations", "fitting", "cavity", "region", "missing", "decoys")
ABLATIONS = {"whole": []} | {f"without {part}": [f"matcher.without=[{part}]"] for part in PARTS}


def drawn(name: str, split: int) -> Inputs:
    if name in DRAWN:
        dataset, train, noise, trusted = DRAWN[name]
        protocol = BenchmarkOptions(train_fraction=train, noise=noise, trusted_fraction=trusted)
        return load_dataset(dataset, protocol, split)
    if name in NEAR:
        noise, trusted = NEAR[name]
        protocol = BenchmarkOptions(noise=noise, noise_kind="near", trusted_fraction=trusted)
        return load_dataset("dbp15k/ja_en", protocol, split)
    protocol = BenchmarkOptions(train_fraction=0.2, noise=0.4, trusted_fraction=0)
    return draw_split(power_law_pair(**GENERATED[name], seed=split), protocol, split)


def prepare(name: str, split: int, folder: Path) -> Task:
    if name not in GIVEN:
        return harness.write_task(drawn(name, split), folder, split)
    data = Path(os.environ["ALIGNKIT_DATA"])
    if name == "contea-fr-en":
        graphs = (data / name / f"{side}.tsv.gz" for side in ("source", "target"))
        return Task(*graphs, data / name / "seeds.tsv", None, data / name / "test.tsv", None)
    data /= "real-noise"
    seeds, truth = data / f"seeds_{name.rpartition('-')[2]}.tsv", data / "truth.tsv"
    given = set(seeds.read_text().splitlines())
    test = folder / "test.tsv"
    test.write_text("".join(f"{p}\n" for p in truth.read_text().splitlines() if p not in given))
    return Task(data / "source.tsv", data / "target.tsv", seeds, None, test, truth)


def run_robust(task: Task, out: Path, *overrides: str) -> dict[str, float]:
    """The harness's figures, and from the run itself both directions and its own estimate."""
    row = harness.run_alignkit(task, out, "names=none", "--test", str(task.test), *overrides)
    metrics, info = (json.loads((out / f"{name}.json").read_text()) for name in ("metrics", "run"))
    return row | {
        "hits@1 both ways": metrics["all_nodes"]["hits@1"],
        "estimated": info["summary"]["estimated_precision"] or 0.0,
    }


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("tasks", nargs="*", help=", ".join(TASKS))
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--ablation", action="store_true")
    arguments = parser.parse_args()
    variants = ABLATIONS if arguments.ablation else {"robust": []}
    rows = []
    with tempfile.TemporaryDirectory() as scratch:  # compile the kernels before any timing
        harness.measure([*harness.ALIGNKIT, "train", "robust", "--out", scratch])
    for name in arguments.tasks or TASKS:
        for split in range(1 if name in GIVEN else arguments.splits):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                task = prepare(name, split, folder)
                for tool, overrides in variants.items():
                    found = run_robust(task, folder / tool, *overrides)
                    rows.append({"task": name, "tool": tool} | found)
                if arguments.baseline:
                    found = harness.run_baseline(arguments.baseline, task, folder / "baseline")
                    rows.append({"task": name, "tool": "baseline"} | found)
            print(f"{name}, split {split}: done", file=sys.stderr)
    harness.print_table(rows)


if __name__ == "__main__":
    main()
