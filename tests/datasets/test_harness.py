import sys

import numpy as np
import pytest

from alignkit.io.datasets import BenchmarkOptions, load_dataset
from benchmarks import harness


def rows(path):
    return [tuple(line.split("\t")) for line in path.read_text().splitlines()]


def test_a_task_keeps_the_structure_and_hides_the_names(tmp_path):
    inputs = load_dataset("demo", BenchmarkOptions(noise=0.4, trusted_fraction=0.5), 0)
    task = harness.write_task(inputs, tmp_path)
    partner = dict(rows(task.known))
    kept = {(partner.get(head), partner.get(tail)) for head, _, tail in rows(task.source)}
    target = {(head, tail) for head, _, tail in rows(task.target)}
    assert len(kept & target) > 0.6 * len(target)
    assert sum(source[1:] == target[1:] for source, target in partner.items()) < 10
    assert [len(rows(path)) for path in (task.seeds, task.trusted, task.test)] == [268, 115, 384]


def test_scores_worked_out_by_hand(tmp_path):
    files = {
        "test": "a x|b y|c z|d w",
        "known": "a x|b y|c z|d w|e v|f u",
        "given": "e v|f u|g x",
        "candidates": "source target score|a x 2|a y 1|b y 1|b x 1|c x 3|c z 1",
        "matches": "source target confidence|a x 0.95|b z 0.65|e v 1",
        "seeds": "source target confidence verdict|e v 1 kept|f u 0 rejected|g x 1 kept",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.tsv").write_text(text.replace(" ", "\t").replace("|", "\n"))
    given, test, known = (tmp_path / f"{name}.tsv" for name in ("given", "test", "known"))
    scores = harness.score(harness.Task(None, None, given, None, test, known), tmp_path)
    assert scores.pop("listed") == pytest.approx(2 / 3)
    assert scores == pytest.approx(
        {"hits@1": 1 / 4, "match_f1": 1 / 3, "ece": 0.35, "seed_f1": 1 / 2, "seeds_kept": 2 / 3}
    )


def test_a_commands_memory_is_not_its_callers():
    ballast = np.ones(10_000_000)
    assert harness.measure([sys.executable, "-S", "-c", "pass"])["peak_gb"] < ballast.nbytes / 1e9
    with pytest.raises(RuntimeError, match="broken"):
        harness.measure([sys.executable, "-S", "-c", "raise SystemExit('broken')"])
