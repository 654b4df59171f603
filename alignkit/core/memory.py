"""Refuses a job whose components estimate more memory than there is."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from alignkit.core.errors import InputError

#: Bytes by recipe key, such as `encoder.dim`, for each kind of component.
Needs = Mapping[str, Mapping[str, float]]
WORKER_BYTES = 4e8  # torch and Lightning in one more process
# The files that hold the limit, the use, and the key for the cache that the kernel would drop.
CGROUP_FILES = (
    ("", "memory.max", "memory.current", "file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache"),
)


def check_memory(needs: Needs, processes: int = 1, gpu_bytes: float | None = None) -> None:
    """Each of `processes` holds an encoder and a sampler: on a GPU, if its free bytes are given."""
    trained = {**needs.get("encoder", {}), **needs.get("sampler", {})}
    # The handler is done before the matcher starts.
    host = dict(
        max(needs.get("noise_handler", {}), needs["matcher"], key=lambda n: sum(n.values()))
    )
    if gpu_bytes is None:
        host |= {key: size * processes for key, size in trained.items()}
    else:
        _refuse_beyond(gpu_bytes, trained, "GPU memory", ", or set trainer.accelerator=cpu")
    if processes > 1:
        host["trainer.devices"] = WORKER_BYTES * (processes - 1)
    _refuse_beyond(available(), host, "memory", ", or trainer.devices" if processes > 1 else "")


def _refuse_beyond(free: float, sizes: Mapping[str, float], what: str, otherwise: str) -> None:
    if (total := sum(sizes.values())) > free:
        key = max(sizes, key=lambda key: sizes[key])
        raise InputError(
            f"This job needs about {total / 1e9:,.1f} GB of {what}, and {free / 1e9:,.1f} GB is "
            f"available. Lower {key}, which accounts for {sizes[key] / 1e9:,.1f} GB{otherwise}."
        )


def available(
    root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> float:
    """Free bytes: the least that the machine, or any control group around this process, leaves."""
    free = [psutil.virtual_memory().available]
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        for controller, limit, use, cache in CGROUP_FILES:
            if controller not in controllers.split(","):
                continue
            for level in (Path(group), *Path(group).parents):
                folder = root / controller / level.relative_to("/")
                with suppress(OSError, ValueError):  # no such level here, or the limit is "max"
                    words = (folder / "memory.stat").read_text().split()
                    used = int((folder / use).read_text()) - int(words[words.index(cache) + 1])
                    free.append(int((folder / limit).read_text()) - used)
    return min(free)
