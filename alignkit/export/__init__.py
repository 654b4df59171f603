"""Matches in standard formats. The built-in writers register as anyone's would."""

from alignkit.hooks import Offer, hookimpl


@hookimpl
def alignkit_writers() -> Offer:
    return {
        "alignment": "alignkit.export.rdf:AlignmentWriter",
        "csv": "alignkit.export.tables:CsvWriter",
        "parquet": "alignkit.export.tables:ParquetWriter",
        "sameas": "alignkit.export.rdf:SameAsWriter",
        "sssom": "alignkit.export.sssom:SssomWriter",
        "xlsx": "alignkit.export.tables:XlsxWriter",
    }
