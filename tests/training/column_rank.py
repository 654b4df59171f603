"""One of several processes, which trains the cases of test_columns.py and saves its endings."""

import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import torch
from pytorch_lightning import Callback

from alignkit.core.errors import Stopped
from alignkit.core.registry import Registry
from alignkit.runs.factory import ComponentFactory
from alignkit.runs.recipe import load_recipe
from alignkit.search import cpu, dividing
from alignkit.testing import toy_problem
from alignkit.training.fit import fit, follow

#: Widths that three ranks divide unevenly. `hard` would meet ties, which rounding tips.
CASES = {
    "gcn": ("cpuga", {"encoder.dim": 11, "noise_handler": "threshold", "sampler": "uniform"}),
    "relational": ("relational", {"encoder.dim": 11, "noise_handler": "none"}),
    "one pair": (
        "relational",
        {"encoder.dim": 11, "noise_handler": "none", "encoder.batch_size": 1},
    ),
}
SHARED = {"pseudo_labeler": {"name": "mutual"}, "trainer.accelerator": "cpu"}
SHARED |= {"trainer.rounds": 3, "trainer.steps_per_round": 2, "trainer.rejoin_rounds": 0}
SHARED |= {"trainer.validation_share": 0.2, "trainer.gradient_clip_val": 0.1}


class Watch(Callback):
    """Counts what this rank holds in a step, and may stop the run."""

    def __init__(self, stop):
        self.stop, self.held = stop, 0

    def on_train_batch_end(self, trainer, module, *_):
        (optimizer,) = trainer.optimizers
        moments = [value for state in optimizer.state.values() for value in state.values()]
        self.held = sum(t.numel() for t in [*module.encoder.parameters(), *moments] if t.ndim)
        if trainer.global_step == self.stop:
            signal.raise_signal(signal.SIGTERM)


def train(case, checkpoint=None, stop=None, **changes):
    name, overrides = CASES[case]
    registry, watch = Registry(), Watch(stop)
    overrides = overrides | SHARED | {"trainer.callbacks": [watch]} | changes
    recipe = load_recipe(name, overrides, registry)
    build = ComponentFactory(recipe, toy_problem(), registry).build
    encoder, sampler, history = build("encoder"), build("sampler"), None
    with suppress(Stopped):
        if int(os.environ.get("RANK", 0)):
            follow(encoder, sampler, recipe.trainer, 0)
        else:
            given = build("noise_handler"), recipe.trainer, 0, checkpoint
            history = fit(encoder, sampler, *given, labeler=build("pseudo_labeler")).history
    return {"encoder": encoder.state_dict(), "history": history, "held": watch.held}


def main(folder, rank):
    torch.distributed.init_process_group("gloo")
    dividing.LEAST_WORK, searched, search = 0, [], cpu._by_rows
    cpu._by_rows = lambda work, size: (searched.append(size), search(work, size))
    found = {}
    for case in CASES:
        found[case] = train(case)
        if rank == 0:
            shutil.copy(folder / f"{case}.one", folder / f"{case}.many")
        train(case, folder / f"{case}.many", stop=5)
    found["searched"] = sum(searched)
    found["batch"] = train("gcn", **{"trainer.divide": "batch"})
    torch.save(found, folder / f"rank{rank}.pt")
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(os.environ["RANK"]))
