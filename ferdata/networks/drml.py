"""Deep region and multi-label learning (Zhao, Chu and Zhang, 2016), for action units."""

from dataclasses import replace
from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from ferdata.networks.layers import Patchwise, flat_width
from ferdata.networks.method import Method, Settings, presence_losses
from ferdata.table import Target

_GRID = 8


class RegionLayer(nn.Module):  # type: ignore[misc, unused-ignore]
    """Each of 8 x 8 patches learns what to add to itself."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.patches = Patchwise(_GRID, channels, channels, affine=False)

    def forward(self, maps: Tensor) -> Tensor:
        result: Tensor = maps + self.patches(maps)
        return result


class RegionNetwork(Method):
    size, epochs, batch_size, margin, kinds = 170, 12, 128, 200 / 170, ("AU presence",)

    def __init__(self, target: Target, settings: Settings) -> None:
        # The first convolution takes off ten pixels, and the grid must divide the rest.
        size = settings.size and 10 + -(-(settings.size - 10) // _GRID) * _GRID
        super().__init__(target, replace(settings, size=size))
        self.convolutions = nn.Sequential(
            *(nn.Conv2d(3, 32, 11), RegionLayer(32), nn.ReLU()),
            *(nn.MaxPool2d(2), nn.LocalResponseNorm(5)),
            *(nn.Conv2d(32, 16, 8), nn.ReLU(), nn.Conv2d(16, 16, 8), nn.ReLU()),
            *(nn.Conv2d(16, 16, 6, 2), nn.ReLU(), nn.Conv2d(16, 16, 5), nn.ReLU(), nn.Flatten()),
        )
        self.dense = nn.Sequential(
            *(nn.Linear(flat_width(self.convolutions, self.size), 4096), nn.ReLU(), nn.Dropout()),
            *(nn.Linear(4096, 2048), nn.ReLU(), nn.Dropout()),
        )
        self.head = nn.Linear(2048, self.outputs)
        self.initialise()

    def forward(self, images: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.dense(self.convolutions(images)))
        return outputs

    def loss(self, batch: dict[str, Any], epoch: int) -> Tensor:
        logits = self(batch["image"]).float()
        return presence_losses(logits, self.targets[batch["target"]]).sum(1).mean()

    def optimiser(self, steps: int) -> tuple[Optimizer, LRScheduler]:
        return self.stepped_sgd(0.001, 4000, 0.1)
