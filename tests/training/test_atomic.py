from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from alignkit import AlignkitError
from alignkit.core.atomic import replacing, writing
from alignkit.training import checkpoint

FULL = Path("/dev/full")  # every write to it finds no space
needs_full = pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")


@needs_full
@pytest.mark.parametrize("method", ["write_parquet", "write_csv"])
def test_a_full_disk_under_polars_becomes_a_message(method):
    frame = pl.DataFrame({"number": np.arange(10**5)})
    with (
        pytest.raises(AlignkitError, match="No space left"),
        writing(FULL),
        FULL.open("wb") as file,
    ):
        getattr(frame, method)(file)


@needs_full
def test_a_checkpoint_that_finds_no_space_leaves_the_last(tmp_path):
    path = tmp_path / "checkpoint.ckpt"
    checkpoint.save({"step": 1}, path)
    (tmp_path / ".checkpoint.ckpt.partial").symlink_to(FULL)
    with pytest.raises(AlignkitError, match="No space left"):
        checkpoint.save({"step": 2, "weights": torch.zeros(10**5)}, path)
    assert checkpoint.load(path) == {"step": 1}
    assert list(tmp_path.iterdir()) == [path]


def test_state_that_could_not_be_loaded_again_is_refused_when_saved(tmp_path):
    with pytest.raises(AlignkitError, match=r"handler.*state_dict.*ndarray"):
        checkpoint.save({"handler": {"seen": [np.zeros(3)]}}, tmp_path / "checkpoint.ckpt")
    assert not any(tmp_path.iterdir())


def test_another_failure_passes_through_and_leaves_no_file(tmp_path):
    with pytest.raises(KeyError), replacing(tmp_path / "table.tsv") as file:
        file.write(b"half")
        raise KeyError
    assert not any(tmp_path.iterdir())
