"""Domain-adversarial training (Ganin et al., 2016), for any feature extractor and heads."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from tqdm import trange

from dalib.train._hardware import pick_device
from dalib.train._tensors import class_logits, labelled, logits, unlabelled

ROUNDS = 20  # the source's class mix is fixed within a round
PROBE_ROWS = 5000
# Name -> the optimiser, and the share of its rate that is left at time t.
OPTIMISERS: dict[str, tuple[Callable[..., torch.optim.Optimizer], Callable[[float], float]]] = {
    "sgd": (partial(torch.optim.SGD, momentum=0.9), lambda t: (1 + 10 * t) ** -0.75),
    "adam": (partial(torch.optim.Adam, betas=(0.5, 0.999), fused=True), lambda t: 1 - t),
}


@dataclass(frozen=True, kw_only=True)
class DannRecipe:
    """``steps`` updates on ``batch`` rows of each domain; the defaults are Ganin et al.'s.

    As t goes from 0 to 1, the adversary's weight is ``reversal`` tanh(5t). With ``reversal`` 0,
    only the source is used. The ``optimiser`` "sgd" has momentum 0.9 and the rate
    ``learning_rate`` / (1 + 10t)^0.75. "adam" has momentum 0.5 and the rate ``learning_rate``
    (1 - t): it swings less, and wants a rate near 0.001.
    """

    steps: int = 10_000
    batch: int = 64
    learning_rate: float = 0.01
    reversal: float = 1.0
    optimiser: str = "sgd"

    def __post_init__(self) -> None:
        if self.optimiser not in OPTIMISERS:
            raise ValueError(f'optimiser must be "sgd" or "adam", got {self.optimiser!r}')
        if not (min(self.steps, self.batch, self.learning_rate) > 0 and self.reversal >= 0):
            raise ValueError(f"settings must be positive (reversal may be 0), got {self}")


class DannModel(nn.Module):
    """A feature extractor with two heads. Calling it gives the label head's logits.

    The label head returns K logits, the domain head two; one logit also serves for two classes.
    """

    def __init__(self, features: nn.Module, label_head: nn.Module, domain_head: nn.Module) -> None:
        super().__init__()
        self.features, self.label_head, self.domain_head = features, label_head, domain_head

    def forward(self, inputs: Tensor) -> Tensor:
        return self.label_head(self.features(inputs))


def dann_loss(
    model: DannModel, source: Tensor, labels: Tensor, target: Tensor, *, reversal: float
) -> Tensor:
    """Return label loss + domain loss, whose gradient has the features *raise* the latter."""
    if not reversal:
        return cross_entropy(class_logits(model(source)), labels)
    features = model.features(torch.cat([source, target]))
    # The same values, with the gradient multiplied by -reversal.
    opposed = features.detach() - reversal * (features - features.detach())
    domain = (torch.arange(len(features), device=labels.device) >= len(source)).long()
    label_loss = cross_entropy(class_logits(model.label_head(features[: len(source)])), labels)
    return label_loss + cross_entropy(class_logits(model.domain_head(opposed)), domain)


def infer_mix(
    source_scores: np.ndarray, labels: np.ndarray, target_scores: np.ndarray
) -> np.ndarray:
    """Return the class mix that best explains the mean target prediction.

    If each class is predicted alike in both domains, that mean is a mixture of the classes' mean
    source predictions (Lipton et al., 2018). A heavy last equation makes the shares sum to 1.
    """
    present = np.unique(labels)
    confusion = np.array([source_scores[labels == label].mean(0) for label in present]).T
    shares, _ = nnls(
        np.vstack([confusion, np.full(len(present), 100)]), np.r_[target_scores.mean(0), 100]
    )
    return np.bincount(present, shares / shares.sum())


def _first_mix(class_mix: Any, counts: np.ndarray) -> np.ndarray:
    if class_mix is None or isinstance(class_mix, str):
        if class_mix not in (None, "estimated"):
            raise ValueError(f'class_mix must be None, "estimated" or shares, got {class_mix!r}')
        return counts / counts.sum()
    mix = np.asarray(class_mix, float)
    if mix.shape != counts.shape or not (np.isfinite(mix).all() and mix.min() >= 0 < mix.sum()):
        raise ValueError(f"class_mix must hold {len(counts)} non-negative shares, not all zero")
    if mix[counts == 0].any():
        raise ValueError("class_mix gives a share to a class that the source lacks")
    return mix / mix.sum()


def train_dann(
    model: DannModel,
    source: tuple[Any, Any],
    target: Any,
    *,
    class_mix: Any = None,
    recipe: DannRecipe | None = None,
    seed: int = 0,
    device: str = "auto",
    callback: Callable[[int, DannModel], object] | None = None,
) -> np.ndarray:
    """Train a model in place, and return the class mix that the source was last sampled with.

    Parameters
    ----------
    source : (inputs, labels)
        Arrays or tensors; labels are whole numbers from 0 to K - 1.
    target : inputs
        Its labels have no way in.
    class_mix : None, (K,) shares or "estimated"
        The classes' shares in a source batch. None keeps the source's own. "estimated" infers the
        target's 19 times during training (after Tachet des Combes et al., 2020), and uses the
        mean of the source's shares and the estimates so far.
    seed : int
        Seeds the batches. The model's initial weights, and any dropout, are the caller's to seed.
    callback : callable, optional
        Called as ``callback(step, model)`` at the start and after each twentieth of training.
    """
    recipe, rng = recipe or DannRecipe(), np.random.default_rng(seed)
    model.to(pick_device(device))
    (x, y), x_target = labelled(*source, model), unlabelled(target, model)
    if x.shape[1:] != x_target.shape[1:] or x.dtype != x_target.dtype:
        rows = [f"{tuple(rows.shape[1:])} {rows.dtype}" for rows in (x, x_target)]
        raise ValueError(f"source rows are {rows[0]} but target rows are {rows[1]}")
    labels = y.cpu().numpy()
    counts = np.bincount(labels)
    mix = _first_mix(class_mix, counts)
    probe, target_probe = (rng.permutation(len(rows))[:PROBE_ROWS] for rows in (x, x_target))
    make_optimiser, decay = OPTIMISERS[recipe.optimiser]
    optimiser = make_optimiser(model.parameters())
    ends = np.unique(np.linspace(0, recipe.steps, ROUNDS + 1).astype(int)).tolist()
    if callback:
        callback(0, model.eval())
    for turn in trange(len(ends) - 1, desc="DANN", leave=False, disable=None):
        if turn and isinstance(class_mix, str):
            scores = [
                logits(model, rows).softmax(1).cpu().numpy()
                for rows in (x[probe], x_target[target_probe])
            ]
            estimate = infer_mix(scores[0], labels[probe], scores[1])
            # Adversarial training swings, and a mix that follows one swing locks it in. So average.
            mix += (np.pad(estimate, (0, len(mix) - len(estimate))) - mix) / (turn + 1)
        steps = range(ends[turn], ends[turn + 1])
        shape = (len(steps), recipe.batch)
        draws = rng.choice(len(x), shape, p=mix[labels] / counts[labels])
        batches = torch.as_tensor(np.stack([draws, rng.integers(len(x_target), size=shape)], 1))
        model.train()
        for step, (rows, target_rows) in zip(steps, batches.to(x.device), strict=True):
            t = step / recipe.steps
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * decay(t)
            optimiser.zero_grad()
            reversal = recipe.reversal * float(np.tanh(5 * t))
            loss = dann_loss(model, x[rows], y[rows], x_target[target_rows], reversal=reversal)
            loss.backward()
            optimiser.step()
        model.eval()
        if not loss.isfinite():
            raise FloatingPointError("training diverged: lower the learning rate or the reversal")
        if callback:
            callback(steps.stop, model)
    return mix
