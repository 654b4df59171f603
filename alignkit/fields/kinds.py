"""Finds what kind of values a field holds, and its role, from its headers and its values."""

import re

import polars as pl

from alignkit.fields.comparators.texts import SEPARATOR
from alignkit.fields.parsing import EMAIL, as_number, as_place
from alignkit.io.readers.columns import plain
from alignkit.io.readers.dates import as_date

SAMPLED = 2000  # values of each side
NEARLY_ALL = 0.85
CATEGORIES = 60
LONG_TEXT = 20  # words
_CODE_NAME = r"(id|code|no|nr|num|number|zip|isbn|issn|ean|upc|gtin|sku|ssn|key)$"
_PHONE = r"phone|mobile|^cell|^fax|^tel(efon[eo]?)?(no|nr|number)?\d?$"
#: Headers of what relatives have in common, and of what is one individual's. The first fit counts.
_SHARED = (
    r"(last|family|sur|maiden|nach)name|^l(ast|name)|zip|post(al)?code|mail|site$|url|"
    r"parent|employer|household|family|(actor|director|artist|author|album|brand|program|city)name"
)
_INDIVIDUAL = (
    r"name$|title$|^(first|given|fname|fore|vorname|prenom|nombre)|birth(date|day|year)|ofbirth$|"
    r"^(born|dob|yob|sex|gender|size|capacity|storage|suffix)$|ssn|socsec|tax|vat|member|passport|"
    r"isbn|doi$|^ean|^upc|gtin|serial"
)
UNIQUE = 0.97  # a code that tells this share of a table's rows apart identifies them


def form_of(names: list[str], texts: pl.Series) -> str:
    """`phone` or `email` for codes that have several spellings, or else nothing."""
    texts = _sample(texts)
    if texts.str.contains(EMAIL).sum() >= NEARLY_ALL * len(texts):
        return "email"
    digits = texts.str.count_matches(r"\d").is_between(7, 18).sum() >= NEARLY_ALL * len(texts)
    dialled = texts.str.contains(r"^\+\d[\d ()-]+$|^\(\d+\) ?\d+[ -]\d").sum() > len(texts) / 4
    named = any(re.search(_PHONE, plain(name)) for name in names)
    return "phone" if digits and (dialled or named) else ""


def is_individual(names: list[str], kind: str, form: str, tables: list[pl.DataFrame]) -> bool:
    """Whether the field tells relatives apart. `tables` has the values of each graph."""
    headers = list(map(plain, names))
    if form or kind in ("text", "set") or all(re.search(_SHARED, name) for name in headers):
        return False
    if kind == "place" or any(re.search(_INDIVIDUAL, name) for name in headers):
        return True
    return kind == "code" and all(t["text"].n_unique() >= UNIQUE * t.height for t in tables)


def _sample(texts: pl.Series) -> pl.Series:
    return texts.sample(min(len(texts), SAMPLED), seed=0)


def kind_of(name: str, tables: list[pl.DataFrame]) -> str:
    texts = pl.concat([_sample(table["text"]) for table in tables])
    rows = sum(table.height for table in tables)
    several = rows > 1.3 * sum(table["node"].n_unique() for table in tables)
    distinct = texts.n_unique()

    def mostly(found: pl.Series) -> bool:
        return found.sum() >= NEARLY_ALL * len(texts)

    if mostly(as_date(texts).is_not_null()):
        return "date"
    if mostly(as_place(texts).str.contains(r"\..*\.")):
        return "place"
    if mostly((numbers := as_number(texts).drop_nulls()).is_finite()):
        digits = texts.str.strip_suffix(".0")
        lengths = digits.str.len_chars()
        usual = lengths.mode().max()
        fixed = mostly(lengths == usual) and usual >= 5  # type: ignore[operator]
        named = re.search(_CODE_NAME, plain(name)) or digits.str.contains(r"^0\d").any()
        return "code" if (numbers == numbers.round()).all() and (fixed or named) else "number"
    words = texts.str.count_matches(r"\S+")
    if distinct <= min(CATEGORIES, len(texts) / 5) and not several:
        return "category"
    one_word = (
        (words <= 2) & texts.str.contains(r"\d") & ~texts.str.contains(r"\p{Ll}{4}\s|\s\p{Ll}{4}")
    )
    if one_word.sum() >= 0.7 * len(texts) or mostly(texts.str.contains(r"^[\d\W]+$")):
        return "code"
    members = texts.str.count_matches(SEPARATOR) + 1
    listing = (members > 1).sum() > 0.5 * len(texts) and not mostly(members <= 2)  # not "Lee, Ann"
    if listing and words.sum() <= 4 * members.sum():
        return "set"
    if words.sum() > LONG_TEXT * len(texts):
        return "text"
    return "set" if several else "name"
