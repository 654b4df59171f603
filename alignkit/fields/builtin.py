"""Registers the built-in comparators, as any plugin would."""

from alignkit.core.hooks import Offer, hookimpl

_HOME = "alignkit.fields.comparators"
COMPARATORS = {
    "names": f"{_HOME}.spelling:Names",
    "words": f"{_HOME}.spelling:Words",
    "meaning": f"{_HOME}.meaning:Meaning",
    "senses": f"{_HOME}.meaning:Senses",
    "text": f"{_HOME}.texts:Text",
    "sets": f"{_HOME}.texts:Sets",
    "parts": f"{_HOME}.conflicts:Parts",
    "numerals": f"{_HOME}.conflicts:Numerals",
    "codes": f"{_HOME}.values:Codes",
    "numbers": f"{_HOME}.values:Numbers",
    "dates": f"{_HOME}.values:Dates",
    "categories": f"{_HOME}.values:Categories",
    "places": f"{_HOME}.values:Places",
    "literals": f"{_HOME}.records:Literals",
    "features": f"{_HOME}.records:Features",
}
#: Those that need a sentence model, and that `names=semantic` adds.
SEMANTIC = ["meaning", "senses"]
#: What `builtin` stands for in a recipe's list, and the list if a recipe has none.
DEFAULT = [name for name in COMPARATORS if name not in SEMANTIC]


@hookimpl
def alignkit_comparators() -> Offer:
    return COMPARATORS
