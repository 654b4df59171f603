"""The built-in readers, one module for each family of formats, registered by suffix."""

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
        suffix: f"alignkit.io.readers.formats.{reader}"
        for reader, suffixes in _SUFFIXES.items()
        for suffix in suffixes
    }
