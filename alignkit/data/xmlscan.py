"""One guarded pass over an XML file, before any other parser sees it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.parsers import expat

from alignkit.data import limits
from alignkit.data.reader import InputFile, shown


@dataclass
class Element:
    """An element that has just closed. Names are without their namespaces."""

    name: str
    attributes: dict[str, str]
    line: int
    text: list[str] = field(default_factory=list)


def as_utf8(file: InputFile) -> bytes:
    """The document in UTF-8, from the encoding that the recipe or its own declaration names."""
    declared = re.match(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""", file.content)
    if declared and not file.options.encoding:
        file.options = file.options.model_copy(update={"encoding": declared[1].decode()})
    return re.sub(rb"\A<\?xml\s[^>]*>", lambda found: b"\n" * found[0].count(b"\n"), file.utf8())


def scan(file: InputFile, content: bytes, closed: Callable[[Element], None] | None = None) -> str:
    """Refuse a document that is malformed or past a limit. Returns its root's name."""
    parser = expat.ParserCreate("utf-8", " ")
    parser.buffer_text = True
    path, sizes, root = [Element("", {}, 0)], dict[str, int](), ""

    def refuse(message: str) -> Exception:
        return file.error(message, parser.CurrentLineNumber)

    def declare(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        # Ontologies abbreviate namespaces with small entities, so those must be allowed.
        if value is None or is_parameter:
            raise refuse(f"the entity {shown(name)} is external or a parameter. Remove it.")
        inner = re.findall(r"&(?!(?:amp|lt|gt|quot|apos);)([^#;]+);", value)
        sizes[name] = len(value) + sum(sizes.get(other, limits.MAX_ENTITY) for other in inner)
        if sizes[name] > limits.MAX_ENTITY:
            raise refuse(
                f"the entity {shown(name)} expands past the limit of {limits.MAX_ENTITY:,} "
                "characters, or uses a later one. Write its text out."
            )

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal root
        local = {key.rpartition(" ")[2]: value for key, value in attributes.items()}
        path.append(Element(name.rpartition(" ")[2], local, parser.CurrentLineNumber))
        root = root or path[-1].name
        if len(path) > limits.MAX_DEPTH + 1:
            raise refuse(f"elements nest past the limit of {limits.MAX_DEPTH} levels.")

    def leave(name: str) -> None:
        element = path.pop()
        if closed:
            closed(element)

    parser.EntityDeclHandler = declare
    parser.StartElementHandler = enter
    parser.EndElementHandler = leave
    if closed:
        parser.CharacterDataHandler = lambda text: path[-1].text.append(text)
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise file.error(
            f"this is not whole, well-formed XML ({expat.ErrorString(error.code)}). Copy it "
            f"again, or set {file.key('format')} if it is in another format, such as ttl.",
            error.lineno,
        ) from None
    return root
