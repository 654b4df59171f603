"""The built-in readers, one module for each family of formats, registered by suffix."""

from alignkit.core.hooks import hookimpl

_SUFFIXES = {
    "delimited:DelimitedReader": ("csv", "tsv"),
    "sheets:ExcelReader": ("xlsx",),
    "sheets:ParquetReader": ("parquet",),
    "matrices:MatrixMarketReader": ("mtx",),
    "rdf:NTriplesReader": ("nt",),
    "rdf:NQuadsReader": ("nq",),
    "rdf:TurtleReader": ("ttl",),
    "rdf:TriGReader": ("trig",),
    "rdf:N3Reader": ("n3",),
    "obo:OBOReader": ("obo",),
    "markup:XMLReader": ("graphml", "gexf", "xml"),
    "markup:OntologyReader": ("owl", "rdf"),
    "documents:JSONReader": ("json", "jsonld"),
    "documents:JSONLinesReader": ("jsonl",),
    "network_text:GMLReader": ("gml",),
    "network_text:LEDAReader": ("gw", "leda"),
    "network_text:EdgeListReader": ("networkx",),
    "network_text:SIFReader": ("sif",),
    "pajek:PajekReader": ("net", "paj"),
}


@hookimpl
def alignkit_readers() -> dict[str, str]:
    return {
        suffix: f"alignkit.io.readers.formats.{reader}"
        for reader, suffixes in _SUFFIXES.items()
        for suffix in suffixes
    }
