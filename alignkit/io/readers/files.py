"""Opens a local file and picks its reader."""

import gzip
import io
import zlib
from os import PathLike, fspath
from pathlib import Path

from alignkit.core.registry import Registry
from alignkit.io.readers import limits
from alignkit.io.readers.options import Reading
from alignkit.io.readers.reader import InputFile, Reader

# Formats that users do bring and that no reader should try as delimited text.
_ADVICE = {
    **dict.fromkeys(
        ("pkl", "pickle", "gpickle", "pt", "pth", "joblib"),
        "pickles can run code, so they are never opened. Load it yourself and pass the object to "
        "alignkit.align.",
    ),
    **dict.fromkeys(("zip", "tar", "tgz", "bz2", "xz", "zst", "7z"), "unpack it first."),
    **dict.fromkeys(("xls", "ods", "numbers"), "save it as .xlsx or .csv."),
    **dict.fromkeys(("gml", "gexf", "dot"), "save it as GraphML or as an edge list."),
    **dict.fromkeys(("obo", "jsonld", "ofn", "owx"), "convert it to Turtle or RDF/XML."),
    **dict.fromkeys(
        ("json", "jsonl", "npy"), "save it as a table, or pass the object from Python."
    ),
    "npz": "give a pair of networks as data.dataset, or pass a SciPy matrix from Python.",
}


def open_file(path: str | PathLike[str], role: str, options: Reading) -> InputFile:
    """Read all of a file. Libraries get its bytes and never its name, so none can fetch a URL."""
    file = InputFile(fspath(path), role, options=options)
    try:
        location = Path(path).expanduser()
        if location.is_dir():
            raise file.error(
                f"this is a folder, and data.{role} takes a file. Name one inside it, or give a "
                "benchmark folder as data.dataset."
            )
        if location.is_char_device() or location.is_block_device():
            raise file.error(f"this is a device, and data.{role} takes a file.")
        if location.stat().st_size > limits.MAX_BYTES:
            raise file.error(f"it is past the limit of {limits.MAX_BYTES >> 30} GiB for a file.")
        file.content = location.read_bytes()
    except (OSError, ValueError, RuntimeError) as error:
        fix = "Download it first" if "://" in file.name else f"Check the path of data.{role}"
        cause = getattr(error, "strerror", None) or str(error)
        raise file.error(f"{cause.lower()}. {fix}.") from None
    if file.content.startswith(b"\x1f\x8b"):
        file.content = _gunzip(file)
    if not file.content or file.content.isspace():
        raise file.error(f"the file is empty. Export it again, or check data.{role}.")
    return file


def reader_for(file: InputFile, registry: Registry) -> Reader:
    """The reader of the longest suffix that has one. Any other file is delimited text."""
    parts = Path(file.name).name.lower().removesuffix(".gz").split(".")
    suffixes = [".".join(parts[start:]) for start in range(1, len(parts))]
    known = [suffix for suffix in suffixes if suffix in registry.names("reader")]
    if not (file.options.format or known) and suffixes and suffixes[-1] in _ADVICE:
        raise file.error(f".{suffixes[-1]} files are not read: {_ADVICE[suffixes[-1]]}")
    name = file.options.format or next(iter(known), "csv")
    file.facts["format"] = name
    reader: Reader = registry.load("reader", name)()
    return reader


def check_growth(file: InputFile, packed: int, unpacked: int) -> None:
    if unpacked > min(limits.MAX_BYTES, limits.FREE_BYTES + limits.MAX_GROWTH * packed):
        raise file.error(
            f"it decompresses past the limit of {limits.MAX_GROWTH} times its size or "
            f"{limits.MAX_BYTES >> 30} GiB. If you trust it, unpack it yourself."
        )


def _gunzip(file: InputFile) -> bytes:
    packed, unpacked = io.BytesIO(file.content), io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            while unpacked.write(stream.read(1 << 22)):
                check_growth(file, packed.tell(), unpacked.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise file.error(
            f"the gzip file is truncated or damaged ({error}). Copy it again."
        ) from None
    return unpacked.getvalue()
