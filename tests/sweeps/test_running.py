import os
import signal
import statistics
import subprocess
import sys
import time

import polars as pl
import pytest
import yaml

import alignkit
from alignkit.sweeps import plot, table

PLUGIN = """
import time
from pathlib import Path
import numpy as np
from alignkit import Encoder, Matcher, Matching, VectorScores, hookimpl

class Neighbours(Encoder):
    '''Fails or waits, in a run with noise, while a file tells it to.'''

    def encode(self, anchors):
        problem = self.problem
        if not problem.seeds.trusted.all():
            if Path("fail").exists():
                raise RuntimeError("told to fail")
            while Path("wait").exists():
                Path("waiting").touch()
                time.sleep(0.02)
        graphs = zip((problem.source, problem.target), problem.seeds.pairs.T)
        return VectorScores(*(g.adjacency[:, ends].toarray() * anchors for g, ends in graphs))

class Seeded(Matcher):
    '''Claims the trusted seeds alone, which spares a run the calibration.'''

    def match(self, scores, judgement):
        pairs = self.problem.seeds.pairs[self.problem.seeds.trusted]
        return Matching(scores, pairs, np.ones(len(pairs), np.float32))

@hookimpl
def alignkit_encoders():
    return {"neighbours": Neighbours}

@hookimpl
def alignkit_matchers():
    return {"seeded": Seeded}
"""
GRID = ["benchmark.noise=0,0.4"]
RECIPE = "data: {dataset: demo}\nmatcher: seeded\nencoder: %s\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A working directory with a quick encoder installed, and a recipe for it."""
    (tmp_path / "sweep_probe.py").write_text(PLUGIN)
    record = tmp_path / "sweep_probe-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: sweep_probe\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[alignkit]\nprobe = sweep_probe\n")
    (tmp_path / "quick.yaml").write_text(RECIPE % "neighbours")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sweep_probe", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


@pytest.mark.slow
def test_a_sweep_outlives_a_failure_and_then_does_only_what_is_missing(tmp_path):
    out = tmp_path / "runs/sweep-quick"
    (tmp_path / "fail").touch()
    with pytest.raises(alignkit.AlignkitError, match=r"noise=0.4 seed=0 \(exit 1.*told to fail"):
        alignkit.sweep("quick.yaml", GRID, jobs=2)
    (finished,) = out.glob("runs/*/run.json")
    written = finished.stat().st_mtime_ns
    assert len(pl.read_csv(out / "summary.tsv", separator="\t")) == 1

    (tmp_path / "fail").unlink()
    summary = alignkit.sweep("quick.yaml", GRID, seeds=2, jobs=2)
    assert finished.stat().st_mtime_ns == written
    assert summary.select("benchmark.noise", "runs").rows() == [("0", 2), ("0.4", 2)]
    noisy = [alignkit.open_run(folder) for folder in out.glob("runs/*0.4*")]
    hits = [run.metrics["all_nodes"]["hits@10"] for run in noisy]
    mean, spread = statistics.mean(hits), statistics.stdev(hits)
    assert summary["all_nodes.hits@10"][0] > mean == pytest.approx(summary["all_nodes.hits@10"][1])
    assert f"{mean:.3f} ± {spread:.3f}" in (out / "summary.md").read_text()
    assert (out / "plot.png").read_bytes().startswith(b"\x89PNG")

    with pytest.raises(alignkit.InputError, match=r"Did you mean 'seeds\.f1'"):
        alignkit.sweep("quick.yaml", GRID, metrics=["seed.f1"])


@pytest.mark.slow
def test_two_recipes_are_compared_only_on_the_same_data(tmp_path):
    (tmp_path / "other.yaml").write_text(RECIPE % "propagation")
    metrics = ["all_nodes.source_to_target.mrr", "matches.f1"]
    summary = alignkit.sweep("quick.yaml,other.yaml", GRID, metrics=metrics, out="out")
    found = pl.read_csv("out/differences.tsv", separator="\t")
    assert found["against"].unique(maintain_order=True).to_list() == [
        f"recipe=quick.yaml benchmark.noise={noise}" for noise in (0, 0.4)
    ]
    ranked, unranked = found.head(2).iter_rows(named=True)
    assert ranked["difference"] == pytest.approx(summary[metrics[0]][2] - summary[metrics[0]][0])
    assert ranked["difference"] == pytest.approx((ranked["low"] + ranked["high"]) / 2, abs=0.005)
    assert ranked["low"] < ranked["high"] and unranked["low"] is None
    assert "too few seeds" in (tmp_path / "out/summary.md").read_text()


@pytest.mark.slow
def test_a_search_ranks_by_validation_and_writes_the_best_recipe(tmp_path):
    pytest.importorskip("optuna")
    small = ["noise_handler=none", "trainer.rounds=1", "trainer.validation_share=0.2"]
    small += ["matcher=seeded"]
    summary = alignkit.sweep("cpuga", ["encoder.dim=2..64", *small], trials=2, out="out")
    assert summary["val_mrr"][0] > summary["val_mrr"][1]
    best = yaml.safe_load((tmp_path / "out/best.yaml").read_text())
    assert str(best["encoder"]["dim"]) == summary["encoder.dim"][0]


@pytest.mark.slow
def test_a_run_is_repeated_once_its_plugin_has_changed(tmp_path, caplog):
    before = alignkit.sweep("quick.yaml")["all_nodes.hits@10"][0]
    assert alignkit.sweep("quick.yaml")["all_nodes.hits@10"][0] == before
    assert len(list(tmp_path.glob("runs/*/runs/*"))) == 1

    (tmp_path / "sweep_probe.py").write_text(PLUGIN.replace("* anchors", "* anchors * 0 + 1"))
    assert alignkit.sweep("quick.yaml")["all_nodes.hits@10"][0] < before
    assert "code or alignkit's has changed" in caplog.text


@pytest.mark.slow
def test_sigterm_stops_the_sweep_and_its_runs(tmp_path):
    (tmp_path / "wait").touch()
    command = [sys.executable, "-m", "alignkit", "sweep", "quick.yaml", "benchmark.noise=0.4"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "waiting").exists():
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        message = process.communicate(timeout=60)[1]
    assert (process.returncode, "continues it" in message) == (143, True)
    (log,) = tmp_path.glob("runs/sweep-quick/logs/*.log")
    assert "Stopped" in log.read_text()


def test_another_folder_is_left_alone(tmp_path):
    with pytest.raises(alignkit.InputError, match="neither empty nor"):
        alignkit.sweep("quick.yaml", GRID, out=tmp_path)
    assert not (tmp_path / "logs").exists()


@pytest.mark.parametrize("keys", [[], ["handler", "price"]])
def test_tables_and_plots_with_names_gaps_or_no_keys(tmp_path, keys):
    runs = pl.DataFrame({"handler": ["a|b", "c"], "price": ["$x^", "$$"], "seconds": [1.0, 3.0]})
    summary = table.summarise(runs.with_columns(f1=pl.Series([None, 0.5])), keys)
    lines = table.markdown(summary, keys, ["f1"]).splitlines()
    assert lines[-1].split()[-4:] == (
        ["0.500", "|", "3.0", "|"] if keys else ["2.0", "±", "1.4", "|"]
    )
    plot.draw(summary, keys, ["f1"], tmp_path / "plot.png")
    assert (tmp_path / "plot.png").stat().st_size > 1000
