"""What each node is called."""

from urllib.parse import unquote

import numpy as np
import polars as pl

from alignkit.arrays import Mask
from alignkit.core.graph import LABELS, Graph

LONGEST = 300  # characters of a name or literal that are compared
SERIAL_SHARE, SERIAL_COUNT = 0.2, 1000
SIGN = r"[\w(]\++|\pL#|\(-\)|\w-(?:[)/]|\s|$)|\d['\u2032]"
IRI = r"^(?:[a-zA-Z][\w+.-]*://|urn:)"
HASH = r"^(?:_:.*|(?:\w+[:_-]|0x)?[[:xdigit:]]{8}(?:-?[[:xdigit:]]{4})*[[:xdigit:]]{0,3})$"


def names_of(graph: Graph) -> pl.DataFrame:
    """Columns `node` and `text`, sorted by node: the labels, else the id if it says something."""
    table = pl.concat([graph.labels, id_names(graph)], how="vertical_relaxed")
    table = table.with_columns(pl.col("text").str.slice(0, LONGEST))
    return table.filter(pl.col("text").str.contains(r"[\pL\pN]")).sort("node", maintain_order=True)


def id_names(graph: Graph) -> pl.DataFrame:
    """Columns `node` and `text` for the nodes without a label whose id says something."""
    unlabelled = np.ones(graph.size, bool)
    unlabelled[graph.labels["node"].to_numpy()] = False
    if not len(graph.heads) and unlabelled.any():  # the id of a record only numbers it
        unlabelled[graph.literals["node"].to_numpy()] = False
    if not unlabelled.any() or not (graph.id_column != "").any():
        return LABELS.to_frame()
    local = local_names(graph.id_column)
    own = pl.DataFrame({"node": np.arange(graph.size, dtype=np.int32), "text": local})
    rows = graph.literals.filter(pl.col("key") == "node_type")  # nor does TABLE:KEY name a row
    own_id = pl.lit(local.gather(rows["node"]))
    keyed = rows.select(own_id.str.starts_with(pl.col("value") + ":")).to_series()
    unlabelled[rows["node"].filter(keyed).to_numpy()] = False
    return own.filter(unlabelled & ~_opaque(local))


def signs(text: pl.Expr) -> pl.Expr:
    """The marks that folding drops although they tell things apart: CD4+, (-)-, C#, 3'."""
    marks = text.str.replace_all("\u2212", "-").str.extract_all(SIGN)
    return marks.list.join("").str.replace_all(r"[^-+#'\u2032]", "").str.replace_all("\u2032", "'")


def spaced(text: pl.Expr) -> pl.Expr:
    """Words apart. Only a name with no other separator is camelCase: McCartney stays whole."""
    return (
        pl.when(text.str.contains("[ _]"))
        .then(text.str.replace_all("_", " ", literal=True))
        .otherwise(text.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2"))
    )


def folded(text: pl.Expr) -> pl.Expr:
    """Lower-case words without accents or punctuation, one space apart."""
    plain = spaced(text).str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "")
    return plain.str.to_lowercase().str.replace_all(r"[^\pL\pM\pN]+", " ").str.strip_chars()


def local_names(ids: pl.Series) -> pl.Series:
    """The decoded end of each IRI. Other ids stay as they are."""
    is_iri = ids.str.contains(IRI)
    if not is_iri.any():
        return ids
    iris = ids.filter(is_iri).str.strip_chars_end("/#")
    last = iris.str.replace(r"^urn:.*:|^.*[/#]", "")
    # A name may hold a slash, as AC/DC does, so a namespace that many ids use decides first.
    spaces = iris.str.head(-last.str.len_chars().cast(pl.Int64)).alias("space").value_counts()
    common = spaces.filter(pl.col("count") >= max(3, 0.05 * len(iris)))["space"]
    for space in sorted(common, key=len):
        rest = iris.str.strip_prefix(space)
        last = rest.zip_with((rest != iris) & ~rest.str.contains("#", literal=True), last)
    coded = last.str.contains("%", literal=True).arg_true()
    last = last.scatter(coded, pl.Series([unquote(name) for name in last[coded]], dtype=pl.String))
    return ids.clone().scatter(is_iri.arg_true(), last)


def _opaque(ids: pl.Series) -> Mask:
    """Hashes, and serial numbers: ids that differ from very many others only in their digits."""
    pattern = ids.str.replace_all("[0-9]+", "0").alias("pattern").to_frame()
    alike = pattern.select(pl.len().over("pattern")).to_series()
    many = alike >= max(2, min(SERIAL_SHARE * len(ids), SERIAL_COUNT))
    numbered = ids.str.contains("[0-9]")
    return (
        numbered & (many | ids.str.contains(rf"{HASH}|^\pL{{0,4}}\W?\d{{6,}}$"))
        | ~ids.str.contains(r"\pL")
    ).to_numpy()
