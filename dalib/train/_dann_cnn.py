"""Ganin et al.'s network for MNIST to MNIST-M, laid out for speed."""

import torch
from torch import Tensor, nn

from dalib.train._dann import DannModel

CONTRAST_FLOOR = 0.02  # keeps a blank image finite


class Centre(nn.Module):
    """Scale bytes to [0, 1], subtract each image's channel means, and maybe fix its contrast."""

    def __init__(self, *, contrast: bool) -> None:
        super().__init__()
        self.contrast = contrast

    def forward(self, images: Tensor) -> Tensor:
        scaled = images / 255
        centred = scaled - scaled.mean((2, 3), keepdim=True)
        if self.contrast:
            spread = centred.square().mean((1, 2, 3), keepdim=True).sqrt()
            centred = centred / (spread + CONTRAST_FLOOR)
        # With channels last, the convolutions need no reordering and the pooling is vectorised.
        return centred.contiguous(memory_format=torch.channels_last)


def dann_cnn(
    *, maps: tuple[int, int] = (32, 48), normalise: bool = False, seed: int = 0
) -> DannModel:
    """Return the network for (n, 3, 28, 28) byte images: two 5x5 convolutions with ``maps``.

    With ``normalise``, every image is scaled to the same contrast, and batch normalisation
    follows each pooling. The two domains share a batch, and so its statistics.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        layers: list[nn.Module] = [Centre(contrast=normalise)]
        for inputs, outputs in zip((3, maps[0]), maps, strict=True):
            # Pooling commutes with ReLU, and going first leaves it a quarter of the work.
            layers += [nn.Conv2d(inputs, outputs, 5), nn.MaxPool2d(2)]
            layers += [nn.BatchNorm2d(outputs), nn.ReLU()] if normalise else [nn.ReLU()]
        width = maps[1] * 4 * 4
        return DannModel(
            nn.Sequential(*layers, nn.Flatten()),
            nn.Sequential(
                nn.Linear(width, 100), nn.ReLU(), nn.Linear(100, 100), nn.ReLU(), nn.Linear(100, 10)
            ),
            nn.Sequential(nn.Linear(width, 100), nn.ReLU(), nn.Linear(100, 2)),
        )
