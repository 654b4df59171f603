"""The components on a CUDA GPU.

The cases of `relational`, the baselines, `cpuga` among seeds and several GPUs have never been run.
"""

import signal
from dataclasses import replace
from functools import partial
from itertools import cycle, product

import numpy as np
import psutil
import pytest
import torch
from pytorch_lightning import Callback

import alignkit
from alignkit.jobs.executor import Executor
from alignkit.jobs.job import Job
from alignkit.testing import checks
from alignkit.training.module import AlignmentModule
from alignkit_relational import sparse
from tests.combinations.cases import (
    BASELINES,
    ENCODERS,
    HANDLERS,
    MATCHERS,
    REGISTRY,
    SAMPLERS,
    TRAINABLE,
    Case,
    hits_over_chance,
    train,
)

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"),
]

two_gpus = pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA GPUs")


@pytest.fixture
def no_waiting(monkeypatch):
    """Make any wait for the device an error in steps 2 to 4, Lightning's part of them included."""

    def watch(module, step, _):
        torch.cuda.set_sync_debug_mode("error" if 2 <= step <= 4 else "default")
        steps.append(step)

    steps = []
    monkeypatch.setattr(AlignmentModule, "on_train_batch_start", watch)
    yield steps
    torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize(("encoder", "sampler"), list(product(TRAINABLE, SAMPLERS)))
def test_a_step_never_waits_for_the_host(encoder, sampler, no_waiting):
    trained, _, record = train(Case(encoder, "none", sampler), accelerator="cuda")
    assert no_waiting == list(range(12))
    assert all(tensor.is_cuda for tensor in [*trained.parameters(), *trained.buffers()])
    assert hits_over_chance(trained, record) > 10


@pytest.mark.parametrize("encoder", BASELINES)
def test_a_baseline_learns_without_waiting_for_the_host(encoder, no_waiting):
    case = Case(encoder, "none", "uniform")
    trained, _, record = train(case, accelerator="cuda", rounds=1, steps_per_round=40)
    assert hits_over_chance(trained, record) > 10


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("encoder", TRAINABLE)
def test_mixed_precision_keeps_the_accuracy(encoder, precision):
    found = []
    for bits in (32, precision):
        trained, _, record = train(
            Case(encoder, "none", "hard"), accelerator="cuda", precision=bits, steps_per_round=15
        )
        found.append(hits_over_chance(trained, record))
    assert found[1] == pytest.approx(found[0], rel=0.15)


@pytest.mark.parametrize(
    "case",
    [
        Case(encoder, handler, "hard", matcher)
        for encoder in ENCODERS
        for handler, matcher in zip(HANDLERS, cycle(MATCHERS))
    ],
    ids=lambda case: f"{case}-{case.matcher}",
)
def test_a_whole_run(case, tmp_path):
    run = alignkit.train(case.recipe(accelerator="cuda"), out=tmp_path)
    assert run.metrics["all_nodes"]["hits@10"] > 10 * 10 / run.problem.free(1).sum()


@pytest.mark.parametrize(
    ("kind", "name"),
    [("encoder", name) for name in TRAINABLE + BASELINES]
    + [("sampler", name) for name in SAMPLERS]
    + [("matcher", name) for name in MATCHERS],
)
def test_the_contract_holds_on_the_device(kind, name):
    by_name = {check.__name__: check for check in checks(REGISTRY.load(kind, name))}
    by_name["check_devices"]()


@pytest.mark.parametrize("metric", ["dot", "l1", "l2"])
def test_search_and_ranks_equal_the_cpus(metric):
    # Small whole numbers add up exactly on any device, and they tie.
    random = np.random.default_rng(0)
    vectors = (random.integers(-3, 4, (size, 16)).astype(np.float32) for size in (300, 400))
    on_cpu = alignkit.VectorScores(*vectors, metric)
    on_gpu = replace(on_cpu, device="cuda")
    best = [np.sort(scores.top(5).values.reshape(300, 5)) for scores in (on_cpu, on_gpu)]
    np.testing.assert_array_equal(*best)
    pairs, rivals = np.c_[:300, :300], [random.random(400) < 0.7]
    np.testing.assert_array_equal(on_gpu.ranks(pairs, rivals), on_cpu.ranks(pairs, rivals))


def test_relationals_products_equal_the_cpus_and_use_no_bags(monkeypatch):
    generator = torch.Generator().manual_seed(0)
    nodes = np.arange(5000)
    pattern = sparse.Pattern(nodes, nodes % 7 // 6, (5000, 2))  # one relation has most edges
    given = torch.randn(5000, generator=generator), torch.randn(2, 8, generator=generator)

    def product_and_gradients(device):
        inputs = [tensor.to(device).requires_grad_() for tensor in given]
        product = pattern.to(device).times(*inputs)
        return [part.cpu() for part in (product, *torch.autograd.grad(product.sin().sum(), inputs))]

    expected = product_and_gradients("cpu")
    monkeypatch.delattr(sparse, "_by_bags")
    torch.testing.assert_close(product_and_gradients("cuda"), expected, rtol=1e-3, atol=1e-2)


def test_cpuga_judges_among_seeds_on_the_device():
    options = {"unlabelled_pairs": "seeds"}
    for check in checks(REGISTRY.load("noise_handler", "cpuga"), options):
        check()


@two_gpus
def test_jobs_that_run_at_once_see_different_gpus(tmp_path):
    code = (
        "import torch; print(torch.cuda.device_count(), torch.cuda.get_device_properties(0).uuid)"
    )
    jobs = [Job(name, partial(exec, code, {}), tmp_path / f"{name}.log", 1) for name in "ab"]
    assert Executor(jobs=2).run(jobs) is None
    first, second = (job.log.read_text().split()[-2:] for job in jobs)
    assert first[0] == second[0] == "1" and first[1] != second[1]


@two_gpus
@pytest.mark.parametrize("encoder", ["gcn", "relational"])
def test_ranks_that_split_the_columns_never_wait_for_the_host(encoder, no_waiting):
    train(Case(encoder, "none", "hard"), accelerator="cuda", devices=2)
    assert no_waiting == list(range(12))


@two_gpus
@pytest.mark.parametrize("divide", ["auto", "batch"])
@pytest.mark.parametrize("encoder", TRAINABLE)
def test_two_gpus_give_the_losses_of_one(encoder, divide):
    case = Case(encoder, "none")
    records = [train(case, accelerator="cuda", devices=n, divide=divide)[2] for n in (1, 2)]
    one, two = ([row["loss"] for row in record.history] for record in records)
    assert two == pytest.approx(one, rel=0.01)


@two_gpus
def test_nccl_ranks_leave_together_after_a_stop_and_after_success(tmp_path):
    backends, children = set(), psutil.Process().children()

    class Interrupt(Callback):
        def on_train_batch_end(self, trainer, *_):
            backends.add(torch.distributed.get_backend())
            if trainer.global_step == 3 and trainer.global_rank == 1:
                signal.raise_signal(signal.SIGTERM)

    case = Case("relational", "cpuga", pseudo_labeler="mutual")
    recipe = case.recipe(accelerator="cuda", devices=2, callbacks=[Interrupt()])
    with pytest.raises(alignkit.AlignkitError, match="Stopped after step 6"):  # the round's end
        alignkit.train(recipe, out=tmp_path)
    assert not torch.distributed.is_initialized()
    run = alignkit.train(recipe, out=tmp_path, resume=True)
    assert (backends, run.info["resumed_from_step"]) == ({"nccl"}, 6)
    assert not torch.distributed.is_initialized()
    assert psutil.Process().children() == children
