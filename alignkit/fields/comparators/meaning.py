"""How alike names are in meaning, across languages."""

import logging
from importlib.util import find_spec

import numpy as np
import polars as pl

from alignkit.arrays import Floats
from alignkit.core.errors import AlignkitError, InputError
from alignkit.fields.contract import Comparator, Field
from alignkit.fields.indexes.dense import Dense
from alignkit.fields.names import spaced
from alignkit.search import Similarity

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH_TOKENS = 1024
PRIOR_NAMES = 1000
MOST_NAMES = 8  # of one node; comparing two nodes takes the product of their counts


class Meaning(Comparator):
    """Labels across languages: the cosine of sentence embeddings, or 0, for the best two."""

    kinds = ("name",)
    proposes = True

    def accepts(self, field: Field) -> bool:
        return field.is_label and field.kind in self.kinds

    def compare(self, field: Field) -> Similarity | None:
        if find_spec("sentence_transformers") is None:
            raise InputError(
                "names=semantic needs the package sentence-transformers. Install it, or "
                "alignkit's extra `semantic`, or set names=text."
            )
        if field.source.is_empty() or field.target.is_empty():
            return None
        leading = pl.int_range(pl.len()).over("node") < MOST_NAMES
        tables = [table.filter(leading) for table in (field.source, field.target)]
        texts = pl.concat(tables).select(spaced(pl.col("text"))).to_series()
        vectors = embed(texts.unique().sort().to_list())[texts.rank("dense").to_numpy() - 1]
        sides = np.split(vectors, [len(tables[0])])
        owners = [table["node"].to_numpy() for table in tables]
        for side, nodes in zip(sides, owners, strict=True):
            graphs = 0 * nodes if field.graphs is None else field.graphs[nodes]
            for graph in np.unique(graphs):
                side[graphs == graph] = _whitened(side[graphs == graph])
        return Dense(field.shape, owners, sides, lambda gap: np.maximum(1 - gap / 2, 0))


def _whitened(vectors: Floats) -> Floats:
    """Unit vectors in which what a side's names share, such as their language, counts for less.

    What a few names share is more their meaning than their language, so the mean and covariance
    are shrunk as if by PRIOR_NAMES more that point everywhere.
    """
    count, width = len(vectors) + PRIOR_NAMES, vectors.shape[1]
    centred = vectors - vectors.sum(0) / count
    covariance = (centred.T @ centred + np.eye(width, dtype="f") * PRIOR_NAMES / width) / count
    variances, axes = np.linalg.eigh(covariance)
    white = centred @ (axes / np.sqrt(variances + variances.mean() / 2) @ axes.T)
    return white / np.linalg.norm(white, axis=1, keepdims=True)


def embed(texts: list[str]) -> Floats:
    """(len(texts), 384) unit vectors. The model is downloaded on first use."""
    import torch
    from rich.console import Console
    from rich.progress import track
    from sentence_transformers import SentenceTransformer

    logging.getLogger("alignkit").info("Embedding %s names with %s.", f"{len(texts):,}", MODEL)
    try:
        model = SentenceTransformer(MODEL)
    except OSError as error:
        raise AlignkitError(
            f"Could not load {MODEL}, which is downloaded from Hugging Face on first use. Check "
            f"the connection, or set names=text. ({error})"
        ) from error
    if model.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        model.to(torch.bfloat16)
    # Batches of one length need no padding, and across scripts characters say little of length.
    lengths = np.array([len(ids) for ids in model.tokenizer(texts, verbose=False)["input_ids"]])
    order = np.argsort(lengths, kind="stable")
    batches = np.split(order, np.flatnonzero(np.diff(lengths[order].cumsum() // BATCH_TOKENS)) + 1)
    console = Console(stderr=True)
    vectors = [
        model.encode([texts[row] for row in rows], batch_size=len(rows), normalize_embeddings=True)
        for rows in track(batches, "Embedding names", console=console, transient=True)
    ]
    return np.concatenate(vectors, dtype=np.float32)[np.argsort(order)]
