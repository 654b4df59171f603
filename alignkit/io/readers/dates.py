"""Dates from the text of cells."""

import polars as pl

_DAY_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_YEAR_FIRST = r"^([12]\d{3})[-/.]([01]?\d)[-/.]([0-3]?\d)(?:[T ].*|Z)?$"
_COMPACT = r"^((?:1[89]|20)\d\d)([01]\d)([0-3]\d)$"
_YEAR_LAST = r"^([0-3]?\d)[-/.]([0-3]?\d)[-/.]([12]\d{3})(?: .*)?$"


def as_date(texts: pl.Series) -> pl.Series:
    """YYYYMMDD, or null. A column is day first unless its dates show it to be month first."""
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
