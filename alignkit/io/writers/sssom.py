"""SSSOM's tab-separated format, with its metadata at the top of the file."""

import hashlib
import logging
from pathlib import Path

import polars as pl
import yaml

from alignkit.io.writers.contract import Writer
from alignkit.io.writers.rdf import require_iris

BUILT_IN = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}
# An OBO namespace such as .../obo/HP_, or all up to the last separator.
_NAMESPACE = r"^(?:http://purl\.obolibrary\.org/obo/[A-Za-z]+_|.*[/#:])"
_LAST_BEYOND_ASCII = r"^.*[^[:ascii:]]"
# sssom-py compares every prefix with every other.
MAX_EXTRA_PREFIXES = 500


class SssomWriter(Writer):
    """skos:exactMatch mappings in SSSOM, with compact ids and their `curie_map`."""

    suffix = ".sssom.tsv"

    def write(self, matches: pl.DataFrame, path: Path) -> None:
        require_iris(matches, "SSSOM")
        prefixes = {namespace: prefix for prefix, namespace in BUILT_IN.items()}
        table = matches.select(
            subject_id=_compact(matches["source"], "source", prefixes),
            subject_label="source_label",
            predicate_id=pl.lit("skos:exactMatch"),
            object_id=_compact(matches["target"], "target", prefixes),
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


def _compact(iris: pl.Series, role: str, prefixes: dict[str, str]) -> pl.Series:
    """Each IRI as prefix:local. New namespaces are added to `prefixes`."""
    namespaces = iris.str.extract(_NAMESPACE, 0)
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
    for number, namespace in enumerate(namespaces.unique(maintain_order=True), start=1):
        prefixes.setdefault(namespace, f"{role}{number}")
    names = namespaces.replace_strict(prefixes, return_dtype=pl.String)
    return names + ":" + iris.str.strip_prefix(namespaces)
