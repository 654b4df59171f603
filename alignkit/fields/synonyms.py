"""The user's synonyms and abbreviations. Comparators see each in its group's first spelling."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from alignkit.core.errors import InputError
from alignkit.fields.contract import Comparator, Field, State
from alignkit.fields.names import folded
from alignkit.search import Similarity

KINDS = ("name", "text", "set", "category", "record")
KEY = "synonyms"
#: What sets the members of a list apart, and so must outlast the folding.
PIECE = r"[^;|,]+"


def read_synonyms(path: Path) -> np.ndarray:
    """(S, 2) each folded phrase and the first of its group. Groups that share a phrase are one."""
    try:
        raw = path.expanduser().read_bytes()
        content = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8")
        raise InputError(f"meaning.synonyms: cannot read {path} ({cause}).") from error
    first: dict[str, str] = {}
    for number, line in enumerate(content.splitlines(), 1):
        if not line.strip(" \t,;") or line.lstrip().startswith("#"):
            continue
        separator = next((mark for mark in "\t;=" if mark in line), ",")
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        group = [phrase for phrase in _folded(pl.Series(cells)) if phrase]
        if len(group) < 2:
            raise InputError(
                f"{path}, line {number}: {line.strip()!r} has no synonym. Put two or more phrases "
                "on each line, with commas or tabs between them."
            )
        if heads := list(dict.fromkeys(first[phrase] for phrase in group if phrase in first)):
            first |= {phrase: heads[0] for phrase, head in first.items() if head in heads[1:]}
        first |= dict.fromkeys(group, (heads or group)[0])
    return np.array(sorted(first.items()), str).reshape(-1, 2)


def rewritten(texts: pl.Series, synonyms: np.ndarray) -> pl.Series:
    """Whole words are replaced, the longest phrase first. A text with none stays as it is."""
    phrases, heads = ([_apart(phrase) for phrase in column] for column in synonyms.T.tolist())
    pieces = (
        texts.to_frame("text").with_row_index().with_columns(pl.col("text").str.extract_all(PIECE))
    )
    pieces = pieces.explode("text", empty_as_null=True).select(
        "index", old=folded(pl.col("text").fill_null(""))
    )
    order = np.argsort([-len(phrase) for phrase in phrases], kind="stable").tolist()
    wide = " " + pl.col("old").str.replace_all(" ", "  ") + " "
    new = wide.str.replace_many(
        [phrases[i] for i in order], [heads[i] for i in order], leftmost=True
    )
    pieces = pieces.with_columns(new=new.str.replace_all(" +", " ").str.strip_chars())
    whole = pieces.group_by("index", maintain_order=True).agg(
        pl.col("new").str.join(", "), changed=(pl.col("new") != pl.col("old")).any()
    )
    return whole["new"].zip_with(whole["changed"], texts).alias(texts.name)


def _apart(phrase: str) -> str:
    """Each word has a space of its own at both ends, so that neighbours are both found."""
    return f" {phrase.replace(' ', '  ')} "


def _folded(texts: pl.Series) -> pl.Series:
    return texts.to_frame("text").select(folded(pl.col("text").str.strip_chars())).to_series()


class WithSynonyms(Comparator):
    """Another comparator, on rewritten values. The run stores the synonyms with what was fitted."""

    def __init__(self, inner: Comparator, path: Path) -> None:
        self.inner, self.path, self.options = inner, path, inner.options
        self.kinds, self.proposes = inner.kinds, inner.proposes  # type: ignore[misc]

    def accepts(self, field: Field) -> bool:
        return self.inner.accepts(field)

    def fit(self, field: Field) -> State:
        state = {KEY: read_synonyms(self.path)} if field.kind in KINDS else {}
        return self.inner.fit(_rewritten(field, state)) | state

    def index(self, field: Field, state: State) -> Any:
        return self.inner.index(_rewritten(field, state), state)

    def query(self, rows: Any, index: Any) -> Similarity | None:
        return self.inner.query(rows, index)


def _rewritten(field: Field, state: State) -> Field:
    if not len(state.get(KEY, ())) or field.target.is_empty():
        return field
    table = field.target.with_columns(rewritten(field.target["text"], state[KEY]))
    return replace(field, source=table, target=table)
