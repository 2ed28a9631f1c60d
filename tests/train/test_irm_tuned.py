"""The tuned trainer against plain autograd."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils import parameters_to_vector

from dalib.data import coloured_mnist
from dalib.train import IrmRecipe, irm_loss, irm_mlp, train_irm, train_irm_tuned
from dalib.train._hardware import pick_device, pick_precision, sparse_pays
from dalib.train._irm_tuned import TunedObjective

SHORT = IrmRecipe(steps=20, warmup_steps=10)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def pair(data):
    return torch.from_numpy(data.inputs()), torch.from_numpy(data.label)


def gradient(model):
    return torch.cat([parameter.grad.ravel().cpu() for parameter in model.parameters()])


def errors(sources, plain_sources, *, hidden, seed, penalty, precision="float32", device="cpu"):
    """Relative errors of the tuned loss and gradient, against autograd in float64."""
    model, plain = (irm_mlp(hidden=hidden, seed=seed) for _ in range(2))
    for network in (model, plain):
        for k, bias in enumerate(list(network.parameters())[1::2]):
            bias.data += 0.05 * torch.cos(torch.arange(len(bias)) + k)
    pairs = [(x.double(), y) for x, y in map(pair, plain_sources)]
    expected = irm_loss(plain.double(), pairs, penalty=penalty, l2=1e-3)
    expected.backward()
    objective = TunedObjective(model.to(device), sources, precision)
    loss = objective.backward(objective.environments, penalty=penalty, l2=1e-3)
    gap = (gradient(model) - gradient(plain)).norm() / gradient(plain).norm()
    return abs(loss.item() / expected.item() - 1), gap.item()


@pytest.mark.parametrize("sparse", [False, True])
@settings(max_examples=15)
@given(
    n=st.sampled_from([1, 7, 3000]),
    p=st.floats(0, 1),
    hidden=st.sampled_from([5, 16, 33]),
    seed=st.integers(0, 99),
    penalty=st.sampled_from([0.0, 1.0, 9e4]),
)
def test_loss_and_gradients_match_autograd(sparse, n, p, hidden, seed, penalty):
    sources, _ = coloured_mnist(p=p, n=n, seed=seed)
    with patch("dalib.train._irm_tuned.sparse_pays", return_value=sparse):
        assert max(errors(sources, sources, hidden=hidden, seed=seed, penalty=penalty)) < 1e-3


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize(("precision", "limit"), [("float32", 1e-4), ("bfloat16", 0.05)])
def test_each_precision_on_each_device(device, precision, limit):
    sources, _ = coloured_mnist(p=0.6, n=1000)
    options = {"hidden": 64, "seed": 0, "penalty": 1.0, "precision": precision, "device": device}
    assert max(errors(sources, sources, **options)) < limit


def test_a_weight_counts_as_that_many_rows():
    sources, _ = coloured_mnist(n=300)
    weights = np.arange(300) % 3
    rows = np.repeat(np.arange(300), weights)
    copies = [
        replace(data, image=data.image[rows], label=data.label[rows], colour=data.colour[rows])
        for data in sources
    ]
    weighted = [data.weighted(weights) for data in sources]
    assert max(errors(weighted, copies, hidden=16, seed=0, penalty=10.0)) < 1e-4


def test_both_trainers_take_the_same_path():
    sources, target = coloured_mnist(n=500)
    tuned, plain = irm_mlp(hidden=16), irm_mlp(hidden=16)
    fast = train_irm_tuned(tuned, sources, test=target, recipe=SHORT, precision="float32")
    slow = train_irm(plain, [pair(data) for data in sources], test=pair(target), recipe=SHORT)
    assert np.allclose(fast.curves, slow.curves, atol=2e-3)
    assert fast.distances == pytest.approx(slow.distances, rel=1e-3)


def test_distances_match_the_parameters():
    seen = {}

    def note(step, model):
        seen[step] = parameters_to_vector(model.parameters()).detach().cpu().numpy()

    run = train_irm_tuned(irm_mlp(hidden=16), coloured_mnist(n=500)[0], recipe=SHORT, callback=note)
    expected = np.linalg.norm(seen[10] - seen[0]), np.linalg.norm(seen[20] - seen[10])
    assert run.distances == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [({"avx2": True}, "float32"), ({"avx512_bf16": True}, "bfloat16")],
)
def test_bfloat16_is_picked_only_where_it_is_native(monkeypatch, flags, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    assert pick_precision("auto", torch.device("cpu")) == expected


@pytest.mark.parametrize(
    ("instructions", "device", "dtype", "expected"),
    [
        ("AVX2", "cpu", torch.float32, True),
        ("AVX2", "cpu", torch.bfloat16, False),
        ("AVX2", "cuda", torch.float32, False),
        ("AVX512", "cpu", torch.float32, False),
    ],
)
def test_zeros_are_skipped_only_in_float32_on_avx2(instructions, device, dtype, expected):
    with patch("torch.backends.cpu.get_cpu_capability", return_value=instructions):
        assert sparse_pays(torch.device(device), dtype) == expected


def test_a_missing_device_and_a_foreign_model_are_refused():
    with pytest.raises(ValueError, match="not available"):
        pick_device("cuda:99")
    with pytest.raises(ValueError, match="use train_irm"):
        train_irm_tuned(torch.nn.Linear(392, 1), coloured_mnist(n=5)[0])
