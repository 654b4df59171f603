import os
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest


class Environment:
    """A new virtual environment that borrows this one's libraries, and so downloads nothing.

    The editable checkout stays out of reach: Python reads no .pth file in a borrowed folder.
    """

    def __init__(self, folder):
        self.folder, self.work = folder / "venv", folder / "work"
        self.work.mkdir()
        venv.create(self.folder, symlinks=True)
        own = sysconfig.get_path("purelib", "venv", {"base": str(self.folder)})
        Path(own, "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(self, program, *arguments, cwd=None):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(
            [self.folder / "bin" / program, *arguments],
            cwd=cwd or self.work,
            env=env,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def pip(self, command, *arguments):
        self.run("python", "-m", "pip", command, "--no-index", "--no-build-isolation", *arguments)

    def install(self, *requirements):
        self.pip("install", "--no-deps", "--ignore-installed", *requirements)


@pytest.fixture(scope="session")
def from_git(tmp_path_factory, pytestconfig):
    if not (pytestconfig.rootpath / ".git").exists():
        pytest.skip("needs a git checkout")
    environment = Environment(tmp_path_factory.mktemp("git"))
    environment.install(f"git+{pytestconfig.rootpath.as_uri()}")
    return environment


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory, pytestconfig):
    environment = Environment(tmp_path_factory.mktemp("wheel"))
    environment.pip("wheel", "--no-deps", pytestconfig.rootpath)
    environment.install(*environment.work.glob("alignkit-*.whl"))
    return environment
