"""Combinations of the registered components, and a short run of one on the demo."""

from functools import cache
from itertools import combinations, cycle, product
from typing import NamedTuple

from alignkit.core.registry import Registry
from alignkit.io.datasets import BenchmarkOptions, load_dataset
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.recipe import load_recipe
from alignkit.training.fit import fit
from alignkit.training.seed_filtering import filter_seeds

REGISTRY = Registry()
ENCODERS, HANDLERS, SAMPLERS, MATCHERS = map(
    REGISTRY.names, ("encoder", "noise_handler", "sampler", "matcher")
)
#: The papers' baselines. They take longer to learn, so each stands once, in `OF_BASELINES`.
BASELINES = [
    "mtranse",
    "itranse",
    "alignea",
    "mugnn",
    "alinet",
    "nettrans",
    "ione",
    "crossmna",
    "bright",
]
ENCODERS = [name for name in ENCODERS if name not in BASELINES]
TRAINABLE = [name for name in ENCODERS if REGISTRY.load("encoder", name).trainable]
BENCHMARK = {"train_fraction": 0.3, "noise": 0.2, "trusted_fraction": 0.7}
#: Smaller settings, for the components that have these options.
SMALL = {"dim": 32}


class Case(NamedTuple):
    encoder: str
    noise_handler: str
    sampler: str = SAMPLERS[0]
    matcher: str = "nearest"
    pseudo_labeler: str | None = None

    def __str__(self):
        return "-".join(filter(None, [*self[:3], self.pseudo_labeler]))

    def recipe(self, **trainer):
        choices = {}
        for kind, name in self._asdict().items():
            if name is None:
                continue
            known = REGISTRY.load(kind, name).Options.model_fields
            choices[kind] = {"name": name} | {k: v for k, v in SMALL.items() if k in known}
        trainer = {"accelerator": "cpu", "rounds": 2, "steps_per_round": 6} | trainer
        return {"data": {"dataset": "demo"}, "benchmark": BENCHMARK, "trainer": trainer, **choices}


#: An encoder with no parameters draws no negatives, so it stands once for each handler.
EVERY = [
    Case(encoder, handler, sampler)
    for encoder, handler in product(ENCODERS, HANDLERS)
    for sampler in (SAMPLERS if encoder in TRAINABLE else SAMPLERS[:1])
]


def pairs(case):
    return set(combinations(enumerate(case[:3]), 2))


def covering(cases):
    """A few cases, chosen greedily, in which any two components meet that meet in `cases`."""
    missing, chosen = set().union(*map(pairs, cases)), []
    while missing:
        chosen.append(max(cases, key=lambda case: len(pairs(case) & missing)))
        missing -= pairs(chosen[-1])
    return chosen


PAIRWISE = covering([case for case in EVERY if case.encoder in TRAINABLE])
OF_BASELINES = list(map(Case, BASELINES, cycle(HANDLERS), cycle(SAMPLERS)))
SELF_TRAINING = [
    Case(encoder, "none", "uniform", pseudo_labeler=labeler)
    for encoder, labeler in product(TRAINABLE, REGISTRY.names("pseudo_labeler"))
]


@cache
def demo():
    return load_dataset("demo", BenchmarkOptions(**BENCHMARK), 0)


def assemble(case, **trainer):
    return ComponentFactory(
        load_recipe(case.recipe(**trainer), (), REGISTRY), demo().problem, REGISTRY
    )


def train(case, **trainer):
    """The encoder, the sampler and the record."""
    parts = assemble(case, **trainer)
    encoder, handler = parts.build("encoder"), parts.build("noise_handler")
    options, seed = parts.recipe.trainer, parts.recipe.seed
    if not parts.trainable:
        return encoder, None, filter_seeds(encoder, handler, options.rounds, seed)
    sampler, labeler = parts.build("sampler"), parts.build("pseudo_labeler")
    return encoder, sampler, fit(encoder, sampler, handler, options, seed, labeler=labeler)


def hits_over_chance(encoder, record):
    """Hits@10 among all nodes in no trusted pair, over that of a random order."""
    problem, test = demo().problem, demo().truth.test
    ranks = encoder.encode(record.judgement.weights).ranks(test, [problem.free(1)])
    return (ranks <= 10).mean() / (10 / problem.free(1).sum())
