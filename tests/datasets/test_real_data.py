import hashlib

import pytest

from alignkit.core.pairs import among
from alignkit.io.datasets import BenchmarkOptions, catalogue, describe, load_dataset

CHECKSUMS = dict(line.split() for line in catalogue.CHECKSUMS.read_text().splitlines())


def test_every_named_set_has_checksums():
    assert {name.rpartition("/")[0] if ".npz" not in name else name[:-4] for name in CHECKSUMS} == (
        set(describe()) - {"demo"}
    )


def test_the_checksums_are_those_of_the_published_files(data_folder):
    found = {n: hashlib.sha256((data_folder / n).read_bytes()).hexdigest() for n in CHECKSUMS}
    assert found == CHECKSUMS


@pytest.mark.parametrize(
    ("name", "shape", "seeds", "right", "trusted", "test"),
    [
        ("dbp15k/zh_en", (19388, 19572), 4500, 2700, 1350, 10500),
        ("networks/ACM-DBLP_0.2.npz", (9872, 9916), 1265, 759, 380, 5060),
        ("networks/phone-email_0.2.npz", (1000, 1003), 200, 120, 60, 800),
        ("openea/D_Y_15K_V1", (15000, 15000), 3000, 1800, 900, 10500),
    ],
)
def test_published_sizes(data_folder, name, shape, seeds, right, trusted, test):
    options = BenchmarkOptions(noise=0.4, trusted_fraction=0.5)
    inputs = load_dataset(str(data_folder / name), options, 0)
    table = inputs.problem.seeds
    assert inputs.problem.shape == shape
    assert (len(table), table.trusted.sum(), len(inputs.truth.test)) == (seeds, trusted, test)
    assert among(table.pairs, inputs.truth.known).sum() == right
