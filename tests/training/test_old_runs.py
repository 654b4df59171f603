"""Run folders of released formats, which every later version must open.

Never edit one. For a new format, `python tests/training/test_old_runs.py` adds its folder.
"""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.run.result import FORMAT_VERSION

OLD_RUNS = Path(__file__).with_name("old_runs")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_old_run_opens_and_serves_every_command(version, tmp_path):
    run = alignkit.open_run(shutil.copytree(OLD_RUNS / f"format{version}", tmp_path / "run"))
    assert run.info["format_version"] == version
    assert run.recipe["matcher"]["name"] == "consensus"
    assert run.problem.shape == run.scores.shape == run.embeddings.shape == (30, 30)
    assert len(run.seeds) == len(run.problem.seeds) == 12
    assert run.ranks.shape[-1] == len(run.truth.test) == 18

    source, target = run.candidates.filter(rank=1).select("source", "target").row(0)
    assert target in run.explain(source).candidates["target"]
    again = run.evaluate([(f"a{node}", f"b{node}") for node in range(12, 30)])
    assert again["all_nodes"]["hits@1"] == pytest.approx(run.metrics["all_nodes"]["hits@1"])
    exported = pl.read_csv(run.export("csv", tmp_path / "matches.csv"))
    assert exported["source"].to_list() == run.matches["source"].to_list() != []
    run.review(3, tmp_path / "sheet.tsv")
    assert (tmp_path / "sheet.tsv").read_text().startswith("source")


def add_folder():
    ends = np.random.default_rng(0).integers(30, size=(2, 120))
    graphs = (
        pl.DataFrame({"source": ends[0], "target": ends[1]}).select(
            pl.format(f"{side}{{}}", column).alias(column) for column in ("source", "target")
        )
        for side in "ab"
    )
    pairs = [(f"a{node}", f"b{node}") for node in range(30)]
    seeds = [*pairs[4:10], ("a10", "b11"), ("a11", "b10")]
    out = OLD_RUNS / f"format{FORMAT_VERSION}"
    alignkit.align(*graphs, seeds, trusted=pairs[:4], test=pairs[12:], out=out)
    for unread in ("report.html", ".lock"):
        (out / unread).unlink()


if __name__ == "__main__":
    add_folder()
