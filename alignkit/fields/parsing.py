"""Numbers, codes, places and quantities from the text of cells. What does not parse is null."""

import numpy as np
import polars as pl

EMAIL = r"[^\s@<>,;]+@[^\s@<>,;]+\.\pL+"
#: Units that product data use and that are no ordinary word, by the base unit of their dimension.
_FACTORS = {
    "g": {
        "mg": 1e-3,
        "g": 1,
        "gr": 1,
        "grams": 1,
        "kg": 1e3,
        "oz": 28.3495,
        "lb": 453.592,
        "lbs": 453.592,
    },
    "ml": {"ml": 1, "cl": 10, "dl": 100, "l": 1e3, "litre": 1e3, "liter": 1e3},
    "mm": {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6},
    "gb": {"mb": 1e-3, "gb": 1, "tb": 1e3},
    "mhz": {"mhz": 1, "ghz": 1e3},
    "w": {"w": 1, "kw": 1e3},
}
UNITS = {unit: (size, base) for base, own in _FACTORS.items() for unit, size in own.items()}
# After a space, one capital letter is more likely an initial or a point of the compass.
_UNIT = "|".join(f"(?i:{unit})" if len(unit) > 1 else unit.replace("l", "[lL]") for unit in UNITS)
QUANTITY = rf"\b(\d+(?:[.,]\d+)?) ?({_UNIT})\b"


def as_number(texts: pl.Series) -> pl.Series:
    """A number, which may have a currency or a unit beside it."""
    plain = texts.cast(pl.Float64, strict=False)
    if plain.has_nulls():
        digits = texts.str.extract(
            r"^\p{Sc}?\s*([-+]?\d[\d,]*\.?\d*)(?:\s*[\p{Sc}%]|\s+\pL{1,8}|g|ml|mm|gb|mhz|w)?$"
        )
        grouped = digits.str.contains(r"^[-+]?\d{1,3}(,\d{3})+(\.\d*)?$").fill_null(False)
        digits = digits.str.replace_all(",", "").zip_with(grouped, digits.str.replace(",", "."))
        plain = plain.fill_null(digits.cast(pl.Float64, strict=False))
    return plain.set(~plain.is_finite().fill_null(False), None)


def as_code(texts: pl.Series) -> pl.Series:
    """Letters and digits only, so that KTC-D320/1G is ktcd3201g, without leading zeros."""
    bare = texts.str.to_lowercase().alias("text")
    if bare.str.contains(r"[^\pL\pN]|^0|^$").any():
        bare = bare.str.replace(r"^(\d+)\.0$", "$1")  # but 250.00 is a code of its own
        bare = bare.str.replace_all(r"[^\pL\pN]+", "").str.replace(r"^0+(\d)", "$1")
        bare = bare.set((bare == "").fill_null(False), None)
    return bare


def without_decimals(texts: pl.Series) -> pl.Series:
    """Whole numbers as they were before a spreadsheet or pandas wrote 12.0."""
    found = texts.str.contains(".0", literal=True).any()
    return texts.str.replace(r"^(-?\d+)\.0+$", "$1") if found else texts


def as_place(texts: pl.Series) -> pl.Series:
    """`latitude longitude`, from two decimal numbers in that order or from a WKT point."""
    number = r"([-+]?\d{1,3}(?:\.\d+)?)"
    parts = texts.str.extract_groups(rf"(?i)^(point)?[\s(\[]*{number}[\s,;]+{number}[\s)\]]*$")
    wkt, first, second = (pl.nth(at) for at in range(3))
    north = pl.when(wkt.is_null()).then(first).otherwise(second)
    east = pl.when(wkt.is_null()).then(second).otherwise(first)
    on_earth = (north.cast(pl.Float64).abs() <= 90) & (east.cast(pl.Float64).abs() <= 180)
    return parts.struct.unnest().select(pl.when(on_earth).then(north + " " + east)).to_series()


def as_phone(text: pl.Expr) -> pl.Expr:
    """The last nine digits, which no way of writing the country or the trunk prefix changes."""
    return text.str.replace(r"(?i)\s*(x|ext).*$|\.0$", "").str.replace_all(r"\D", "").str.tail(9)


def as_email(text: pl.Expr) -> pl.Expr:
    """The address alone, in lower case and without a +tag."""
    address = text.str.extract(rf"({EMAIL})").fill_null(text).str.to_lowercase()
    return address.str.replace(r"\+[^@]*@", "@").str.replace(r"^mailto:", "")


def in_base_units(texts: pl.Series) -> pl.Series:
    """Each quantity in the texts as one word in the smallest usual unit: 1.5 kg becomes 1500g."""
    if (holding := texts.filter(texts.str.contains(QUANTITY))).is_empty():
        return texts
    found = holding.str.extract_all(QUANTITY).explode().unique().sort()
    digits, unit = found.str.extract_groups(QUANTITY).struct.unnest()
    base = [UNITS[name.lower()] for name in unit]
    spelled = {
        written: f"{np.format_float_positional(float(f'{number * factor:.4g}'), trim='-')}{name}"
        for written, number, (factor, name) in zip(found, as_number(digits), base, strict=True)
        if number is not None
    }
    marked = texts.str.replace_all(QUANTITY, "\0$0\0").str.split("\0")
    return marked.list.eval(pl.element().replace(spelled)).list.join("")
