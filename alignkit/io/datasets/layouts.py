"""The three layouts in which benchmarks are published."""

import hashlib
import io
import zipfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl

from alignkit.arrays import Floats, Ints
from alignkit.core.errors import InputError
from alignkit.core.graph import LITERALS, Graph
from alignkit.core.problem import no_pairs
from alignkit.io.datasets.folder import Folder, Table, read_bytes
from alignkit.io.datasets.protocol import Dataset

MAX_NPZ_BYTES = 8 << 30
MAX_NPZ_NODES = 20_000_000


def read(path: Path, fold: int) -> Dataset:
    """Read a benchmark in whichever layout it has."""
    if path.suffix == ".npz":
        return _networks(path)
    if any((path / name).exists() for name in ("triples_1", "ent_ids_1", "ref_ent_ids")):
        return _id_layout(Folder(path))
    if any((path / name).exists() for name in ("rel_triples_1", "ent_links")):
        return _openea(Folder(path), fold)
    raise InputError(
        f"{path} is not a data set: expected a folder with triples_1 (DBP15K's layout), a folder "
        "with rel_triples_1 (OpenEA's) or an .npz. For two graph files, use `alignkit align`."
    )


def _id_layout(folder: Folder) -> Dataset:
    """DBP15K and DWY100K: triples and pairs of numbers, and the URI of each number."""
    graphs, keys = [], []
    for side in (1, 2):
        entities = folder.table(f"ent_ids_{side}", "id", "uri").distinct("id").distinct("uri")
        triples = folder.table(f"triples_{side}", "head", "relation", "tail")
        relations = triples.rows["relation"]
        if folder.has(f"rel_ids_{side}"):
            names = folder.table(f"rel_ids_{side}", "id", "uri").distinct("id").rows
            relations = relations.replace(names["id"], names["uri"])
        keys.append(entities.rows["id"].alias(f"ent_ids_{side}"))
        graphs.append(_graph(entities.rows["uri"], keys[-1], triples, relations))

    def pairs(name: str) -> Ints:
        return _pairs(folder.table(name, "source", "target"), keys)

    known, own = pairs("ref_ent_ids"), None
    if folder.has("sup_ent_ids"):
        own = pairs("sup_ent_ids"), known
        known = np.concatenate(own)
    return Dataset(graphs[0], graphs[1], known, own, folder.hashes)


def _openea(folder: Folder, fold: int) -> Dataset:
    """OpenEA: triples of URIs, attribute triples, and folds. Validation links are no seeds."""
    links = folder.table("ent_links", "source", "target")
    graphs, keys = [], []
    for side, end in ((1, "source"), (2, "target")):
        triples = folder.table(f"rel_triples_{side}", "head", "relation", "tail")
        mentions = pl.concat([triples.rows["head"], triples.rows["tail"], links.rows[end]])
        keys.append(mentions.unique().alias(f"rel_triples_{side} or ent_links"))
        literals = _literals(folder, f"attr_triples_{side}", keys[-1])
        graphs.append(_graph(keys[-1], keys[-1], triples, triples.rows["relation"], literals))

    def pairs(name: str) -> Ints:
        return _pairs(folder.table(f"721_5fold/{fold}/{name}", "source", "target"), keys)

    own, validation = None, no_pairs()
    if folder.has("721_5fold"):
        if not folder.has(f"721_5fold/{fold}"):
            folds = ", ".join(sorted(path.name for path in folder.path.glob("721_5fold/[0-9]*")))
            raise InputError(f"{folder.path} has no fold {fold}. Set benchmark.fold to: {folds}.")
        own = pairs("train_links"), pairs("test_links")
        if folder.has(name := f"721_5fold/{fold}/valid_links"):
            validation = pairs("valid_links")
            del folder.hashes[name]  # released runs have none for it, and must still resume
    known = np.concatenate([_pairs(links, keys), *(own or ())])
    return Dataset(graphs[0], graphs[1], known, own, folder.hashes, validation=validation)


def _literals(folder: Folder, name: str, ids: pl.Series) -> pl.DataFrame:
    """Attribute triples, without RDF's quotes, language tags and data types."""
    if not folder.has(name):
        return LITERALS.to_frame()
    rows = folder.table(name, "entity", "key", "value", free_text=True).rows
    value = pl.col("value").str.replace(r'^"(.*)"(@[\w-]+|\^\^\S+)?$', "$1")
    node = pl.col("entity").cast(pl.Enum(ids), strict=False).to_physical().cast(pl.Int32)
    return rows.select(node.alias("node"), "key", value).filter(pl.col("value") != "").drop_nulls()


def _graph(
    ids: pl.Series,
    keys: pl.Series,
    triples: Table,
    relations: pl.Series,
    literals: pl.DataFrame | None = None,
) -> Graph:
    """A knowledge graph whose nodes are called `keys` in the triples."""
    names = relations.unique()
    return Graph(
        ids.to_list(),
        triples.numbers("head", keys),
        triples.numbers("tail", keys),
        relations.cast(pl.Enum(names)).to_physical().to_numpy(),
        names.to_list(),
        directed=True,
        literals=LITERALS.to_frame() if literals is None else literals,
    )


def _pairs(table: Table, keys: list[pl.Series]) -> Ints:
    return np.c_[table.numbers("source", keys[0]), table.numbers("target", keys[1])]


def _networks(path: Path) -> Dataset:
    """NeXtAlign's .npz: plain edges, seeds, test pairs and perhaps attributes."""
    content = read_bytes(path)
    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(member.file_size for member in members) > MAX_NPZ_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_NPZ_BYTES >> 30} GiB")
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            edges = [_ends(arrays, f"edge_index{side}", axis=0) for side in (1, 2)]
            own = _ends(arrays, "pos_pairs", axis=1), _ends(arrays, "test_pairs", axis=1)
            features = [_features(arrays, f"x{side}") for side in (1, 2)]
            skipped = [f"x{s}" for s in (1, 2) if f"x{s}" in arrays and features[s - 1] is None]
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a readable pair of networks: {error}.") from error

    known, graphs = np.concatenate(own), []
    for side, (ends, values) in enumerate(zip(edges, features, strict=True)):
        size = max(ends.max(), known[:, side].max()) + 1
        if values is not None and len(values) < size:
            raise InputError(f"{path}: x{side + 1} has {len(values):,} rows for {size:,} nodes.")
        ids = [str(node) for node in range(size if values is None else len(values))]
        names = [] if values is None else [f"x{column}" for column in range(values.shape[1])]
        heads, tails = ends
        graphs.append(Graph(ids, heads, tails, 0 * heads, features=values, feature_names=names))
    warnings = [f"{path.name}: {' and '.join(skipped)} skipped, as pickled or no table of numbers."]
    hashes = {path.name: hashlib.sha256(content).hexdigest()}
    return Dataset(graphs[0], graphs[1], known, own, hashes, warnings if skipped else [])


def _ends(arrays: np.lib.npyio.NpzFile, name: str, axis: int) -> Ints:
    """An array of node numbers whose `axis` has length 2."""
    if name not in arrays:
        raise ValueError(f"it has no array {name}")
    ends = np.asarray(arrays[name])
    if ends.ndim != 2 or ends.shape[axis] != 2 or ends.dtype.kind not in "iu" or not ends.size:
        shape = ("(2, N)", "(N, 2)")[axis]
        raise ValueError(f"{name} must be integers of shape {shape}, not {ends.dtype} {ends.shape}")
    if ends.min() < 0 or ends.max() >= MAX_NPZ_NODES:
        raise ValueError(f"{name} must number the nodes from 0, below {MAX_NPZ_NODES:,}")
    return ends.astype(np.int64)


def _features(arrays: np.lib.npyio.NpzFile, name: str) -> Floats | None:
    try:
        values = np.asarray(arrays[name])
    except (KeyError, ValueError):  # absent, or pickled
        return None
    return values.astype(np.float32) if values.ndim == 2 and values.dtype.kind in "biuf" else None
