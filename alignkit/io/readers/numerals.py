"""Numbers as tables spell them: with a decimal point or comma, and with grouped thousands."""

import polars as pl

_POINT_GROUPS = r"[1-9]\d{0,2}(\.\d{3})+"
_COMMA_GROUPS = r"[1-9]\d{0,2}(,\d{3})+"
# Spreadsheets group digits with these. Plain spaces alone may as well be a telephone number.
_SPACED = r"[1-9]\d{0,2}(([\xa0\u202f'\u2019]\d{3})+([.,]\d+)?|( \d{3})+[.,]\d+)"
NUMBER = (
    rf"^[-+]?((\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?"
    rf"|{_SPACED}|{_POINT_GROUPS}(,\d+)?|{_COMMA_GROUPS}(\.\d+)?)$"
)
#: 1.200 and 1,200, which are 1200 or 1.2.
AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_GROUPED = {
    "comma": rf"^[-+]?{_POINT_GROUPS}(,\d+)?$",
    "point": rf"^[-+]?{_COMMA_GROUPS}(\.\d+)?$",
}
_FRACTION = {"comma": r"^[-+]?\d+,\d+([eE][-+]?\d+)?$", "point": r"^[-+]?\d*\.\d+([eE][-+]?\d+)?$"}


def decimal_marks(texts: pl.Series) -> set[str]:
    """The marks, `point` and `comma`, that some of the texts leave no doubt about."""
    clear = texts.filter(~texts.str.contains(AMBIGUOUS))
    return {m for m in _GROUPED if clear.str.contains(f"{_GROUPED[m]}|{_FRACTION[m]}").any()}


def parse(texts: pl.Series, mark: str) -> pl.Series:
    """Floats, null where a text is no number. `mark` settles the ambiguous ones."""
    clear = ~texts.str.contains(AMBIGUOUS)
    spaced = texts.str.contains(r"^[-+]?[1-9]\d{0,2}([\s'\u2019]\d{3})+([.,]\d+)?$").fill_null(
        False
    )
    bare = texts.str.replace_all(r"[\s'\u2019]", "").zip_with(spaced, texts)
    for decimal, thousands in (("comma", "."), ("point", ",")):
        grouped = texts.str.contains(_GROUPED[decimal]) & (clear | (decimal == mark))
        without = texts.str.replace_all(thousands, "", literal=True)
        bare = without.zip_with(grouped.fill_null(False), bare)
    return bare.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
