import pytest

from alignkit import InputError
from alignkit.core import memory

NEEDS = {
    "encoder": {"encoder.dim": 3e9, "encoder.batch_size": 1e9},
    "sampler": {},
    "noise_handler": {"noise_handler.width": 1e9},
    "matcher": {"matcher.candidates": 2e9},
}


def test_every_process_and_the_gpu_count(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 7e9)
    memory.check_memory(NEEDS)
    memory.check_memory(NEEDS, processes=2, gpu_bytes=5e9)
    with pytest.raises(InputError, match=r"10.4 GB of memory.*7.0 GB.*encoder.dim.*devices"):
        memory.check_memory(NEEDS, processes=2)
    with pytest.raises(InputError, match=r"4.0 GB of GPU memory.*encoder.dim.*accelerator=cpu"):
        memory.check_memory(NEEDS, gpu_bytes=3e9)


@pytest.mark.parametrize(
    ("line", "folder", "limit", "use", "cache"),
    [
        ("0::/job/step", "", "memory.max", "memory.current", "file"),
        (
            "4:memory:/job/step",
            "memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_cache",
        ),
    ],
)
def test_a_limit_on_an_enclosing_control_group_binds(tmp_path, line, folder, limit, use, cache):
    for level, size in (("job", "1000"), ("job/step", "max")):
        group = tmp_path / folder / level
        group.mkdir(parents=True)
        for name, text in ((limit, size), (use, "700"), ("memory.stat", f"anon 500\n{cache} 200")):
            (group / name).write_text(text + "\n")
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{line}\n")
    assert memory.available(tmp_path, tmp_path / "cgroup") == 500
