"""Run folders of released formats, which every later version must open.

Never edit one. For a new format, `python tests/release/test_old_runs.py` adds its folders.
"""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import alignkit
from alignkit.results.layout import FORMAT_VERSION

OLD_RUNS = Path(__file__).with_name("old_runs")
# Between them, both encoders and both learning handlers, each with a tiny hidden layer.
TRAINED = {"rea": 4, "nextalign_cpuga": [4]}


@pytest.mark.parametrize("version", [1, 2, 3])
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


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("name", TRAINED)
def test_an_old_checkpoint_trains_on(version, name, tmp_path, shared_consensus):
    folder = shutil.copytree(OLD_RUNS / f"format{version}-{name}", tmp_path / "run")
    before = alignkit.open_run(folder).history
    run = align(folder, folder / "recipe.yaml", ["trainer.rounds=3"], resume=True)
    assert run.info["resumed_from_step"] == 4
    assert run.history[:2] == before
    assert len(run.history) == 3


@pytest.mark.parametrize("version", [2, 3])
def test_an_old_merge_opens_and_serves_every_command(version, tmp_path):
    merge = alignkit.open_run(
        shutil.copytree(OLD_RUNS / f"format{version}-merge", tmp_path / "run")
    )
    assert len(merge.entities) == 60
    assert "b20" in str(merge.explain("a20"))
    assert merge.evaluate(entities(30))["matches"] == merge.metrics["matches"]
    members = pl.read_csv(merge.export("tables", tmp_path / "tables") / "members.csv")
    assert sorted(members["node"]) == sorted(merge.entities["node"])
    assert "answer" in merge.review(3, tmp_path / "sheet.tsv").read_text()
    again = alignkit.merge(graphs(), trusted=entities(12), previous=merge, out=tmp_path / "again")
    assert again.entities["entity"].equals(merge.entities["entity"])


def test_an_old_merge_of_tables_looks_records_up_and_places_new_ones(tmp_path):
    merge = alignkit.open_run(shutil.copytree(OLD_RUNS / "format3-tables", tmp_path / "run"))
    entity = merge.entities.filter(node="r3")["entity"].item()
    assert merge.lookup(records(60).drop("id")[3])["candidate"].cast(int)[0] == entity
    again = alignkit.merge(
        {"t": records(64)}, duplicates="t", previous=merge, out=tmp_path / "again"
    )
    assert set(again.entities.filter(entity=entity)["node"]) == {"r3", "r33", "r63"}


def records(count):
    """Every thirtieth row is of one entity."""
    letters = np.random.default_rng(0).choice(list("abcdefghiklmnoprstu"), (2, 30, 8))
    names, streets = (["".join(own[row % 30]) for row in range(count)] for own in letters)
    table = pl.DataFrame(
        {"id": [f"r{row}" for row in range(count)], "name": names, "street": streets}
    )
    return table.with_columns(pl.col("street").str.slice(pl.int_range(count) // 30))


def graphs():
    ends = np.random.default_rng(0).integers(30, size=(2, 120))
    return {
        side: pl.DataFrame({"source": ends[0], "target": ends[1]}).select(
            pl.format(f"{side}{{}}", column).alias(column) for column in ("source", "target")
        )
        for side in "ab"
    }


def entities(count):
    rows = [(node, side, f"{side}{node}") for node in range(count) for side in "ab"]
    return pl.DataFrame(rows, ["entity", "graph", "node"], orient="row")


def align(out, recipe="robust", overrides=(), resume=False):
    pairs = [(f"a{node}", f"b{node}") for node in range(30)]
    seeds = [*pairs[4:10], ("a10", "b11"), ("a11", "b10")]
    options = {"recipe": recipe, "overrides": overrides, "out": out, "resume": resume}
    return alignkit.align(*graphs().values(), seeds, trusted=pairs[:4], test=pairs[12:], **options)


def add_folders():
    runs = [align(OLD_RUNS / f"format{FORMAT_VERSION}")]
    short = ["encoder.dim=4", "trainer.accelerator=cpu", "trainer.rejoin_rounds=0"]
    short += ["trainer.rounds=2", "trainer.steps_per_round=2"]
    for name, hidden in TRAINED.items():
        overrides = [*short, f"noise_handler.hidden={hidden}"]
        runs.append(align(OLD_RUNS / f"format{FORMAT_VERSION}-{name}", name, overrides))
    out = OLD_RUNS / f"format{FORMAT_VERSION}-merge"
    runs.append(alignkit.merge(graphs(), trusted=entities(12), test=entities(30), out=out))
    out = OLD_RUNS / f"format{FORMAT_VERSION}-tables"
    runs.append(alignkit.merge({"t": records(60)}, duplicates="t", out=out))
    for run in runs:
        for unread in [*run.folder.rglob("report.html"), *run.folder.rglob(".lock")]:
            unread.unlink()


if __name__ == "__main__":
    add_folders()
