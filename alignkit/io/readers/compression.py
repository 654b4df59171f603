"""Unpacks gzip, bzip2, xz and a zip of one file, within the limit on growth."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from alignkit.io.readers import limits
from alignkit.io.readers.reader import InputFile, shown

SUFFIX = r"(?i)\.(gz|bz2|xz|zip)$"
_STREAMS: dict[str, tuple[bytes, Callable[[io.BytesIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def kind_of(file: InputFile) -> str | None:
    kinds = (kind for kind, (magic, _) in _STREAMS.items() if re.match(magic, file.content))
    # A workbook is a zip too, so an archive is known by its name.
    return next(kinds, "zip" if file.name.lower().endswith(".zip") else None)


def unpacked(file: InputFile) -> bytes:
    """The file's content, as it is if it is not compressed."""
    packed, kind = io.BytesIO(file.content), kind_of(file)
    if kind is None:
        return file.content
    content = io.BytesIO()
    try:
        with _only_member(file, packed) if kind == "zip" else _STREAMS[kind][1](packed) as stream:
            while content.write(stream.read(1 << 22)):
                check_growth(file, packed.tell(), content.tell())
    except (*_DAMAGE, NotImplementedError) as error:
        raise file.error(
            f"the {kind} file is truncated or damaged ({error}). Copy it again."
        ) from None
    return content.getvalue()


def check_growth(file: InputFile, packed: int, size: int) -> None:
    if size > min(limits.MAX_BYTES, limits.FREE_BYTES + limits.MAX_GROWTH * packed):
        raise file.error(
            f"it decompresses past the limit of {limits.MAX_GROWTH} times its size or "
            f"{limits.MAX_BYTES >> 30} GiB. If you trust it, unpack it yourself."
        )


def check_archive(file: InputFile, archive: zipfile.ZipFile) -> None:
    parts = archive.infolist()
    check_growth(file, len(file.content), sum(part.file_size for part in parts))
    # zipfile cannot unpack its other methods a piece at a time, so no limit would hold for them.
    usual = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(part.compress_type not in usual or part.flag_bits & 1 for part in parts):
        raise file.error("this zip has a password or is not packed with Deflate. Unpack it first.")


def _only_member(file: InputFile, packed: io.BytesIO) -> Any:
    archive = zipfile.ZipFile(packed)
    check_archive(file, archive)
    # macOS adds hidden files of its own.
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    if len(names) != 1 or re.search(SUFFIX, names[0]):
        listed = ", ".join(map(shown, names[:5])) + (", ..." if len(names) > 5 else "")
        raise file.error(
            f"a zip is read if it holds one plain file, and this holds {listed or 'none'}. "
            "Unpack it first."
        )
    file.facts["file in the zip"] = names[0]
    return archive.open(names[0])
