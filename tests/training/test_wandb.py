"""wandb, offline, and a stand-in for one that fails."""

import json
import struct

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("command_line")]

FAILING = """
class Settings(dict):
    model_fields = {}

class Run:
    def __getattr__(self, name):
        raise ConnectionError("the server is gone")

def init(**settings):
    %s
"""


def records(folder):
    """An offline run is a LevelDB log: after a 7-byte header, 32 KiB blocks of fragments."""
    from wandb.proto.wandb_internal_pb2 import Record

    (file,) = (folder / "wandb").glob("offline-run-*/*.wandb")
    data, messages = file.read_bytes(), []
    for block in range(0, len(data), 2**15):
        at = block or 7
        while at + 7 <= min(block + 2**15, len(data)):
            _, length, kind = struct.unpack_from("<IHB", data, at)
            if kind in (1, 2):  # a whole message, or the first part of one
                messages.append(b"")
            messages[-1] += data[at + 7 : at + 7 + length]
            at += 7 + length
    return [Record.FromString(message) for message in messages]


def values(items):
    return {item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in items}


@pytest.mark.parametrize("recipe", [[], ["--recipe", "robust"]], ids=["trained", "untrained"])
def test_wandb_gets_config_curves_metrics_and_seeds(cli, tmp_path, recipe):
    out = tmp_path / "run"
    env = {f"WANDB_{kind}_DIR": str(tmp_path / kind) for kind in ("DATA", "CACHE", "CONFIG")}
    cli(out, "logger=wandb", "seed=3", *recipe, env=env).ends(0)
    logged = records(out)
    assert values(next(r.run for r in logged if r.HasField("run")).config.update)["seed"] == 3
    rows = [values(record.history.item) for record in logged]
    history = json.loads((out / "state/history.json").read_text())
    assert [{key: row[key] for key in history[0]} for row in rows if "round" in row] == history
    summary = values(item for record in logged for item in record.summary.update)
    metrics = json.loads((out / "metrics.json").read_text())
    assert summary["all_nodes/hits@1"] == metrics["all_nodes"]["hits@1"]
    (table,) = out.glob("wandb/offline-run-*/files/media/table/*.json")
    seeds = [line.split("\t") for line in (out / "seeds.tsv").read_text().splitlines()[1:]]
    assert [row[:2] for row in json.loads(table.read_text())["data"]] == [row[:2] for row in seeds]


@pytest.mark.parametrize("init", ["raise ConnectionError('the server is gone')", "return Run()"])
def test_wandb_failing_does_not_cost_the_run(cli, plain, tmp_path, monkeypatch, init):
    (tmp_path / "wandb.py").write_text(FAILING % init)
    monkeypatch.syspath_prepend(tmp_path)
    job = cli(tmp_path / "run", "logger=wandb")
    job.ends(0, "wandb failed", "the server is gone")
    assert job.output.count("wandb failed") == 1
    assert (tmp_path / "run/matches.tsv").read_bytes() == (plain / "matches.tsv").read_bytes()
