"""Reads inputs as a run would, and says how each was understood."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from alignkit.core.errors import InputError
from alignkit.core.forks import refuse_fork
from alignkit.core.problem import Inputs, Problem
from alignkit.core.registry import Registry
from alignkit.io.readers.databases import table_files
from alignkit.io.readers.files import open_file
from alignkit.io.readers.load import Loader, graph_facts
from alignkit.io.readers.options import GRAPH_ROLES, PAIR_ROLES, Reading
from alignkit.io.readers.reader import InputFile, describe
from alignkit.io.readers.resolve import distinct
from alignkit.review.answers import apply_answers
from alignkit.runs.comparing import survey_of
from alignkit.runs.recipe import Overrides, Recipe, load_recipe
from alignkit.runs.recipe.resolve import parse_overrides

# How SSSOM, Alignment XML and a file of links begin.
_PAIRS = rb"\bpredicate_id\b|<(\w+:)?Alignment[\s>]|\A<\S+>\s+<\S+#(sameAs|exactMatch)>"


@dataclass(frozen=True)
class Inspection:
    """How each input was understood. `print` shows it as `alignkit inspect` does.

    Attributes:
        files: by role, each with its `facts`, `notes` and `warnings`. With two graphs, `fields`
            says what they would be compared by.
        errors: why a run would refuse these inputs; empty if it would not.
    """

    files: dict[str, InputFile]
    errors: list[str]

    def __str__(self) -> str:
        return "\n\n".join(_section(file) for file in self.files.values() if file.facts)


def inspect(
    source: Any = None,
    target: Any = None,
    seeds: Any = None,
    *,
    trusted: Any = None,
    test: Any = None,
    answers: Any = None,
    recipe: str | Path | Mapping[str, Any] = "robust",
    overrides: Overrides = (),
) -> Inspection:
    """Read any of the inputs of `align` and align nothing, going on after one that is refused.

    One path alone may also be a file of pairs, a benchmark folder or an .npz.
    """
    refuse_fork()
    roles = dict(source=source, target=target, seeds=seeds, trusted=trusted, test=test)  # noqa: C408
    given = {role: value for role, value in roles.items() if value is not None}
    changes = parse_overrides(overrides)
    if list(given) == ["source"] and isinstance(source, str | PathLike):
        if (Path(source).is_dir() and not table_files(source)) or Path(source).suffix == ".npz":
            given, changes = {}, {"data.dataset": str(source), **changes}
        elif _holds_pairs(Path(source)):
            given = {"seeds": source}
    if given:
        changes["data.dataset"] = None
    registry = Registry()
    resolved = load_recipe(recipe, changes, registry)
    if resolved.data.dataset:
        return _of_dataset(resolved)

    loader = Loader(resolved.data, given, registry)
    answers = resolved.data.answers if answers is None else answers
    errors = _read_each(loader)
    if len(loader.graphs) == 2 and not errors:
        try:
            inputs = loader.inputs()  # reads the scores, and notes the test pairs that are seeds
            if answers is not None:
                answered = apply_answers(inputs, answers, resolved.data, registry)
                loader.files["answers"] = _of_answers(inputs, answered)
            if resolved.names != "none":
                loader.files["fields"] = _of_fields(inputs.problem, resolved, registry)
        except InputError as error:
            errors.append(str(error))
    return Inspection(loader.files, errors)


def _holds_pairs(path: Path) -> bool:
    content = open_file(path, "source", Reading()).content if path.is_file() else b""
    return bool(re.search(_PAIRS, content[: 1 << 16]))


def _read_each(loader: Loader) -> list[str]:
    errors = []
    for role in (*GRAPH_ROLES, *PAIR_ROLES):
        if loader.given(role) is None:
            continue
        try:
            if role in GRAPH_ROLES:
                loader.graph(role)
            elif len(loader.graphs) == 2:
                loader.pairs(role)
            else:
                ids = loader.pair_ids(role)
                distinct(loader.files[role], ids)
        except InputError as error:
            errors.append(str(error))
    return errors


def _of_answers(before: Inputs, after: Inputs) -> InputFile:
    gained = int(after.problem.seeds.trusted.sum() - before.problem.seeds.trusted.sum())
    facts = {"newly trusted": gained, "forbidden": len(after.problem.forbidden)}
    warnings = after.warnings[len(before.warnings) :]
    return InputFile("the review sheets", "answers", facts=facts, warnings=warnings)


def _of_fields(problem: Problem, recipe: Recipe, registry: Registry) -> InputFile:
    from alignkit.fields.types import learn_types

    survey = survey_of(problem, recipe, registry)
    by_field: dict[str, list[dict[str, Any]]] = {}
    for one in survey.comparisons:
        by_field.setdefault(one.field, []).append(one.description)
    facts = {
        name: f"{found[0]['kind']}, by {' and '.join(d['comparator'] or 'rank' for d in found)}"
        + f"; {found[0]['role']}" * bool(found[0]["source"])
        for name, found in by_field.items()
    }
    notes = [f"{name}: {why}" for name, why in sorted(survey.left_out.items())]
    anchors = survey.anchors - survey.starts[:2]
    types = learn_types(list(problem.graphs), anchors, recipe.fields.types).corresponding()
    if own := [name for name, others in types.items() if others == [name]]:
        notes.append(f"types that match their namesakes: {_spelled(own)}")
    for name in sorted(types.keys() - own):
        notes.append(f"the type {name} matches {_spelled(types[name]) or 'no known type'}")
    if facts:
        notes.append(
            "To correct this, set fields.kinds, fields.pairs, fields.ignore, "
            "fields.individual or fields.shared."
        )
    return InputFile("what is compared", "fields", facts=facts, warnings=notes)


def _of_dataset(recipe: Recipe) -> Inspection:
    from alignkit.io.datasets import load_dataset

    name = recipe.data.dataset
    inputs = load_dataset(name, recipe.benchmark, recipe.seed)
    problem = inputs.problem
    facts = {
        "source": graph_facts(problem.source),
        "target": graph_facts(problem.target),
        "seeds": {"pairs": len(problem.seeds), "trusted": int(problem.seeds.trusted.sum())},
        "test": {"pairs": len(inputs.truth.test)},
    }
    files = {role: InputFile(name, role, facts=facts[role]) for role in facts}
    files["test"].warnings = inputs.warnings
    return Inspection(files, [])


def _section(file: InputFile) -> str:
    rows = {name: _spelled(fact) for name, fact in file.facts.items()}
    width = max(map(len, rows), default=0)
    lines = [f"{name:{width}}  {fact}" for name, fact in rows.items()]
    lines += [f"- {what}: {describe(note)}" for what, note in file.notes.items()]
    others = (warning.removeprefix(f"{file.name}: ") for warning in file.warnings)
    lines += [f"- {warning}" for warning in others if not warning.startswith(tuple(file.notes))]
    return "\n  ".join([f"{file.role}: {file.name}", *lines])


def _spelled(fact: Any) -> str:
    if isinstance(fact, bool):
        return "yes" if fact else "no"
    if isinstance(fact, dict):
        return "; ".join(f"{meaning} = {_spelled(column)}" for meaning, column in fact.items())
    if isinstance(fact, list):
        return ", ".join(map(_spelled, fact[:12])) + (", ..." if len(fact) > 12 else "")
    if isinstance(fact, int):
        return f"{fact:,}"
    return fact if str(fact).isprintable() else repr(fact)
