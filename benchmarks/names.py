"""What names achieve alone, with no seed and no edge, and what they cost.

ALIGNKIT_DATA=... python -m benchmarks.names [--semantic]
ALIGNKIT_DATA=... python -m benchmarks.names --speed [MODEL]    # the two runtimes of a model
ALIGNKIT_DATA=... python -m benchmarks.names --unrelated        # two subjects in two languages
python -m benchmarks.names --nodes 1000000      # generated names, for time and memory
"""

import argparse
import os
import re
import resource
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import alignkit
from alignkit import Graph, SparseScores
from alignkit.arrays import Ints
from alignkit.core.pairs import among
from alignkit.core.registry import Registry
from alignkit.fields.meaning import runtimes
from alignkit.fields.meaning.models import Model
from alignkit.fields.options import DEFAULT_MODEL
from alignkit.fields.whole_nodes import build
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.readers.load import load_inputs
from alignkit.io.readers.options import DataOptions

Task = tuple[str, Graph, Graph, Ints]
CUT = 0.6  # the least likeness of a mutual best match


def real() -> Iterator[Task]:
    folder = Path(os.environ["ALIGNKIT_DATA"], "anatomy")
    files = {"source": "mouse.owl", "target": "human.owl", "test": "reference.rdf"}
    options = DataOptions.model_validate({role: folder / name for role, name in files.items()})
    tasks = {"anatomy": load_inputs(options, {}, Registry())}
    for name in ("dbp15k/fr_en", "dbp15k/ja_en", "dbp15k/zh_en"):
        tasks[name] = load_dataset(name, BenchmarkOptions(), 0)
    for name, inputs in tasks.items():
        yield name, inputs.problem.source, inputs.problem.target, inputs.truth.known


def generated(nodes: int) -> Iterator[Task]:
    """Three words from a skewed vocabulary. The target's copy has lost one character."""
    rng = np.random.default_rng(0)
    syllables = [first + second for first in "bcdfghklmnprstvz" for second in "aeiou"]
    words = np.array(["".join(word) for word in rng.choice(syllables, (50_000, 3))])
    names = [" ".join(name) for name in words[(50_000 * rng.random((nodes, 3)) ** 3).astype(int)]]
    lost = rng.integers(20, size=nodes)
    copies = [name[:at] + name[at + 1 :] for name, at in zip(names, lost, strict=True)]
    none = np.empty(0, np.int32)
    source, target = (Graph(ids, none, none, none) for ids in (names, copies))
    yield f"{nodes:,} generated", source, target, np.c_[:nodes, :nodes]


def mutual_f1(best: SparseScores, known: Ints) -> float:
    forward, backward = best.top(1), best.transposed().top(1).transposed()
    mutual = forward.select(backward.at(forward.sources, forward.targets) >= CUT)
    right = among(np.c_[mutual.sources, mutual.targets], known).sum()
    return float(2 * right / (len(mutual) + len(known)))


def speed(name: str) -> None:
    """In CPU seconds, on the labels of eight languages, without the cache of vectors."""
    files = sorted(Path(os.environ["ALIGNKIT_DATA"]).glob("suite/multifarm-*/cmt-confOf/*.owl"))
    labels = (re.findall(r'label xml:lang="..">(.*?)<', file.read_text()) for file in files)
    texts, model = sorted({text.lower() for own in labels for text in own}), Model.find(name)
    folder, found = model.folder(), []
    for load in lambda: runtimes.load(model, "cpu"), lambda: runtimes.through_torch(folder, "cpu"):
        started = time.process_time()
        runtime = load()
        loaded = time.process_time()
        vectors = runtime(texts)
        rate = len(texts) / (time.process_time() - loaded)
        print(f"starts in {loaded - started:.1f} s, and embeds {rate:.0f} names a second")
        found.append(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    print(f"mean cosine of the two runtimes' vectors: {np.mean((found[0] * found[1]).sum(1)):.4f}")


def unrelated() -> None:
    """Conferences in four languages against materials in English."""
    suite = Path(os.environ["ALIGNKIT_DATA"], "suite")
    for source in sorted(suite.glob("multifarm-*/conference-iasted/source.owl")):
        problem = alignkit.load_problem(source, suite / "mse-matonto/target.rdf")
        matches = alignkit.solve(problem, overrides=["names=semantic"]).matches
        print(f"{source.parts[-3]}: {len(matches)} matches of {problem.shape[0]} terms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--semantic", action="store_true")
    parser.add_argument("--nodes", type=int)
    parser.add_argument("--speed", nargs="?", const=DEFAULT_MODEL, metavar="MODEL")
    parser.add_argument("--unrelated", action="store_true")
    args = parser.parse_args()
    if args.speed or args.unrelated:
        return speed(args.speed) if args.speed else unrelated()
    print("| data | key | Hits@1 | Hits@10 | mutual F1 | build s | top 10 s | peak GB |")
    print("|---" * 8 + "|")
    for name, source, target, known in generated(args.nodes) if args.nodes else real():
        start = time.perf_counter()
        likeness = build(source, target, "semantic" if args.semantic else "text")
        building = time.perf_counter() - start
        for key, similarity in likeness.items():
            start = time.perf_counter()
            best = similarity.top(10)
            searching = time.perf_counter() - start
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            ranks = best.ranks(known, [np.ones(target.size, bool)])
            figures = np.mean(ranks <= 1), np.mean(ranks <= 10), mutual_f1(best, known)
            cells = [f"{x:.3f}" for x in figures] + [
                f"{x:.1f}" for x in (building, searching, peak)
            ]
            print(f"| {name} | {key} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
