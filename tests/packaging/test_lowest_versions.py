"""The walk-through on the lowest version of each dependency that pyproject.toml allows."""

import os
import shutil
import subprocess
import tomllib
import venv

import pytest

from benchmarks import people

# The walk-through imports none of these, and another torch would be a download of gigabytes.
TRAINING = ("torch", "pytorch-lightning", "pyro-ppl", "wandb", "matplotlib")
WALK_THROUGH = [
    "--help",
    "inspect operator.csv map.csv --seeds seeds.csv",
    "align operator.csv map.csv --seeds seeds.csv --out first",
    "explain first https://operator.example/Birchmere_Market",
    "review first --budget 5 --out questions.xlsx",
    "align operator.csv map.csv --seeds seeds.csv --answers questions.xlsx --out second",
    "evaluate second --test truth.csv",
    "export second --format sssom --out links.sssom.tsv",
    "export second --format sameas --out links.nt",
    "export second --format csv --out links.csv",
    "evaluate links.nt --test truth.csv",
    "export second --out result.sqlite",
    "evaluate result.sqlite#matches --test truth.csv",
    "align a.csv b.csv fields.in_memory=200 --out large",
    "lookup large a.csv --out found.csv",
]


@pytest.mark.installs
@pytest.mark.skipif(not os.environ.get("ALIGNKIT_ONLINE"), reason="downloads: set ALIGNKIT_ONLINE")
def test_the_walk_through_runs(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    needs = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    lowest = [need.replace(">=", "==") for need in needs if not need.startswith(TRAINING)]
    work = shutil.copytree(root / "examples" / "walkthrough", tmp_path / "work")
    for name, table in zip("ab", people.two_tables(500), strict=True):
        table.write_csv(work / f"{name}.csv")
    venv.create(tmp_path / "venv", with_pip=True, symlinks=True)

    def run(program, *arguments):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [tmp_path / "venv" / "bin" / program, *arguments]
        done = subprocess.run(command, cwd=work, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    run("pip", "install", "--no-compile", "--only-binary=:all:", *lowest)
    run("pip", "install", "--no-deps", root)
    for line in WALK_THROUGH:
        run("alignkit", *line.split())
    run("python", "-c", "import alignkit; alignkit.open_run('second').matches.to_pandas()")
    assert len((work / "links.csv").read_text().splitlines()) > 60
