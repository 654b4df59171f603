"""Opens a local file and picks its reader."""

import re
from os import PathLike, fspath
from pathlib import Path

from alignkit.core.registry import Registry
from alignkit.io.readers import compression, limits
from alignkit.io.readers.options import GRAPH_ROLES, Reading
from alignkit.io.readers.reader import InputFile, Reader

CONVERT_OWL = (
    "convert it to RDF/XML or Turtle, with Protégé's Save as or with "
    "`robot convert --input FILE --output FILE.ttl`."
)
# Formats that users do bring and that no reader should try as delimited text.
_ADVICE = {
    **dict.fromkeys(
        ("pkl", "pickle", "gpickle", "pt", "pth", "joblib"),
        "pickles can run code, so they are never opened. Load it yourself and pass the object to "
        "alignkit.align.",
    ),
    **dict.fromkeys(("tar", "tgz", "zst", "7z", "rar"), "unpack it first."),
    **dict.fromkeys(("xls", "ods", "numbers"), "save it as .xlsx or .csv."),
    **dict.fromkeys(("dot", "gv", "gephi", "cys"), "save it as GraphML or as an edge list."),
    **dict.fromkeys(("ofn", "owx", "omn"), CONVERT_OWL),
    "npy": "save it as a table, or pass the array from Python.",
    "npz": "give a pair of networks as data.dataset, or pass a SciPy matrix from Python.",
}
# How the formats begin that would pass for a table under a name such as .txt.
_SIGNATURES = {
    "gw": rb"LEDA\.GRAPH\s",
    "net": rb"(?i)\*(vertices[ \t]+\d|network\b)",
    "networkx": rb"[^\s,]+([ \t,])[^\s,]+\1\{('.*)?\}[ \t]*(\r|\n|\Z)",
}
_PREAMBLE = rb"(\xef\xbb\xbf)?(\s*+[#%].*+)*+\s*+"


def open_file(path: str | PathLike[str], role: str, options: Reading) -> InputFile:
    """Read all of a file. Libraries get its bytes and never its name, so none can fetch a URL."""
    file = InputFile(fspath(path), role, options=options)
    try:
        location = Path(path).expanduser()
        if location.is_dir():
            raise file.error(
                f"this is a folder, and data.{role} takes a file"
                f"{', or a folder of CSV or Parquet tables' * (role in GRAPH_ROLES)}. Name one "
                "inside it, or give a benchmark folder as data.dataset."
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
    file.content = compression.unpacked(file)
    if not file.content or file.content.isspace():
        raise file.error(f"the file is empty. Export it again, or check data.{role}.")
    return file


def reader_for(file: InputFile, registry: Registry) -> Reader:
    """The reader of the longest suffix that has one. Any other file is delimited text."""
    name = file.facts["format"] = file.options.format or _format(file, registry.names("reader"))
    # A plugin keeps its suffix when alignkit learns that format too.
    offered = [entry for entry in registry.entries("reader") if entry.name == name]
    plugins = [entry for entry in offered if not entry.package.startswith("alignkit.")]
    reader: Reader = (plugins[0].load() if len(plugins) == 1 else registry.load("reader", name))()
    return reader


def _format(file: InputFile, readers: list[str]) -> str:
    name = file.facts.get("file in the zip") or re.sub(compression.SUFFIX, "", file.name)
    parts = Path(name).name.lower().split(".")
    suffixes = [".".join(parts[start:]) for start in range(1, len(parts))]
    known = next((suffix for suffix in suffixes if suffix in readers), None)
    if not known and suffixes and suffixes[-1] in _ADVICE:
        raise file.error(f".{suffixes[-1]} files are not read: {_ADVICE[suffixes[-1]]}")
    if known not in (None, "csv", "tsv"):
        return known
    if file.role in GRAPH_ROLES and not file.options.columns:
        head = re.sub(_PREAMBLE, b"", file.content[: 1 << 16], count=1)
        known = next((f for f, start in _SIGNATURES.items() if re.match(start, head)), known)
    return known or "csv"
