"""Turns the ids of matches into IRIs, for the formats that hold nothing else."""

import logging
from collections.abc import Mapping, Sequence

import polars as pl

from alignkit.core.errors import InputError
from alignkit.core.problem import SIDES
from alignkit.io import curies

log = logging.getLogger("alignkit")


def with_iris(
    matches: pl.DataFrame, declared: Sequence[Mapping[str, str]], format: str
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The matches with their compact ids expanded, and the prefixes, those in use first.

    `declared` has the prefixes of each graph. A match with an id that is no IRI is left out,
    unless most are like it: to mend the id would name something that the graph does not have.
    """
    prefixes: dict[str, str] = {}
    faults: dict[str, str] = {}
    for end, known in zip(SIDES, declared, strict=True):
        ids = curies.without_brackets(matches[end])
        used = _namespaces(ids, known)
        # Any compact id would pass for an IRI, with its prefix as the scheme.
        for name in ids.filter(~curies.prefixes_of(ids).is_in(list(used))):
            prefix = name.partition(":")[0]
            faults[name] = f"its prefix is not declared; add --prefix {prefix}=IRI"
        matches = matches.with_columns(curies.expand(ids, used))
        prefixes = prefixes | {name: iri for name, iri in used.items() if name not in prefixes}
    for known in declared:
        prefixes |= {name: iri for name, iri in known.items() if name not in prefixes}

    faults = _faults(matches) | faults
    bad = matches["source"].is_in(list(faults)) | matches["target"].is_in(list(faults))
    if bad.sum() * 2 > len(matches):
        raise _refusal(faults, format)
    if faults:
        name, cause = next(iter(faults.items()))
        log.warning(
            "Matches left out, since %s holds only IRIs: %s, such as that of %r (%s). csv, xlsx "
            "and parquet hold them all.",
            *(format, f"{bad.sum():,}", name, cause),
        )
    return matches.filter(~bad), prefixes


def require_iris(matches: pl.DataFrame, format: str) -> None:
    if faults := _faults(matches):
        raise _refusal(faults, format)


def _namespaces(ids: pl.Series, declared: Mapping[str, str]) -> dict[str, str]:
    """The IRI of each prefix in use: as declared, or else as the OBO Foundry lists it."""
    prefixes = curies.prefixes_of(ids)
    used = curies.namespaces(ids, declared)
    undeclared = ids.filter(~prefixes.is_in(list(used)))
    if undeclared.is_empty():
        return used
    from prefixmaps import load_context

    listed = curies.namespaces(undeclared, load_context("obo").as_dict())
    for name, iri in listed.items():
        log.warning("No input declares the prefix %s, so it is the OBO Foundry's: %s", name, iri)
    return used | listed


def _faults(matches: pl.DataFrame) -> dict[str, str]:
    """The ids that are no IRIs, each with the reason."""
    from pyoxigraph import NamedNode

    faults = {}
    for name in pl.concat([matches[end] for end in SIDES]):
        try:
            NamedNode(name)
        except ValueError as error:
            faults[name] = str(error)
    return faults


def _refusal(faults: Mapping[str, str], format: str) -> InputError:
    name, cause = next(iter(faults.items()))
    others = f", nor are {len(faults) - 1:,} more" if len(faults) > 1 else ""
    return InputError(
        f"{format} holds only IRIs, and the id {name!r} is none ({cause}){others}. Export as csv, "
        "xlsx or parquet, or give the nodes IRIs as ids."
    )
