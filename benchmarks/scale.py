"""`robust` on generated power-law graphs with 5 edges a node, 20% seeds and 40% of those wrong.

python -m benchmarks.scale [--nodes 1000000] [--hub 100000] [--baseline COMMAND]

It runs a tenth of the size, the same with a hub, and the whole size.
"""

import tempfile
from pathlib import Path

from alignkit.io.datasets import BenchmarkOptions
from alignkit.io.datasets.generate import power_law_pair
from alignkit.io.datasets.protocol import split
from benchmarks import harness


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--hub", type=int, default=100_000)
    arguments = parser.parse_args()
    protocol = BenchmarkOptions(train_fraction=0.2, noise=0.4, trusted_fraction=0)
    tenth, rows = arguments.nodes // 10, []
    for nodes, hub in ((tenth, 0), (tenth, arguments.hub), (arguments.nodes, 0)):
        with tempfile.TemporaryDirectory() as scratch:
            folder, size = Path(scratch), {"nodes": f"{nodes:,}", "hub": f"{hub:,}"}
            inputs = split(power_law_pair(nodes, 5 * nodes, hub=hub), protocol, 0)
            task = harness.write_task(inputs, folder)
            del inputs
            rows.append(size | {"tool": "robust"} | harness.run_alignkit(task, folder / "run"))
            if arguments.baseline and nodes == tenth and not hub:
                found = harness.run_baseline(arguments.baseline, task, folder / "baseline")
                rows.append(size | {"tool": "baseline"} | found)
    harness.print_table(rows)


if __name__ == "__main__":
    main()
