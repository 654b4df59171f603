"""Compact ids (CURIEs) such as MP:0001289, and the IRIs that they stand for."""

from collections.abc import Mapping

import polars as pl

OBO = "http://purl.obolibrary.org/obo/"
#: The start of an OBO Foundry term's IRI, with its prefix as group 1.
OBO_NAMESPACE = r"^http://purl\.obolibrary\.org/obo/([A-Za-z][A-Za-z0-9]*)_"
_IRI = r"(?i)^([a-z][a-z0-9+.-]*://|(urn|mailto|tag|file|info|did|tel):)"


def prefixes_of(ids: pl.Series) -> pl.Series:
    """The prefix of each compact id; null for an IRI and for an id that has none."""
    prefixes = ids.str.extract(r"^([A-Za-z_][\w.+-]*):")
    return prefixes.set(ids.str.contains(_IRI).fill_null(False), None)


def namespaces(ids: pl.Series, declared: Mapping[str, str]) -> dict[str, str]:
    """The IRI of each prefix that the ids use, declared as they spell it or in another case."""
    folded = {prefix.lower(): iri for prefix, iri in declared.items()}
    used = prefixes_of(ids).drop_nulls().unique(maintain_order=True)
    return {p: iri for p in used if (iri := declared.get(p) or folded.get(p.lower()))}


def expand(ids: pl.Series, declared: Mapping[str, str]) -> pl.Series:
    """Each compact id whose prefix is declared as its IRI, and the other ids as they are."""
    if not declared or not (used := namespaces(ids, declared)):
        return ids
    starts = prefixes_of(ids).replace_strict(used, default=None, return_dtype=pl.String)
    return (starts + ids.str.replace(r"^[^:]*:", "")).fill_null(ids).alias(ids.name)


def without_brackets(ids: pl.Series) -> pl.Series:
    """LIMES and others write an IRI in a table as N-Triples does: <http://...>."""
    if not ids.str.starts_with("<").any():
        return ids
    return ids.str.replace(r"^<((?:[A-Za-z][\w+.-]*://|urn:)[^<>]*)>$", "$1")


def folded(ids: pl.Series) -> pl.Series:
    """One spelling for `mesh:D1` and `MESH:D1`, and for an OBO term's IRI and its compact id."""
    ids = without_brackets(ids).str.replace(OBO_NAMESPACE, "${1}:")
    lower = prefixes_of(ids).str.to_lowercase() + ids.str.replace(r"^[^:]*:", ":")
    return lower.fill_null(ids)
