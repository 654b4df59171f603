import pytest

import alignkit

NOISY_DEMO = {"benchmark.noise": 0.4, "benchmark.trusted_fraction": 0.2, "names": "none"}


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    return alignkit.train("robust", NOISY_DEMO, out=tmp_path_factory.mktemp("review") / "run")


@pytest.fixture(scope="session")
def rerun():
    return lambda answers, out: alignkit.train("robust", NOISY_DEMO, answers=answers, out=out)


@pytest.fixture(scope="session")
def cli(command):
    return command
