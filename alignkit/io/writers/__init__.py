"""Matches in standard formats. The built-in writers register as anyone's would."""

from alignkit.core.hooks import Offer, hookimpl


@hookimpl
def alignkit_writers() -> Offer:
    return {
        "alignment": "alignkit.io.writers.rdf:AlignmentWriter",
        "csv": "alignkit.io.writers.tables:CsvWriter",
        "parquet": "alignkit.io.writers.tables:ParquetWriter",
        "sameas": "alignkit.io.writers.rdf:SameAsWriter",
        "sssom": "alignkit.io.writers.sssom:SssomWriter",
        "xlsx": "alignkit.io.writers.tables:XlsxWriter",
    }
