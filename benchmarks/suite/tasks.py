"""The tasks of the suite, by group. A task is a list of cases whose counts are pooled."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from alignkit.core.problem import SIDES
from alignkit.core.registry import Registry
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.io.readers.load import load_inputs
from alignkit.io.readers.options import DataOptions
from benchmarks import confidence, robust
from benchmarks.suite.cases import Drawn, Link, Merge, read, true_pairs
from benchmarks.suite.samples import SAMPLES, samples

SCRATCH = TemporaryDirectory()
#: A task is read only when it is run.
Tasks = dict[str, Callable[[], list[Link] | list[Merge] | list[Drawn]]]
SUITE_TABLES = (
    "amazon-google",
    "imdb-dbpedia",
    "agencies",
    "titles",
    "transactions",
    "fodors-zagats",
    "historical-link",
)
RECORDS = (
    "dblp-acm",
    "dblp-acm-10",
    "dblp-acm-0",
    "people-10",
    "people-duplicates",
    "abt-buy",
    "walmart-amazon",
)
SUITE_GRAPHS = ("mse-emmo", "mse-matonto", "spimbench", "sabine-en-it")
HALVED = ("chicago-childcare", "rldata10000", "affiliations")
SAMPLED = (
    *(name for name in SUITE_TABLES if name != "titles"),
    *("dblp-acm", "abt-buy", "walmart-amazon", "songs"),
    *(f"{name} halves" for name in HALVED),
)
#: Two tables that are joined into one with duplicates, and the percentage of each that has one.
AS_ONE = {"abt-buy": 50, "walmart-amazon": 50, "dblp-acm": 20, "agencies": 50}
#: The suite's names for tasks of `benchmarks.robust`.
DRAWN = {
    **{f"{pair}_en, 40% wrong seeds": f"{pair}-40" for pair in ("zh", "ja", "fr")},
    "zh_en, 80% wrong seeds": "zh-80",
    "zh_en, right seeds": "zh-clean",
    "ja_en, near misses": "ja-near",
    **{
        f"{name}, {title}": f"{name}-{label}"
        for name in ("ACM-DBLP", "foursquare-twitter", "phone-email")
        for title, label in (("40% wrong seeds", "40"), ("right seeds", "clean"))
    },
    **{f"generated, {name}": name for name in robust.GENERATED},
}
ONE_TABLE = (
    "cora",
    "historical-50k",
    "chicago-childcare",
    "rldata10000",
    "affiliations",
    "notebooks",
)
#: Tasks whose truth leaves out some true pairs, so that their precision is understated.
INCOMPLETE = (
    "walmart-amazon",
    "spimbench",
    "sabine-en-it",
    "doremus",
    "dbp-5l",
    "contea",
    "zh_en",
    "ja_en",
    "fr_en",
)
QUICK = (
    *("amazon-google", "agencies", "fodors-zagats", "historical-link", "dblp-acm-10"),
    *("dblp-acm-0", "abt-buy", "abt-buy, 300 of one", "abt-buy, 20% overlap", "conference"),
    *("cora", "rldata10000", "affiliations", "zh_en, 40% wrong seeds"),
)


def groups(data: Path) -> dict[str, Tasks]:
    suite = data / "suite"
    tables: Tasks = {name: partial(_folder, suite / name) for name in SUITE_TABLES}
    tables |= {name: partial(_records, data / "records" / name) for name in RECORDS}
    tables["songs"] = partial(_songs, data / "many/music")
    tables |= {f"{name} halves": partial(_halves, suite / name) for name in HALVED}

    languages = sorted(folder.name for folder in suite.glob("multifarm-*"))
    named: Tasks = {name: partial(_folder, suite / name) for name in (*SUITE_GRAPHS, *languages)}
    for name in ("dblp-acm-10", "dblp-acm-0"):
        named[f"{name} as graphs"] = partial(_papers, data / "records" / name)
    named["doremus"] = lambda: [_listed(_files(data / "doremus", "source.ttl", "target.ttl"))]
    named["anatomy"] = lambda: [_files(data / "anatomy", "mouse.owl", "human.owl")]
    named["conference"] = lambda: [
        _files(truth.parent, *(f"{name}.owl" for name in truth.stem.split("-")), truth.name)
        for truth in sorted(data.glob("conference/*.rdf"))
    ]
    named["openea"] = partial(_unseeded, "openea/D_Y_15K_V1")
    named |= {
        f"{pair}, no seeds": partial(_unseeded, f"dbp15k/{pair}") for pair in ("zh_en", "ja_en")
    }

    entities: Tasks = {name: partial(_one_table, suite / name) for name in ONE_TABLE}
    day, music, graphs = suite / "customers/day0", data / "many/music", data / "many/dbp-5l"
    systems = [day / f"{name}.parquet" for name in ("billing", "crm", "shop")]
    entities["customers"] = lambda: [Merge(systems, read(day / "truth.csv"))]
    entities["crm"] = lambda: [Merge(systems[1:2], read(day / "truth.csv").filter(graph="crm"))]
    entities["music"] = lambda: [
        Merge(sorted(music.glob("*.csv")), read(music / "truth.tsv"), False)
    ]
    entities["dbp-5l"] = partial(_five_graphs, graphs)

    for name, percent in AS_ONE.items():
        entities[f"{name} as one table"] = partial(
            lambda n, p: _as_one_table(samples(tables[n]()[0])[f"{p}% overlap"][0]), name, percent
        )

    cut: Tasks = {}
    for name in SAMPLED:
        for sample in SAMPLES:
            cut[f"{name}, {sample}"] = partial(
                lambda n, s: samples(tables[n]()[0])[s], name, sample
            )
    return {
        "tables": tables,
        "named graphs": named,
        "structure": _structure(data),
        "partial overlap": {
            f"{percent}% of {name}": partial(_partial_overlap, name, percent)
            for name in confidence.DATA
            for percent in (75, 50)
        },
        "entities": entities,
        "samples": cut,
    }


def _structure(data: Path) -> Tasks:
    def given(folder: Path, suffix: str, test: str, seeds: str | None = None) -> list[Drawn]:
        files = {side: f"{side}{suffix}" for side in SIDES} | {"test": test, "seeds": seeds}
        options = {role: folder / file for role, file in files.items() if file}
        options |= {"directed": True} if folder.name == "larva" else {}
        return [Drawn(partial(load_inputs, DataOptions.model_validate(options), {}, Registry()))]

    found: Tasks = {
        title: partial(lambda name: [Drawn(partial(robust.drawn, name, 0))], name)
        for title, name in DRAWN.items()
    }
    for name in ("llm", "matcher"):
        seeds = f"seeds_{name}.tsv"
        found[f"real-noise, {name}"] = partial(
            given, data / "real-noise", ".tsv", "truth.tsv", seeds
        )
    found["contea"] = partial(given, data / "contea-fr-en", ".tsv.gz", "test.tsv", "seeds.tsv")
    for name in ("yeast-5", "yeast-25", "larva"):
        found[name] = partial(given, data / "seedless" / name, ".tsv", "truth.tsv")
    return found


def _partial_overlap(name: str, percent: int) -> list[Drawn]:
    whole = confidence.whole(name)
    return [
        Drawn(partial(confidence.partly_overlapping, whole, percent / 100, split), complete=True)
        for split in range(2)
    ]


def _halves(folder: Path) -> list[Link]:
    """Two tables cut from one. Each has one record of every entity that has several."""
    table, truth = read(folder / "table.csv"), read(folder / "truth.csv")
    ids = truth.group_by("entity", maintain_order=True).agg("id")["id"]
    ends = [ids.filter(ids.list.len() > 1).list.get(side).to_list() for side in (0, 1)]
    source, target = (table.filter(pl.col("id").is_in(own)) for own in ends)
    return [Link(source, target, list(zip(*ends, strict=True)))]


def _files(folder: Path, source: str, target: str, truth: str = "reference.rdf") -> Link:
    return Link(folder / source, folder / target, true_pairs(folder / truth), one_each=True)


def _listed(case: Link) -> Link:
    return replace(case, scope=({a for a, _ in case.truth}, {b for _, b in case.truth}))


def _folder(folder: Path) -> list[Link]:
    if not (folder / "truth.csv").exists():
        return [case for inner in sorted(folder.iterdir()) for case in _folder(inner)]
    source, target = (next(folder.glob(f"{side}.*")) for side in ("source", "target"))
    scope = None
    if (folder / "scope.csv").exists():
        nodes = read(folder / "scope.csv")
        scope = set(nodes.filter(graph="source")["id"]), set(nodes.filter(graph="target")["id"])
    return [Link(source, target, true_pairs(folder / "truth.csv"), scope)]


def _records(folder: Path) -> list[Link]:
    return [_files(folder, "a.csv", "b.csv", "truth.csv")]


def _papers(folder: Path) -> list[Link]:
    nodes = {"data.source_nodes": "a_nodes.csv", "data.target_nodes": "b_nodes.csv"}
    case = _files(folder, "a_edges.csv", "b_edges.csv", "truth.csv")
    papers = set(read(folder / "a.csv")["id"]), set(read(folder / "b.csv")["id"])
    return [replace(case, scope=papers, overrides={k: str(folder / f) for k, f in nodes.items()})]


def _songs(folder: Path) -> list[Link]:
    nodes = read(folder / "truth.tsv")
    pairs = nodes.filter(graph="a").join(nodes.filter(graph="e"), "entity")
    return [Link(folder / "a.csv", folder / "e.csv", pairs.select("node", "node_right").rows())]


def _unseeded(dataset: str) -> list[Link]:
    """The graphs with their own names. Matches are judged where the source has a listed partner."""
    inputs = load_dataset(dataset, BenchmarkOptions(), 0)
    source, target = inputs.problem.graphs
    truth = [(source.ids[u], target.ids[v]) for u, v in inputs.truth.known]
    return [Link(source, target, truth, ({u for u, _ in truth}, set()))]


def _one_table(folder: Path) -> list[Merge]:
    truth = read(folder / "truth.csv").select("entity", graph=pl.lit("table"), node="id")
    return [Merge([folder / "table.csv"], truth)]


def _as_one_table(case: Link) -> list[Merge]:
    sides = zip("ab", (case.source, case.target), strict=True)
    table = pl.concat([own.with_columns(id=s + pl.col("id")) for s, own in sides], how="diagonal")
    entity = pl.col("id").replace({f"b{b}": f"a{a}" for a, b in case.truth})
    table.write_csv(file := Path(SCRATCH.name, "table.csv"))
    return [Merge([file], table.select(entity=entity, graph=pl.lit("table"), node="id"))]


def _five_graphs(folder: Path) -> list[Merge]:
    truth = read(folder / "truth.tsv")
    trusted = truth.filter(pl.col("entity").cast(int) < 869)
    return [Merge(sorted(folder.glob("??.tsv")), truth, False, trusted)]
