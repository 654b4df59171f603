"""The former name of `Result`, until its last users have moved."""

from typing import Any, TypeAlias

MergeResult: TypeAlias = Any
