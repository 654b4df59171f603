"""The trained recipes on contea-fr-en, 236,000 nodes, with every other seed trusted.

python -m benchmarks.large_training [RECIPE ...]

The data set is looked for under ALIGNKIT_DATA.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks import harness, robust


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    recipes = ["cpuga", "rea", "nextalign_cpuga", "relational"]
    parser.add_argument("recipes", nargs="*", default=recipes)
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        task = robust.prepare("contea-fr-en", 0, folder)
        lines = task.seeds.read_text().splitlines(keepends=True)
        task = replace(task, seeds=folder / "seeds.tsv", trusted=folder / "trusted.tsv")
        task.seeds.write_text("".join(lines[::2]))
        task.trusted.write_text("".join(lines[1::2]))
        for recipe in arguments.recipes:
            found = harness.run_alignkit(task, folder / recipe, "--recipe", recipe)
            rows.append({"recipe": recipe} | found)
            print(rows[-1], file=sys.stderr)
    harness.print_table(rows)


if __name__ == "__main__":
    main()
