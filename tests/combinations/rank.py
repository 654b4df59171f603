"""One of two DDP processes, which trains all the pairwise cases and saves what it ends with."""

import os
import sys
from pathlib import Path

import torch

from alignkit.training.fit import follow
from tests.combinations.cases import OF_BASELINES, PAIRWISE, SELF_TRAINING, assemble, train

SCHEDULE = {"rounds": 2, "steps_per_round": 2}


def ending(encoder, sampler, record=None):
    found = {"encoder": encoder.state_dict(), "sampler": sampler.state_dict()}
    if record:
        found["weights"] = torch.from_numpy(record.judgement.weights)
        found["losses"] = [row["loss"] for row in record.history]
    return found


def main(folder, rank):
    torch.distributed.init_process_group("gloo")  # which `fit` then uses, and leaves standing
    for case in PAIRWISE + SELF_TRAINING + OF_BASELINES:
        if rank == 0:
            found = ending(*train(case, **SCHEDULE))
        else:
            parts = assemble(case, **SCHEDULE)
            encoder, sampler = parts.build("encoder"), parts.build("sampler")
            follow(encoder, sampler, parts.recipe.trainer, parts.recipe.seed)
            found = ending(encoder, sampler)
        found["ranks"] = torch.distributed.get_world_size()
        torch.save(found, folder / f"{case}.{rank}.pt")
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(os.environ["RANK"]))
