"""Dates from the text of cells."""

from datetime import date

import polars as pl

_DAY_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_YEAR_FIRST = r"^([12]\d{3})[-/.]([01]?\d)[-/.]([0-3]?\d)(?:[T ].*|Z)?$"
_COMPACT = r"^((?:1[89]|20)\d\d)([01]\d)([0-3]\d)$"
_YEAR_LAST = r"^([0-3]?\d)[-/.]([0-3]?\d)[-/.]([12]\d{3})(?: .*)?$"
_DAY, _MONTH, _TIME = r"(0?[1-9]|[12]\d|3[01])", r"(0?[1-9]|1[0-2])", r"(?: \d+:.*)?"
#: Dates with a year of two digits, by the groups of their year, month and day.
_SHORT = {
    "321": rf"^{_DAY}[-/.]{_MONTH}[-/.](\d\d){_TIME}$",
    "312": rf"^{_MONTH}[-/.]{_DAY}[-/.](\d\d){_TIME}$",
    "123": rf"^(\d\d)[-/.]{_MONTH}[-/.]{_DAY}{_TIME}$",
}
_YEARS_AHEAD = 10


def as_date(texts: pl.Series) -> pl.Series:
    """YYYYMMDD, or null. A column is day first unless its dates show another order.

    A year of two digits lies in the hundred years up to ten years from now.
    """
    text = pl.col("text")
    last = texts.str.extract_groups(_YEAR_LAST).struct.unnest().cast(pl.Int32)
    month_first = (last["2"] > 12).sum() > (last["1"] > 12).sum()

    def digits(pattern: str, order: str) -> pl.Expr:
        return pl.concat_str([text.str.extract(pattern, int(at)).str.zfill(2) for at in order])

    ways = [digits(_YEAR_FIRST, "123"), digits(_COMPACT, "123")]
    ways.append(digits(_YEAR_LAST, "312" if month_first else "321"))
    fits = {order: texts.str.contains(pattern).sum() for order, pattern in _SHORT.items()}
    if any(fits.values()):
        order = max(fits, key=lambda order: (fits[order], month_first and order == "312"))
        ways.append(_with_century(digits(_SHORT[order], order)))
    if texts.str.contains(r"\pL{3}").any():
        bare = text.str.replace_all(r"[,.]", "").str.replace_all("-", " ")
        days = [bare.str.to_date(f, strict=False).dt.strftime("%Y%m%d") for f in _DAY_FORMATS]
        ways.append(_with_century(pl.coalesce(days).str.strip_prefix("00")))
    return texts.to_frame("text").select(pl.coalesce(ways)).to_series()


def _with_century(days: pl.Expr) -> pl.Expr:
    """YYYYMMDD for YYMMDD. A date that has its century keeps it."""
    latest = date.today().year + _YEARS_AHEAD
    year = latest - (latest - days.str.head(2).cast(pl.Int32, strict=False)) % 100
    return (
        pl.when(days.str.len_chars() == 6)
        .then(year.cast(pl.String) + days.str.tail(4))
        .otherwise(days)
    )
