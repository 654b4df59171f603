"""The tables of docs/relational.md: the relational recipe on DBP15K, and as evidence for consensus.

    python -m benchmarks.relational [TABLE ...] [--pairs zh ...] [--out DIR]

`evidence` starts from the zh_en run that `noisy` leaves in the same --out.
"""

import argparse
import json
from pathlib import Path

from benchmarks.harness import ALIGNKIT, measure, print_table

PROTOCOLS = {"noisy": [], "clean": ["benchmark.noise=0", "noise_handler=none"]}


def train(out: Path, *words: str) -> dict[str, float]:
    cost = measure([*ALIGNKIT, "train", *words, "--out", out])
    metrics = json.loads((out / "metrics.json").read_text())
    found = {
        "Hits@1": metrics["test_nodes"]["hits@1"],
        "MRR": metrics["test_nodes"]["mrr"],
        "all_nodes Hits@1": metrics["all_nodes"]["hits@1"],
        "seed F1": metrics.get("seeds", {}).get("f1"),
    }
    return {name: value for name, value in found.items() if value is not None} | cost


def accuracy(protocol: str, pairs: list[str], out: Path) -> None:
    rows = []
    for pair in pairs:
        words = "relational", f"data.dataset=dbp15k/{pair}_en", *PROTOCOLS[protocol]
        rows.append({"pair": f"{pair}_en"} | train(out / f"{protocol}-{pair}", *words))
    print_table(rows)


def evidence(out: Path) -> None:
    run = out / "noisy-zh"
    reuse = str(run / "recipe.yaml"), f"trainer.from_run={run}", "matcher=consensus"
    alike = "data.dataset=dbp15k/zh_en", "names=none", "benchmark.trusted_fraction=0.5"
    runs = {
        "robust": ("robust", *alike),
        **{f"prior-{prior}": (*reuse, f"matcher.prior={prior}") for prior in (0, 0.25, 1)},
    }
    print_table({"run": name} | train(out / name, *words) for name, words in runs.items())


def main() -> None:
    names = [*PROTOCOLS, "evidence"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(names))
    parser.add_argument("--pairs", nargs="+", default=["zh", "ja", "fr"])
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark-relational"))
    given = parser.parse_args()
    if unknown := set(given.tables) - set(names):
        parser.error(f"unknown table {unknown.pop()!r}; choose from {', '.join(names)}")
    for name in given.tables or names:
        print(f"\n{name}\n", flush=True)
        if name == "evidence":
            evidence(given.out)
        else:
            accuracy(name, given.pairs, given.out)


if __name__ == "__main__":
    main()
