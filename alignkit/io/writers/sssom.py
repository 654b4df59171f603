"""SSSOM's tab-separated format, with its metadata at the top of the file."""

import hashlib
import logging
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path

import polars as pl
import yaml

from alignkit.io.curies import OBO_NAMESPACE
from alignkit.io.writers.contract import Writer
from alignkit.io.writers.iris import require_iris

BUILT_IN = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}
_UP_TO_LAST_SEPARATOR = r"^.*[/#:]"
_LAST_BEYOND_ASCII = r"^.*[^[:ascii:]]"
# sssom-py compares every prefix with every other.
MAX_EXTRA_PREFIXES = 500


class SssomWriter(Writer):
    """skos:exactMatch mappings in SSSOM, with compact ids and their `curie_map`."""

    suffix = ".sssom.tsv"
    needs_iris = True

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        require_iris(matches, "SSSOM")
        prefixes = {namespace: prefix for prefix, namespace in BUILT_IN.items()}
        table = matches.select(
            subject_id=_compact(matches["source"], "source", self.prefixes, prefixes),
            subject_label="source_label",
            predicate_id=pl.lit("skos:exactMatch"),
            object_id=_compact(matches["target"], "target", self.prefixes, prefixes),
            object_label="target_label",
            mapping_justification=pl.lit("semapv:CompositeMatching"),
            confidence="confidence",
        )
        rows = table.write_csv(separator="\t")
        digest = hashlib.sha256(f"{prefixes}{rows}".encode()).hexdigest()[:32]
        metadata = {
            "curie_map": {prefix: namespace for namespace, prefix in prefixes.items()},
            "mapping_set_id": f"https://w3id.org/sssom/mappings/{digest}",
            "license": "https://w3id.org/sssom/license/unspecified",
            "mapping_tool": "alignkit",
        }
        lines = yaml.safe_dump(metadata, allow_unicode=True, sort_keys=False).splitlines()
        path.write_text("".join(f"#{line}\n" for line in lines) + rows, "utf-8")


def _compact(
    iris: pl.Series, role: str, declared: Mapping[str, str], prefixes: dict[str, str]
) -> pl.Series:
    """Each IRI as prefix:local. New namespaces are added to `prefixes`, by their IRIs."""
    names = {iri: name for name, iri in reversed(list(declared.items())) if _is_name(name)}
    namespaces = iris.str.extract(OBO_NAMESPACE, 0)
    for iri in names:  # the longest namespace that fits wins
        longer = namespaces.str.len_chars().fill_null(0) < len(iri)
        namespaces = namespaces.set(iris.str.starts_with(iri) & longer, iri)
    namespaces = namespaces.fill_null(iris.str.extract(_UP_TO_LAST_SEPARATOR, 0))
    # A CURIE may go beyond ASCII, but sssom-py then skips it: leave those letters to the prefix.
    awkward = iris.str.strip_prefix(namespaces).str.contains(_LAST_BEYOND_ASCII)
    if awkward.sum() <= MAX_EXTRA_PREFIXES:
        namespaces = iris.str.extract(_LAST_BEYOND_ASCII, 0).zip_with(awkward, namespaces)
    else:
        logging.getLogger("alignkit").warning(
            "%s ids such as %r are not ASCII. They are written as they are, but sssom-py skips "
            "their rows: for that tool, percent-encode the ids in your graphs.",
            f"{awkward.sum():,}",
            iris.filter(awkward)[0],
        )
    taken = set(prefixes.values())
    made_up = (name for number in count(1) if (name := f"{role}{number}") not in taken)
    for namespace in namespaces.unique(maintain_order=True):
        if namespace not in prefixes:
            obo = re.fullmatch(OBO_NAMESPACE, namespace)
            known = names.get(namespace) or (obo[1] if obo else None)
            prefixes[namespace] = known if known and known not in taken else next(made_up)
            taken.add(prefixes[namespace])
    used = namespaces.replace_strict(prefixes, return_dtype=pl.String)
    return used + ":" + iris.str.strip_prefix(namespaces)


def _is_name(prefix: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_][\w.-]*", prefix, re.ASCII))
