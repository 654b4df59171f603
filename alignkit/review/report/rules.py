"""The user's rules as the page needs them, so that it offers no answer that breaks one."""

from typing import NamedTuple

import numpy as np

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.fields.options import FieldOptions
from alignkit.results.result import Result


class Rule(NamedTuple):
    """`values` (N,) numbers the nodes' values, with 0 for none. Equal ones make `pairs` trusted."""

    title: str
    joins: bool
    values: Ints
    pairs: Ints


def rules_of(result: Result, graphs: list[Graph]) -> list[Rule]:
    options = FieldOptions(**result.recipe.get("fields", {}))
    schema = (result.model or {}).get("fields", {}).get("schema") or result.info.get("rules_schema")
    if not schema or not (options.never_differ or options.within or options.same_if):
        return []
    from alignkit.fields.rules import Rules  # Numba is slow to import
    from alignkit.fields.schema import Attribute

    rules = Rules.of([Attribute(**one) for one in schema], graphs, options)
    chains, none = dict(rules.joined()), np.empty((0, 2), np.int64)
    return [
        Rule(title, title in chains, _numbered(values), chains.get(title, none))
        for title, values in (rules.parting | rules.joining).items()
    ]


def _numbered(values: Ints) -> Ints:
    return np.unique(np.insert(values, 0, 0), return_inverse=True)[1][1:]
