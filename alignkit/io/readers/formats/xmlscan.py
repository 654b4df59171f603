"""One guarded pass over an XML file, before any other parser sees it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.parsers import expat

from alignkit.io.readers import limits
from alignkit.io.readers.reader import InputFile, shown


@dataclass
class Element:
    """An element that has just closed. Names are without their namespaces."""

    name: str
    attributes: dict[str, str]
    line: int
    text: list[str] = field(default_factory=list)
    children: int = 0


def scan(file: InputFile, closed: Callable[[Element], None] | None = None) -> tuple[str, bytes]:
    """Refuse a document that is malformed or past a limit.

    Returns its root's name, and the document in UTF-8 with nothing above the root but the entities
    that were checked here: other parsers read a DTD differently.
    """
    declared = re.match(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""", file.content)
    if declared and not file.options.encoding:
        file.options = file.options.model_copy(update={"encoding": declared[1].decode()})
    content = file.utf8()
    parser = expat.ParserCreate("utf-8", " ")
    parser.buffer_text = parser.specified_attributes = True
    path, entities = list[Element](), dict[str, str]()
    root, start = Element("", {}, 1), 0

    def refuse(message: str) -> Exception:
        return file.error(message, parser.CurrentLineNumber)

    def declare(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        # Ontologies abbreviate namespaces with small entities, so those must be allowed.
        if value is None or is_parameter or re.search(r'[<>"\n]', value):
            raise refuse(f"the entity {shown(name)} is external or not plain text. Remove it.")
        if len(value) <= limits.MAX_ENTITY:
            value = re.sub(r"&([^;]+);", lambda use: entities.get(use[1], use[0]), value)
        if len(value) > limits.MAX_ENTITY or re.search(r"&(?!(amp|lt|gt|quot|apos);)", value):
            raise refuse(
                f"the entity {shown(name)} expands past the limit of {limits.MAX_ENTITY:,} "
                "characters, or uses a later one. Write its text out."
            )
        entities[name] = value

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal root, start
        local = {key.rpartition(" ")[2]: value for key, value in attributes.items()}
        path.append(Element(name.rpartition(" ")[2], local, parser.CurrentLineNumber))
        if len(path) == 1:
            root, start = path[0], parser.CurrentByteIndex
        if len(path) > limits.MAX_DEPTH:
            raise refuse(f"elements nest past the limit of {limits.MAX_DEPTH} levels.")

    def leave(name: str) -> None:
        element = path.pop()
        if closed:
            if path:
                path[-1].children += 1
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
    dtd = "".join(f'<!ENTITY {name} "{value}">' for name, value in entities.items())
    prolog = f"<!DOCTYPE d [{dtd.replace('%', '&#37;')}]>" + "\n" * (root.line - 1)
    return root.name, prolog.encode() + content[start:]
