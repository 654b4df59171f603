"""Contract tests that a plugin's author points at a component:

@pytest.mark.parametrize("check", checks(MyEncoder, {"dim": 16}))
def test_contract(check):
    check()
"""

from collections.abc import Callable, Mapping
from typing import Any

from alignkit.core.contracts import Encoder, NoiseHandler, PseudoLabeler
from alignkit.fields.contract import Comparator
from alignkit.io.readers.reader import Reader
from alignkit.io.writers.contract import Writer
from alignkit.model.matcher import Matcher
from alignkit.testing.comparators import ComparatorContract
from alignkit.testing.encoders import EncoderContract, TrainableEncoderContract
from alignkit.testing.formats import ReaderContract, WriterContract
from alignkit.testing.handlers import NoiseHandlerContract
from alignkit.testing.matchers import MatcherContract
from alignkit.testing.pseudo_labelers import PseudoLabelerContract
from alignkit.testing.samplers import SamplerContract
from alignkit.testing.toys import toy_problem
from alignkit.training.contracts import Sampler, TrainableEncoder

__all__ = ["checks", "toy_problem"]

_CONTRACTS = {
    TrainableEncoder: TrainableEncoderContract,
    Encoder: EncoderContract,
    Sampler: SamplerContract,
    NoiseHandler: NoiseHandlerContract,
    PseudoLabeler: PseudoLabelerContract,
    Matcher: MatcherContract,
    Comparator: ComparatorContract,
    Reader: ReaderContract,
    Writer: WriterContract,
}


def checks(
    component: type, options: Mapping[str, Any] | None = None, sample: Any = None
) -> list[Callable[[], None]]:
    """The checks for a component's kind. Each raises if the component breaks its contract.

    Args:
        component: the class that the plugin registers.
        options: its recipe keys, if not the defaults.
        sample: a `Problem` to use in place of the toy ones, for a component that needs more than
            they hold. A reader needs one: the path of a file that it reads. A comparator takes a
            `Field`.
    """
    for base, kind in _CONTRACTS.items():
        if issubclass(component, base):
            contract = kind(component, options or {}, sample)
            return [getattr(contract, name) for name in dir(kind) if name.startswith("check_")]
    bases = ", ".join(base.__name__ for base in _CONTRACTS)
    raise TypeError(f"{component.__name__} is no component. It must subclass one of {bases}.")
