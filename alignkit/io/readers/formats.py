"""Registers the built-in readers, each under the suffixes of its files."""

from alignkit.core.hooks import hookimpl

_SUFFIXES = {
    "delimited:DelimitedReader": ("csv", "tsv"),
    "sheets:ExcelReader": ("xlsx",),
    "sheets:ParquetReader": ("parquet",),
    "matrices:MatrixMarketReader": ("mtx",),
    "rdf:NTriplesReader": ("nt",),
    "rdf:TurtleReader": ("ttl",),
    "markup:XMLReader": ("graphml", "owl", "rdf", "xml"),
}


@hookimpl
def alignkit_readers() -> dict[str, str]:
    return {
        suffix: f"alignkit.io.readers.{reader}"
        for reader, suffixes in _SUFFIXES.items()
        for suffix in suffixes
    }
