import re
import shlex
import shutil
from pathlib import Path

import polars as pl
from typer.testing import CliRunner

import alignkit
from alignkit.cli.app import app
from alignkit.core.registry import Registry
from alignkit.io.readers.load import read_pair_ids

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/walkthrough.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def answer(sheet, truth):
    questions = pl.read_csv(sheet, separator="\t")
    answers = ["yes" if pair in truth else "no" for pair in questions["source", "target"].rows()]
    questions.with_columns(answer=pl.Series(answers)).write_csv(sheet, separator="\t")


def test_the_walkthrough_does_what_it_says(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/walkthrough", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    truth = set(pl.read_csv("truth.csv").rows())
    for line in blocks("sh").splitlines():
        result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        if line.startswith("alignkit review"):
            answer("questions.tsv", truth)
    exec(blocks("python"), {})

    rejected = alignkit.open_run("first").seeds.filter(verdict="rejected")
    shown = rejected.select(pl.col("source", "target", "suggestion").str.extract("([^/]+)$"))
    promised = re.findall(r"\| `(\w+)` \| `(\w+)` \| rejected \| `(\w+)` \|", PAGE)
    assert sorted(shown.rows()) == promised
    for name in ("links.sssom.tsv", "links.xlsx", "links.nt"):
        links = set(read_pair_ids(name, "seeds", Registry())["source", "target"].rows())
        assert len(links & truth) >= 0.9 * max(len(truth), len(links))
