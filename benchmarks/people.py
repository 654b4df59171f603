"""Generated people at any scale, with common names, households, hubs, blanks and typing errors."""

import numpy as np
import polars as pl

from alignkit.arrays import Ints

SYLLABLES = [first + second for first in "bcdfghklmnprstvz" for second in "aeiou"]
FIELDS = ("name", "born", "street", "town", "phone")
MOVES_OUT = 0.6  # the chance that the next person starts another household
IN_HOMES, HOME_SIZE = 0.01, 300  # those who share an institution's address and phone


def people(count: int, synonyms: int, rng: np.random.Generator) -> pl.DataFrame:
    """In random order. Relatives share a surname, an address and a phone."""
    household = np.cumsum(rng.random(count) < MOVES_OUT)
    homes = rng.integers(1 + int(count * IN_HOMES / HOME_SIZE), size=count)
    address = np.where(rng.random(count) < IN_HOMES, homes, household)

    def words(size: int, by: Ints | slice = slice(count)) -> pl.Series:
        """The commonest of 5,000 is 6% of all, and that of 50,000 is 3%."""
        vocabulary = pl.Series(["".join(word) for word in rng.choice(SYLLABLES, (size, 3))])
        return vocabulary.gather((size * rng.random(count + 1) ** 3).astype(int)[by])

    def digits(low: int, high: int) -> pl.Series:
        return pl.Series(rng.integers(low, high, count + 1)[address]).cast(pl.String)

    columns = {
        "name": words(5000) + " " + words(50_000, household),
        "born": pl.Series(rng.integers(-15_000, 15_000, count)).cast(pl.Date).cast(pl.String),
        "street": digits(1, 200) + " " + words(20_000, address) + " road",
        "town": words(3000, address),
        "phone": digits(10**8, 10**9),
    }
    if synonyms:
        others = [words(2000) + " " + words(2000) for _ in range(synonyms)]
        columns["synonyms"] = pl.select(pl.concat_str(others, separator="|")).to_series()
    table = pl.DataFrame(columns)[rng.permutation(count)]
    return table.insert_column(
        0, ("p" + pl.Series(rng.permutation(count)).cast(pl.String)).alias("id")
    )


def spoiled(table: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """In each field, a tenth of the cells is blank and a tenth has lost a character."""
    for column in FIELDS:
        fate, at, text = rng.random(len(table)), rng.integers(5, size=len(table)), table[column]
        typed = text.str.head(pl.Series(at)) + text.str.slice(pl.Series(at + 1))
        kept = pl.when(pl.Series(fate > 0.2)).then(text).when(pl.Series(fate > 0.1)).then(typed)
        table = table.with_columns(kept.alias(column))
    return table


def two_tables(rows: int, synonyms: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Half of each has a partner, which has the same id."""
    everyone = people(rows + rows // 2, synonyms, rng := np.random.default_rng(0))
    return everyone.head(rows), spoiled(everyone.tail(rows), rng)


def with_duplicates(rows: int) -> pl.DataFrame:
    """A third of the rows repeats another. Up to its hyphen, an id is the person's."""
    everyone = people(rows - rows // 3, 0, rng := np.random.default_rng(0))
    again = spoiled(everyone[rng.integers(len(everyone), size=rows // 3)], rng)
    table = pl.concat([everyone, again])[rng.permutation(rows)]
    return table.with_columns(
        pl.format("{}-{}", "id", pl.int_range(pl.len()).over("id")).alias("id")
    )
