"""The model of fields as a run folder holds it, from which new records can be scored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from alignkit.arrays import Ints
from alignkit.core.graph import Graph
from alignkit.fields.columns import Columns
from alignkit.fields.contract import Field, State
from alignkit.fields.fit import Fit
from alignkit.fields.options import FieldOptions
from alignkit.fields.rules import PARTING, rule_values
from alignkit.fields.schema import Attribute


@dataclass(frozen=True, eq=False)
class StoredModel:
    """Attributes:
    comparisons: their descriptions, in the order of the weights.
    states: what each comparator fitted, by its field's name and its own.
    """

    schema: list[Attribute]
    comparisons: list[dict[str, Any]]
    states: dict[tuple[str, str], State]
    fits: list[Fit]

    @classmethod
    def of(
        cls, model: Mapping[str, Any] | None, arrays: Mapping[str, Any] | None
    ) -> "StoredModel | None":
        """From model.json and the comparators' arrays. None for a run that holds no such model."""
        fields = (model or {}).get("fields", {})
        if "schema" not in fields or arrays is None:
            return None
        states = {
            (one["field"], one["comparator"]): {
                key.partition(".")[2]: array
                for key, array in arrays.items()
                if key.startswith(f"{at}.")
            }
            for at, one in enumerate(fields["comparisons"])
        }
        schema = [Attribute(**one) for one in fields["schema"]]
        return cls(schema, fields["comparisons"], states, list(map(Fit.from_json, fields["fits"])))

    def rule_values(self, field: Field) -> Ints:
        """As in `Rules`, for some rows of the inputs or for new ones."""
        orders = self.states.get((field.name, "dates"), {}).get("orders")
        return rule_values(field, None if orders is None else orders.tolist())

    def parted_by(
        self, options: FieldOptions, records: list[tuple[int, Graph, Ints]]
    ) -> str | None:
        """The first rule that keeps some records from being one entity, if any does.

        Each entry of `records` has a graph's number, that graph, and some of its nodes.
        """
        for key in PARTING:
            for name in getattr(options, key):
                one = next(one for one in self.schema if one.is_called(name))
                values: set[int] = set()
                for at, graph, nodes in records:
                    table = one.values(Columns(graph, options), at)
                    field = Field(one.name, one.kind, (graph.size,) * 2, table, table)
                    values.update(rule_values(field)[nodes].tolist())
                if len(values - {0}) > 1:
                    return f"fields.{key}={name}"
        return None
