"""Finds what kind of values a field holds, from both sides together."""

import re

import polars as pl

from alignkit.fields.comparators.texts import SEPARATOR
from alignkit.fields.parsing import as_number
from alignkit.io.readers.columns import plain
from alignkit.io.readers.dates import as_date

SAMPLED = 2000  # values of each side
NEARLY_ALL = 0.85
CATEGORIES = 60
LONG_TEXT = 20  # words
SERIAL = 20  # fewer values cannot be told from a real sequence
_CODE_NAME = r"(id|code|no|nr|num|number|zip|phone|tel|isbn|issn|ean|upc|gtin|sku|ssn|key)$"


def kind_of(name: str, tables: list[pl.DataFrame]) -> str:
    texts = pl.concat([t["text"].sample(min(t.height, SAMPLED), seed=0) for t in tables])
    rows = sum(table.height for table in tables)
    several = rows > 1.3 * sum(table["node"].n_unique() for table in tables)
    distinct = texts.n_unique()

    def mostly(found: pl.Series) -> bool:
        return found.sum() >= NEARLY_ALL * len(texts)

    if mostly(as_date(texts).is_not_null()):
        return "date"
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
    if (members > 1).sum() > 0.5 * len(texts) and words.sum() <= 4 * members.sum():
        return "set"
    if words.sum() > LONG_TEXT * len(texts):
        return "text"
    return "set" if several else "name"


def is_serial(table: pl.DataFrame) -> bool:
    """Whether values only count rows, as 1, 2, 3 or Customer 1, Customer 2 do."""
    texts = table["text"]
    if len(texts) < SERIAL or not texts.head(SERIAL).str.contains(r"\d").all():
        return False
    texts = texts.str.strip_suffix(".0")
    if texts.str.replace(r"\d+", "0").n_unique() > 1 or not texts.is_unique().all():
        return False
    numbers = texts.str.extract(r"(\d+)").cast(pl.Float64)
    first, last = numbers.min(), numbers.max()
    return bool(first <= 2 and last < 1.1 * len(numbers))  # type: ignore[operator]
