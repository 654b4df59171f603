"""Decides what a table's columns mean: from the recipe, else their names, else their values."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from alignkit.core.errors import InputError, unknown
from alignkit.io.readers.neo4j import untyped
from alignkit.io.readers.reader import InputFile, shown
from alignkit.io.readers.table import NUMBER, SAMPLED, Table

_THING = "(node|vertex|entity|ent|id|uri|iri|url|name|label|gene|protein|user|item|interactor)"
_NUMBERED = f"({_THING}+|graph|kg|column|col)"
_ENDS = {
    "source": f":?(source|src|from|head|subject|start|left|origin|pre|parent){_THING}*"
    f"|{_THING}+(source|src|from|left)|{_NUMBERED}[1a]{_THING}?|.*interactora",
    "target": f":?(target|tgt|dst|dest|destination|to|tail|object|end|right|post|child){_THING}*"
    f"|{_THING}+(target|tgt|dst|to|right)|{_NUMBERED}[2b]{_THING}?|.*interactorb",
}
_RELATION = "(relation|relationship|rel|predicate|property|interaction|edge)(type|id|name|label)?"

#: For each kind of table, the header names that give a column each meaning.
Vocabulary = Mapping[str, str]
EDGES: Vocabulary = {
    **_ENDS,
    "relation": f"{_RELATION}|type|labele?|kind",
    "weight": "(edge)?weights?|count|strength|value|(combined)?score|confidence",
}
PAIRS: Vocabulary = {
    # Magellan's and Splink's names come last.
    "source": f"{_ENDS['source']}|ltableid|(unique|record)?idl",
    "target": f"{_ENDS['target']}|rtableid|(unique|record)?idr",
    "relation": "(relation|predicate)(id)?",
    "match": "(is|gold|true)?(label|match(ed|es|ing)?|same|duplicate|correct)|gold|truth"
    "|clericalmatchscore",
    "confidence": "confidence|conf|(match)?probability|prob|prior|measure|similarity|score",
}
NODES: Vocabulary = {
    "id": "(node|entity|vertex)?(id|uri|iri)|node|entity|vertex",
    "label": "(node|display|pref|preferred|alt|full)?(label|name|title|synonym|alias)(s|es)?",
    "number": "(?!)",
    "category": "(?!)",
}
ATTRIBUTES: Vocabulary = {
    "id": f"{NODES['id']}|subject",
    "attribute": "attribute|key|property|predicate",
    "value": "value|object|literal",
}
YES = ("yes", "y", "true", "t", "match", "same", "correct")
NO = (
    "no",
    "n",
    "false",
    "f",
    "non-match",
    "nonmatch",
    "no match",
    "distinct",
    "different",
    "wrong",
)
_DIRECTIONS = ("directed", "undirected", "mutual")


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def recognised(names: Sequence[str], vocabulary: Vocabulary) -> dict[str, list[int]]:
    """The columns whose name gives each meaning, the most explicit name first."""
    found, names = {}, list(map(untyped, names))
    for meaning, pattern in vocabulary.items():
        columns = [at for at, name in enumerate(names) if re.fullmatch(pattern, plain(name)[:99])]
        if columns:
            exact = [at for at in columns if plain(names[at]) in (meaning, f"{meaning}id")]
            ids = [at for at in columns if plain(names[at]).endswith("id")]
            found[meaning] = columns if meaning == "label" else exact or ids or columns
    return found


def is_heading(text: str) -> bool:
    """Whether a line on its own names a column of names: `title`, or `Company name`."""
    words = re.findall(r"[^\W_]+", text[:99].casefold())
    of_things = len(words) == 2 and words[1] == "name" and words[0] != "id"
    return of_things or bool(re.fullmatch(NODES["label"], "".join(words)))


def requested(file: InputFile, vocabulary: Vocabulary) -> list[tuple[str, str]]:
    """The recipe's `columns` as (meaning, name or position)."""
    chosen = []
    items = [item.strip() for item in (file.options.columns or "").split(",")]
    for position, item in enumerate(items, 1):
        meaning, colon, column = (part.strip() for part in item.partition(":"))
        if item in ("", "_"):
            continue
        if meaning in vocabulary:
            chosen.append((meaning, column if colon else str(position)))
        elif position <= 2 and len(items) <= 2 and not colon:
            chosen.append((list(vocabulary)[position - 1], item))
        else:
            raise file.error(f"{file.key('columns')}: {unknown('meaning', meaning, vocabulary)}")
    return chosen


def chosen_columns(table: Table, vocabulary: Vocabulary) -> dict[str, list[int]]:
    """The columns that the recipe gives each meaning."""
    file, names = table.file, table.names or []
    found: dict[str, list[int]] = {}
    for meaning, column in requested(file, vocabulary):
        named = [at for at, name in enumerate(names) if name == column] or [
            at
            for at, name in enumerate(names)
            if plain(name) in (plain(column), plain(untyped(column)))
        ]
        if column.isdecimal() and 1 <= int(column) <= table.width:
            named = [int(column) - 1]
        if not named:
            valid = names or [str(at + 1) for at in range(table.width)]
            raise file.error(f"{file.key('columns')}: {unknown('column', column, valid)}")
        found.setdefault(meaning, []).append(named[0])
    return found


def direction_column(table: Table) -> int | None:
    """Gephi's column `Type`, which is no relation: it says whether each edge has a direction."""
    for at, name in enumerate(table.names or []):
        if plain(name) == "type" and _values(table, at).is_in(_DIRECTIONS).all():
            return at if len(_values(table, at)) else None
    return None


def _holds_verdicts(table: Table, column: int) -> bool:
    """Whether a column mostly says yes or no, in words or as a number from -1 to 1."""
    values = _values(table, column)
    numbers = values.str.replace(",", ".").cast(pl.Float64, strict=False)
    return (values.is_in(YES + NO) | (numbers.abs() <= 1)).sum() * 2 > len(values)


def _values(table: Table, column: int) -> pl.Series:
    """A sample of a column's filled cells, in lower case."""
    if table.cells.dtypes[column].is_nested():
        return pl.Series(dtype=pl.String)
    return table.head(SAMPLED).text(column).drop_nulls().str.to_lowercase()


def _by_names(table: Table, vocabulary: Vocabulary) -> dict[str, list[int]]:
    """The columns that the header gives a meaning, where their values bear it out."""
    names = list(map(plain, table.names or []))
    found = recognised(table.names or [], vocabulary)
    triple = {"source": "subject", "relation": "predicate", "target": "object"}
    if set(triple.values()) <= set(names):  # KGX, which also has `relation` and `subject_label`
        found |= {meaning: [names.index(name)] for meaning, name in triple.items()}
    symbols = {"source": "officialsymbolinteractora", "target": "officialsymbolinteractorb"}
    if set(symbols.values()) <= set(names):  # BioGRID, whose scores are on no common scale
        return {end: [names.index(name)] for end, name in symbols.items()}
    if vocabulary is EDGES:
        filled = [at for at in found.get("relation", []) if len(_values(table, at))]
        kinds = [at for at in filled if at != direction_column(table)]
        found["relation"] = [at for at in kinds if names[at] != "label"] or kinds
        found["weight"] = [at for at in found.get("weight", []) if len(_values(table, at))]
    if "match" in found:
        # A column `is_match` that nobody has filled in makes no pair a match.
        unfilled = [at for at in found["match"] if names[at] != "label" and table.cells.height]
        unfilled = [at for at in unfilled if not table.raw(at).count()]
        found["match"] = [at for at in found["match"] if _holds_verdicts(table, at)] or unfilled
    return {meaning: columns for meaning, columns in found.items() if columns}


def link_columns(table: Table, vocabulary: Vocabulary) -> dict[str, int]:
    """The `source` and `target` of edges or pairs, and any other column with a meaning."""
    file, named = table.file, _by_names(table, vocabulary)
    if file.options.columns:
        found = chosen_columns(table, vocabulary)
        # Choosing the two ends must not turn the rows that are marked no into matches.
        if "match" in named and named["match"] not in found.values():
            found.setdefault("match", named["match"])
    else:
        found = named if _ENDS.keys() <= named.keys() else _by_values(table, vocabulary, named)
    if doubled := [meaning for meaning, columns in found.items() if len(columns) > 1]:
        raise _ask(table, f"more than one column could be the {doubled[0]}")
    used = [column for columns in found.values() for column in columns]
    if not _ENDS.keys() <= found.keys() or len(set(used)) != len(used):
        raise _ask(table, "there must be one column for the source and another for the target")
    columns = {meaning: found[meaning][0] for meaning in vocabulary if meaning in found}
    file.facts["columns"] = {meaning: table.title(at) for meaning, at in columns.items()}
    if table.cells.height:
        first = table.head(1)
        file.facts["first row"] = {meaning: first.raw(at)[0] for meaning, at in columns.items()}
    if unused := [table.title(at) for at in range(table.width) if at not in used]:
        file.facts["unused columns"] = unused
    return columns


def _by_values(
    table: Table, vocabulary: Vocabulary, named: dict[str, list[int]]
) -> dict[str, list[int]]:
    """Columns of a table whose header, if it has one, does not name both ends."""
    known = {meaning: at[:1] for meaning, at in named.items() if meaning not in _ENDS}
    sample = table.head(SAMPLED)
    values = {at: sample.text(at).drop_nulls() for at in range(min(table.width, 50))}
    free = [at for at in values if [at] not in known.values()]
    if table.names and not table.names[0] and len(free) > 2:
        free = free[1:]  # the row numbers that pandas and R write
    if len(free) > 2:
        free = [at for at in free if len(values[at])] or free[:2]
    if len(free) == 2:
        if named.get("target") == free[:1] or named.get("source") == free[1:]:
            raise _ask(table, "the header names only one end")
        return {"source": free[:1], "target": free[1:], **known}
    if table.width == 1:
        raise _ask(table, "it has 1 column, and two are needed")
    if vocabulary is PAIRS and len(free) > 2:
        ends, marks = {"source": free[:1], "target": free[1:2]}, _values(table, free[2])
        if marks.is_in(["=", "<", ">", "?", "%"]).all():  # LogMap's relation, then its score
            scores = [at for at in free[3:4] if _numeric(values[at])]
            return ends | {"relation": free[2:3]} | ({"confidence": scores} if scores else {})
        if len(free) == 3 and marks.is_in(YES + NO).all():
            return {**ends, "match": free[2:], **known}
    if len(free) != 3:
        raise _ask(table, f"no header says which of its {table.width} columns hold the two ends")

    first, second, third = (values[at] for at in free)
    amount = list(vocabulary)[-1]
    ends_and_amount = {"source": free[:1], "target": free[1:2], amount: free[2:], **known}
    triple = {"source": free[:1], "relation": free[1:2], "target": free[2:], **known}
    if _numeric(third) and amount not in known:
        whole = third.str.contains(r"^[-+]?\d+$").all()
        if not whole or not (_numeric(first) or _numeric(second)):
            return ends_and_amount
    if not _numeric(second) and "relation" not in known:
        # In `a b knows`, it is the second column that shares its values with the first.
        in_second, in_third = (other.is_in(first.implode()).sum() for other in (second, third))
        networkx_data = third.str.starts_with("{").all()
        few_relations = second.n_unique() <= max(third.n_unique(), 1000)
        if in_second <= in_third and few_relations and not networkx_data:
            return triple
    key, line = table.file.key("columns"), table.lines[0]
    row = shown(" ".join(column[0] for column in (first, second, third)))
    raise table.file.error(
        f"in {row}, one column could be a relation or a {amount}. Say which with "
        f"{key}=source,relation,target or {key}=source,target,{amount} or "
        f"{key}=source,target,relation; {key}=source,target leaves the third out."
        + table.file.if_records,
        line,
    )


def _numeric(values: pl.Series) -> bool:
    return values.str.strip_suffix("%").str.contains(NUMBER).sum() * 2 > len(values)


def _ask(table: Table, cause: str) -> InputError:
    key = table.file.key("columns")
    titles = ", ".join(map(shown, (table.names or [])[:40]))
    return table.file.error(
        f"{cause}. Choose them by position or name, as in {key}=source:1,target:2"
        + (f". The columns are {titles}." if titles else ".")
        + (f" Check {table.file.key('separator')} too." if table.width == 1 else "")
        + table.file.if_records
    )
