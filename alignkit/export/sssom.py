"""SSSOM's tab-separated format, with its metadata at the top of the file."""

import hashlib
from pathlib import Path

import polars as pl
import yaml

from alignkit.export.contract import Writer
from alignkit.export.rdf import require_iris

BUILT_IN = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}
# An OBO namespace such as .../obo/HP_, or all before the last separator that a word follows.
_PARTS = r"^(http://purl\.obolibrary\.org/obo/[A-Za-z]+_|.*[/#:])(.+)$"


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
    namespaces = iris.str.extract(_PARTS, 1).fill_null(iris)
    for number, namespace in enumerate(namespaces.unique(maintain_order=True), start=1):
        prefixes.setdefault(namespace, f"{role}{number}")
    names = namespaces.replace_strict(prefixes, return_dtype=pl.String)
    return names + ":" + iris.str.strip_prefix(namespaces)
