"""Two processes from a real Jupyter kernel, with an encoder that exists only in a cell."""

import pytest

CELL = """
import sys, torch, alignkit
assert hasattr(sys, "ps1")

class Table(alignkit.TrainableEncoder):
    class Options(alignkit.TrainableEncoder.Options):
        dim: int = 8

    def __init__(self, problem, options, seed):
        super().__init__(problem, options, seed)
        self.table = torch.nn.Embedding(sum(problem.shape), options.dim)

    def forward(self, nodes):
        return self.table(nodes)

    def on_round_end(self, metrics):
        self.log("ranks", torch.distributed.get_world_size())

problem = alignkit.load_problem(overrides={"data.dataset": "demo"})
trainer = {"accelerator": "cpu", "devices": 2, "rounds": 2, "steps_per_round": 2}
result = alignkit.solve(problem, {"encoder": {"name": Table, "dim": 4}, "trainer": trainer})
assert [row["ranks"] for row in result.history] == [2, 2]
assert not torch.distributed.is_initialized()
"""


@pytest.mark.slow
def test_two_devices_train_in_a_kernel(tmp_path, monkeypatch):
    pytest.importorskip("ipykernel")
    from jupyter_client.manager import start_new_kernel

    for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    manager, client = start_new_kernel(startup_timeout=120, cwd=tmp_path)
    try:
        reply = client.execute_interactive(CELL, timeout=400)["content"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["status"] == "ok", reply.get("evalue")
