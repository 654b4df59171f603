"""Numbers, dates and codes from the text of cells. What does not parse is null."""

import polars as pl

_DAY_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_YEAR_FIRST = r"^([12]\d{3})[-/.]([01]?\d)[-/.]([0-3]?\d)(?:[T ].*|Z)?$"
_COMPACT = r"^((?:1[89]|20)\d\d)([01]\d)([0-3]\d)$"
_YEAR_LAST = r"^([0-3]?\d)[-/.]([0-3]?\d)[-/.]([12]\d{3})(?: .*)?$"


def as_number(texts: pl.Series) -> pl.Series:
    """A number, which may have a currency or a unit beside it."""
    plain = texts.cast(pl.Float64, strict=False)
    if plain.has_nulls():
        digits = texts.str.extract(
            r"^\p{Sc}?\s*([-+]?\d[\d,]*\.?\d*)(?:\s*[\p{Sc}%]|\s+\pL{1,8})?$"
        )
        grouped = digits.str.contains(r"^[-+]?\d{1,3}(,\d{3})+(\.\d*)?$").fill_null(False)
        digits = digits.str.replace_all(",", "").zip_with(grouped, digits.str.replace(",", "."))
        plain = plain.fill_null(digits.cast(pl.Float64, strict=False))
    return plain.set(~plain.is_finite().fill_null(False), None)


def as_date(texts: pl.Series) -> pl.Series:
    """Eight digits, YYYYMMDD. A column is day first unless one of its dates can only be not."""
    text = pl.col("text")
    last = texts.str.extract_groups(_YEAR_LAST).struct.unnest().cast(pl.Int32)
    month_first = (last["2"] > 12).sum() > (last["1"] > 12).sum()

    def digits(pattern: str, order: str) -> pl.Expr:
        return pl.concat_str([text.str.extract(pattern, int(at)).str.zfill(2) for at in order])

    ways = [digits(_YEAR_FIRST, "123"), digits(_COMPACT, "123")]
    ways.append(digits(_YEAR_LAST, "312" if month_first else "321"))
    if texts.str.contains(r"\pL{3}").any():
        bare = text.str.replace_all(r"[,.]", "").str.replace_all("-", " ")
        ways += [bare.str.to_date(f, strict=False).dt.strftime("%Y%m%d") for f in _DAY_FORMATS]
    return texts.to_frame("text").select(pl.coalesce(ways)).to_series()


def as_code(text: pl.Expr) -> pl.Expr:
    """Letters and digits only, so that KTC-D320/1G is ktcd3201g, without leading zeros."""
    bare = text.str.replace(r"^(\d+)\.0$", "$1").str.to_lowercase()
    bare = bare.str.replace_all(r"[^\pL\pN]", "").str.replace(r"^0+(\d)", "$1")
    return pl.when(bare != "").then(bare)
