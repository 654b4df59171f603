import polars as pl
import pytest
from training_fakes import Remembering, Tiny

import alignkit


@pytest.mark.slow
def test_the_history_has_each_rounds_seed_f1_which_no_component_sees(tmp_path):
    seen = set()

    class Nosy(Tiny):
        def on_round_end(self, metrics):
            seen.update(metrics)

    def train(rounds):
        recipe = {"data": {"dataset": "demo"}, "benchmark": {"noise": 0.4, "trusted_fraction": 0.5}}
        recipe |= {"encoder": Nosy, "noise_handler": Remembering}
        trainer = {"rounds": rounds, "steps_per_round": 2, "rejoin_rounds": 0}
        return alignkit.train(recipe | {"trainer": trainer}, out=tmp_path, resume=True)

    first = train(1).metrics["seeds"]["f1"]
    run = train(2)
    expected = [first, run.metrics["seeds"]["f1"]]
    assert [row["seed_f1"] for row in run.history] == expected
    assert pl.read_csv(tmp_path / "history.csv")["seed_f1"].to_list() == expected
    assert "loss" in seen and "seed_f1" not in seen
    assert b"seed_f1" not in (tmp_path / "checkpoint.ckpt").read_bytes()
