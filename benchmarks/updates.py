"""`--previous` against a fresh run, after 5% of each graph's nodes have been added.

python -m benchmarks.updates [--data contea-fr-en] [--new 0.05]

The folder under ALIGNKIT_DATA holds source.tsv.gz, target.tsv.gz, seeds.tsv and test.tsv.
"""

import argparse
import os
import tempfile
from pathlib import Path

import polars as pl

import alignkit
from benchmarks import harness


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", has_header=False, infer_schema=False, quote_char=None)


def last_month(data: Path, folder: Path, share: float) -> list[Path]:
    """The graphs and seeds without a random share of the nodes."""
    graphs = [read(data / f"{side}.tsv.gz") for side in ("source", "target")]
    nodes = pl.concat(graph[:, end] for graph in graphs for end in (0, -1)).unique().sort()
    is_new = pl.nth(0, -1).is_in(nodes.sample(fraction=share, seed=0).implode())
    paths = [folder / f"{name}.tsv" for name in ("source", "target", "seeds")]
    for table, path in zip([*graphs, read(data / "seeds.tsv")], paths, strict=True):
        kept = table.filter(~pl.any_horizontal(is_new))
        kept.write_csv(path, separator="\t", include_header=False, quote_style="never")
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="contea-fr-en")
    parser.add_argument("--new", type=float, default=0.05, help="the share of new nodes")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to leave the runs")
    arguments, rows = parser.parse_args(), []
    data = Path(os.environ.get("ALIGNKIT_DATA", ""), arguments.data)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        today = [data / name for name in ("source.tsv.gz", "target.tsv.gz", "seeds.tsv")]
        runs = {
            "earlier": (last_month(data, folder, arguments.new), []),
            "fresh": (today, []),
            "updated": (today, ["--previous", folder / "earlier"]),
            "unchanged": (today, ["--previous", folder / "updated"]),
        }
        for name, ((source, target, seeds), flags) in runs.items():
            words = [source, target, "--seeds", seeds, "--test", data / "test.tsv", *flags]
            cost = harness.measure([*harness.ALIGNKIT, "align", *words, "--out", folder / name])
            run = alignkit.open_run(folder / name)
            found = {
                "matches": f"{len(run.matches):,}",
                "changes": "" if run.changes is None else f"{len(run.changes):,}",
                "hits@1": run.metrics["all_nodes"]["source_to_target"]["hits@1"],
                "f1": run.metrics["matches"]["f1"],
                "estimated precision": run.info["summary"]["estimated_precision"],
            }
            rows.append({"run": name} | found | cost)
    harness.print_table(rows)


if __name__ == "__main__":
    main()
