"""Writes alignkit's thesaurus from WordNet 3.0, as Debian's wordnet-base has it.

python -m benchmarks.wordnet /usr/share/wordnet
"""

import gzip
import re
import sys
from collections import defaultdict
from pathlib import Path

from alignkit.fields.meaning.wordnet import FILE

USUAL = 2  # a word's commonest senses in each part of speech. Rarer ones only add false friends.


def plain(lemma: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"\(.*", "", lemma.lower())))


def main(folder: Path) -> None:
    members = defaultdict(set)
    for part in "noun", "adj", "verb":
        for line in (folder / f"index.{part}").read_text().splitlines():
            if not line.startswith(" "):
                lemma, _, count, *rest = line.split()
                for sense in rest[-int(count) :][:USUAL]:
                    members[part, sense].add(plain(lemma))
    lines = (folder / "data.adj").read_text().splitlines()
    for line in lines:
        for noun in re.findall(r"\\ (\d{8}) n", line):  # `renal` pertains to `kidney`
            cells = line.split()
            members["noun", noun].update(map(plain, cells[4 : 4 + 2 * int(cells[3], 16) : 2]))
    licence = [re.sub(r"^ +\d+", "#", line).strip() for line in lines if line.startswith(" ")]
    groups = sorted({",".join(sorted(group)) for group in members.values() if len(group) > 1})
    FILE.write_bytes(gzip.compress("\n".join([*licence, *groups, ""]).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
