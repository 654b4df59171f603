"""Dates from the text of cells."""

import re
from collections.abc import Sequence
from datetime import date

import polars as pl

_DAY_FORMATS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_ISO = r"^[12]\d{3}-[01]\d-[0-3]\d$"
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
_WORDED = re.compile(r"[^\W\d_]{3}")
_YEARS_AHEAD = 10


def as_date(texts: pl.Series, orders: Sequence[str] | None = None) -> pl.Series:
    """YYYYMMDD, or null. The `orders` are as `date_orders` gives them, by default for these texts.

    A year of two digits lies in the hundred years up to ten years from now.
    """
    usual = texts.str.contains(_ISO).fill_null(False)
    days = texts.str.replace_all("-", "", literal=True).alias("text")
    if len(others := (~usual).arg_true()):
        days = days.scatter(
            others, _in_any_format(rest := texts.gather(others), orders or date_orders(rest))
        )
    return days


def _in_any_format(texts: pl.Series, orders: Sequence[str]) -> pl.Series:
    items, (long, short) = texts.to_list(), orders
    ways = [(_YEAR_FIRST, "123"), (_COMPACT, "123"), (_YEAR_LAST, long), (_SHORT[short], short)]
    patterns = [(re.compile(pattern), tuple(map(int, order))) for pattern, order in ways]
    latest, days = date.today().year + _YEARS_AHEAD, dict[str, str]()

    def with_century(day: str) -> str:
        return day if len(day) != 6 else f"{latest - (latest - int(day[:2])) % 100}{day[2:]}"

    worded = []
    for text in set(items) - {None}:
        for pattern, order in patterns:
            if found := pattern.match(text):
                year, month, day = found.group(*order)
                days[text] = with_century(f"{year}{month:0>2}{day:0>2}")
                break
        else:
            worded += [text] * bool(_WORDED.search(text))
    if worded:
        bare = pl.col("text").str.replace_all(r"[,.]", "").str.replace_all("-", " ")
        first = pl.coalesce(bare.str.to_date(form, strict=False) for form in _DAY_FORMATS)
        read = pl.DataFrame({"text": worded}).select(first.dt.strftime("%Y%m%d")).to_series()
        pairs = zip(worded, read.to_list(), strict=True)
        days |= {text: with_century(day.removeprefix("00")) for text, day in pairs if day}
    return pl.Series("text", list(map(days.get, items)), pl.String)


def date_orders(texts: pl.Series) -> tuple[str, str]:
    """Which parts are the year, month and day, where the year has four digits and where two.

    A column is day first unless its dates show another order.
    """
    last = texts.str.extract_groups(_YEAR_LAST).struct.unnest().cast(pl.Int32)
    month_first = (last["2"] > 12).sum() > (last["1"] > 12).sum()
    fits = {order: texts.str.contains(pattern).sum() for order, pattern in _SHORT.items()}
    short = max(fits, key=lambda order: (fits[order], month_first and order == "312"))
    return "312" if month_first else "321", short
