"""The keys of a recipe, and the messages for wrong ones."""

from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from alignkit.core.contracts import Options
from alignkit.core.errors import InputError, unknown
from alignkit.fields.options import FieldOptions, MeaningOptions
from alignkit.io.databases.address import absolute
from alignkit.io.datasets.options import BenchmarkOptions
from alignkit.io.readers.options import ROLES, DataOptions
from alignkit.training.options import TrainerOptions

COMPONENTS = ("encoder", "noise_handler", "sampler", "pseudo_labeler", "matcher")
Model = TypeVar("Model", bound=BaseModel)


class Choice(BaseModel):
    """A component's name, and beside it that component's options."""

    model_config = ConfigDict(extra="allow", frozen=True)
    name: str

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Recipe(Options):
    data: DataOptions = Field(default_factory=DataOptions)
    benchmark: BenchmarkOptions = Field(default_factory=BenchmarkOptions)
    encoder: Choice | None = Choice(name="gcn")
    noise_handler: Choice | None = Choice(name="none")
    sampler: Choice = Choice(name="uniform")
    pseudo_labeler: Choice | None = None
    matcher: Choice = Choice(name="nearest")
    names: Literal["none", "text", "semantic"] = "none"
    comparators: list[Choice] | None = None
    fields: FieldOptions = Field(default_factory=FieldOptions)
    meaning: MeaningOptions = Field(default_factory=MeaningOptions)
    overlap: float | None = Field(default=None, ge=0, le=1)
    trainer: TrainerOptions = Field(default_factory=TrainerOptions)
    logger: Literal["csv", "wandb"] = "csv"
    seed: int = Field(default=0, ge=0, lt=2**31)

    def recorded(self) -> dict[str, Any]:
        """The recipe as plain values, with paths that hold in any working directory."""
        record = self.model_dump(mode="json")
        data = record["data"]
        for role in [*ROLES, "dataset"]:
            if isinstance(given := data.get(role), list):
                data[role] = list(map(absolute, given))
            elif given and (role, given) != ("dataset", "demo"):
                data[role] = absolute(given)
        for key, given in record["meaning"].items():
            if isinstance(given, str) and given and (path := Path(given).expanduser()).exists():
                record["meaning"][key] = str(path.absolute())
        if self.trainer.from_run:
            record["trainer"]["from_run"] = str(Path(self.trainer.from_run).absolute())
        return record


def validated(model: type[Model], values: dict[str, Any], section: str = "") -> Model:
    """The model built from `values`, or an `InputError` that names each wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        lines = [_explain(model, dict(problem), section) for problem in error.errors()]
        raise InputError("\n".join(lines)) from error


def _explain(model: type[BaseModel], problem: dict[str, Any], section: str) -> str:
    *parents, last = [section, *map(str, problem["loc"])]
    prefix = "".join(f"{parent}." for parent in parents if parent)
    if problem["type"] == "extra_forbidden":
        for parent in parents[1:]:
            inner = model.model_fields[parent].annotation
            if not (isinstance(inner, type) and issubclass(inner, BaseModel)):
                return f"Unknown key {prefix + last!r}."
            model = inner
        return str(unknown("key", prefix + last, [prefix + key for key in model.model_fields]))
    if problem["type"] == "value_error":
        return f"{prefix}{last}: {problem['ctx']['error']}"
    if problem["type"] == "missing":
        return f"The recipe lacks {prefix}{last}."
    return f"{prefix}{last}: {problem['msg']}, not {problem['input']!r}."
