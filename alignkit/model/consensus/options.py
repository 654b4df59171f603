"""The recipe keys that the matcher and the noise handler share."""

from typing import Literal, Self

from pydantic import Field, PositiveInt

from alignkit.core.contracts import Options

Part = Literal["fitting", "cavity", "echo", "missing", "relations", "region", "decoys"]


class ConsensusOptions(Options):
    rounds: PositiveInt = 6
    """Rounds with some seeds held out. More follow while the matches still spread."""
    final_rounds: PositiveInt = 4
    """Rounds after those, with all seeds."""
    max_rounds: int = Field(40, ge=1, le=1000)
    """The most rounds with seeds held out."""
    candidates: int = Field(24, ge=2, le=1000)
    """Targets weighed for each source node; three times as many on small graphs."""
    effort: PositiveInt = 600
    """Targets visited for each source node in a round; more on graphs under 80,000 nodes."""
    without: tuple[Part, ...] = ()
    """Parts to leave out, for ablations. `echo` is another name for `cavity`."""

    def divided(self, divisor: int, *keys: str) -> Self:
        return self.model_copy(update={key: -(-getattr(self, key) // divisor) for key in keys})

    def uses(self, part: Part) -> bool:
        return part not in self.without and not (part == "cavity" and "echo" in self.without)
