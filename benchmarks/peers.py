"""`robust` beside SciPy's seeded `quadratic_assignment`, on networks with 20% clean seeds.

python -m benchmarks.peers [NETWORK ...]

Each tool is a whole command on the same files.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import harness, robust

NETWORKS = ("phone-email", "foursquare-twitter")


def scipy_faq(left, right, seeds):
    """Seeded graph matching (Fishkind et al., 2019), with the smaller graph padded."""
    from scipy.optimize import quadratic_assignment

    size = max(len(left), len(right))
    padded = [np.pad(matrix, (0, size - len(matrix))) for matrix in (left, right)]
    options = {"maximize": True, "partial_match": seeds, "rng": np.random.default_rng(0)}
    return quadratic_assignment(*padded, options=options).col_ind[: len(left)]


def run_peer(source: Path, target: Path, trusted: Path, out: Path) -> None:
    ids, matrices = [], []
    for path in (source, target):
        names, ends = np.unique(np.loadtxt(path, str), return_inverse=True)
        matrix = np.zeros((len(names), len(names)))
        matrix[tuple(ends.reshape(-1, 2).T)] = 1
        np.fill_diagonal(matrix, 0)
        ids.append(names)
        matrices.append(np.maximum(matrix, matrix.T))
    pairs = np.loadtxt(trusted, str)
    seeds = np.c_[np.searchsorted(ids[0], pairs[:, 0]), np.searchsorted(ids[1], pairs[:, 1])]
    partners = scipy_faq(*matrices, seeds)
    rows = "".join(
        f"{ids[0][u]}\t{ids[1][v]}\t1\n" for u, v in enumerate(partners) if v < len(ids[1])
    )
    out.mkdir()
    (out / "candidates.tsv").write_text(f"source\ttarget\tscore\n{rows}")
    (out / "matches.tsv").write_text(f"source\ttarget\tconfidence\n{rows}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="NETWORK", default=NETWORKS)
    parser.add_argument("--trusted", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.out:  # called by the harness, as the peer
        run_peer(*map(Path, arguments.words), arguments.trusted, arguments.out)
        return
    rows = []
    for network in arguments.words:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            task = robust.prepare(f"{network}-clean", 0, folder)
            ours = harness.run_alignkit(task, folder / "robust", "names=none")
            peer = harness.run_baseline(
                f"{sys.executable} -m benchmarks.peers", task, folder / "peer"
            )
            rows += [
                {"network": network, "tool": "robust"} | ours,
                {"network": network, "tool": "SciPy"} | peer,
            ]
    harness.print_table(rows)


if __name__ == "__main__":
    main()
