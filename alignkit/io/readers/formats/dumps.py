"""Leaves out the lines of an RDF dump that cannot be parsed."""

import codecs
import re

from alignkit.io.readers.reader import InputFile

_BLOCK = 2_000
_DIRECTIVE = rb"(?i)\s*@?(prefix|base)\s"


def without_bad_lines(file: InputFile, content: bytes, syntax: str, base: str) -> bytes:
    """The dump with each bad line blank, so that the others keep their numbers.

    The parser's own recovery will not do: after an unclosed quote it drops the rest of the file.
    """
    import pyoxigraph as ox

    format = ox.RdfFormat.from_extension(syntax)
    content = content.removeprefix(codecs.BOM_UTF8)
    lines, bad = content.splitlines(), []
    directives = b""

    def parses(text: bytes) -> bool:
        try:
            for _ in ox.parse(
                directives + text.decode().encode(), format, base_iri=base, lenient=True
            ):
                pass
        except (SyntaxError, UnicodeError, MemoryError):
            return False
        return True

    if parses(content):
        return content
    statements = [line.strip() for line in lines if line.strip()[:1] not in (b"", b"#")]
    if syntax not in ("nt", "nq") and any(line.endswith((b";", b",")) for line in statements):
        raise file.error(
            f"{file.key('skip_bad_lines')} needs one statement on each line, and this file's "
            "statements span lines. Leave the option out to see the first error."
        )
    for start in range(0, len(lines), _BLOCK):
        block = lines[start : start + _BLOCK]
        if not any(re.match(_DIRECTIVE, line) for line in block) and parses(b"\n".join(block)):
            continue
        for at, line in enumerate(block, start):
            if not parses(line):
                bad.append(at + 1)
                lines[at] = b""
            elif re.match(_DIRECTIVE, line):
                directives += line + b"\n"
        if len(bad) * 2 > min(len(statements), start + _BLOCK):
            raise file.error(
                f"most of its lines cannot be parsed. Check {file.key('format')}.", bad[0]
            )
    file.note("lines that cannot be parsed, left out", bad)
    return b"\n".join(lines)
