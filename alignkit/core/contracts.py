"""What all components share, and the contracts of encoders, handlers and pseudo-labelers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict, PositiveInt

from alignkit.arrays import Floats, Ints, Mask
from alignkit.core.problem import Problem
from alignkit.search import SparseScores, VectorScores

if TYPE_CHECKING:
    from torch import Tensor, device


class Options(BaseModel):
    """Typed recipe keys. A field's docstring is its help text."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


_Options = Options
_READS: dict[int, set[str]] = {}  # by the id of the options that are being watched


@contextmanager
def recording_reads(options: Options) -> Iterator[set[str]]:
    """The names of the attributes of a component's options that are read within the block."""
    try:
        yield _READS.setdefault(id(options), set())
    finally:
        _READS.pop(id(options), None)


class Component:
    """What all components share.

    Subclass `Options` in the class body to take recipe keys. The constructor runs before any
    training, and is the place to raise `InputError` for a problem that the component cannot solve.
    Draw random numbers from `seed`, never from a global generator.
    """

    class Options(_Options):
        if not TYPE_CHECKING:  # or every misspelt option would pass a type check

            def __getattribute__(self, name: str) -> Any:
                if (reads := _READS.get(id(self))) is not None:
                    reads.add(name)
                return object.__getattribute__(self, name)

    def __init__(self, problem: Problem, options: Any, seed: int) -> None:
        super().__init__()
        self.problem, self.options, self.seed = problem, options, seed

    @classmethod
    def memory(cls, problem: Problem, options: Any) -> Mapping[str, float]:
        """Estimated peak bytes, by the option that a user would lower to need fewer."""
        return {}


class Stateful:
    """State outside the encoder that a checkpoint must hold: tensors and plain Python values."""

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""


class Encoder(Component, ABC):
    """Places the nodes of both graphs in one space. To learn parameters, see `TrainableEncoder`."""

    trainable: ClassVar[bool] = False

    @abstractmethod
    def encode(self, anchors: Floats) -> VectorScores:
        """Vectors for all nodes, given (M,) weights in [0, 1] that say which seeds are anchors."""


class SeedEvidence(ABC):
    """What the encoder makes of pairs after a round. Nothing is computed until it is asked for.

    A pair's features are |h_u - h_v|, of width d, and its score is the encoder's. Each seed is
    hidden from the anchors while its own are read, so that it cannot vouch for itself.

    Attributes:
        round: how many judgements came before this one.
        rounds: how many the run makes in all.
        weights: (M,) the seeds' weights during the round.
        fair: (M,) trusted seeds that look as an unseen right pair would, since the encoder has not
            memorised them. They are the positives to learn from.
        device: where the tensors are.
    """

    round: int
    rounds: int
    weights: Floats
    fair: Mask
    device: "device | str"

    @abstractmethod
    def seeds(self) -> tuple["Tensor", "Tensor"]:
        """The features (M, d) and scores (M,) of all seeds."""

    @abstractmethod
    def pairs(self, sources: "Tensor", targets: "Tensor") -> tuple["Tensor", "Tensor"]:
        """The features (..., d) and scores (...) of other pairs, numbered within each graph."""

    def embeddings(self) -> tuple["Tensor", "Tensor"]:
        """The vectors (n1, d) and (n2, d) of all nodes. No seed is hidden from these."""
        raise NotImplementedError

    def scores(self) -> Iterator[tuple[Ints, VectorScores]]:
        """Rows of the table of seeds, and the encoder's scores of all pairs with those rows hidden.

        Each seed is in one part. The scores can be searched, as for a seed's rivals.
        """
        raise NotImplementedError

    def losses(self) -> "Tensor":
        """(M,) each seed's loss in evaluation mode; minus its score if nothing is trained."""
        return -self.seeds()[1]


@dataclass(frozen=True, eq=False)
class Judgement:
    """A noise handler's view of all M seeds. The core sets trusted seeds to 1.

    Attributes:
        weights: (M,) in [0, 1], for the next round. A seed above 0.5 is kept.
        confidence: (M,) the probability that each seed is right, if that differs from its weight.
        metrics: numbers to log for the round, such as `threshold` and `prior`.
        beliefs: any pairs' probabilities that the handler worked out, for the matcher to build on.
        warnings: sentences for the user.
    """

    weights: Floats
    confidence: Floats | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    beliefs: SparseScores | None = None
    warnings: tuple[str, ...] = ()

    @property
    def probabilities(self) -> Floats:
        """(M,) the confidence, or the weights where there is none."""
        return self.weights if self.confidence is None else self.confidence


class NoiseHandler(Component, Stateful, ABC):
    """Decides, after each round, how far each untrusted seed is believed."""

    #: Whether `judge` learns from `SeedEvidence.fair`, for which the core may hold seeds back.
    learns: ClassVar[bool] = False
    #: Whether the verdicts can change between rounds. If not, `start` alone decides them.
    revises: ClassVar[bool] = True

    def start(self) -> Judgement:
        """The weights for the first round. By default only trusted seeds count."""
        return Judgement(self.problem.seeds.trusted.astype("float32"))

    @abstractmethod
    def judge(self, evidence: SeedEvidence) -> Judgement:
        """Judge all seeds anew."""


class PseudoLabeler(Component, Stateful, ABC):
    """Proposes further pairs to train on, anew after each round. It runs on rank 0."""

    class Options(Component.Options):
        after: PositiveInt = 1
        """Rounds that train on seeds alone."""

    @abstractmethod
    def propose(self, scores: VectorScores, sources: Mask, targets: Mask) -> SparseScores:
        """At most min(n1, n2) pairs, whose values in [0, 1] weigh them in the next round's loss.

        `sources` (n1,) and `targets` (n2,) mark the nodes in no seed that is trained on, which
        alone may be paired. The core leaves out pairs that are seeds or are forbidden.
        """
