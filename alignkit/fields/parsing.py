"""Numbers and codes from the text of cells. What does not parse is null."""

import polars as pl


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


def as_code(text: pl.Expr) -> pl.Expr:
    """Letters and digits only, so that KTC-D320/1G is ktcd3201g, without leading zeros."""
    bare = text.str.replace(r"^(\d+)\.0$", "$1").str.to_lowercase()
    bare = bare.str.replace_all(r"[^\pL\pN]", "").str.replace(r"^0+(\d)", "$1")
    return pl.when(bare != "").then(bare)
