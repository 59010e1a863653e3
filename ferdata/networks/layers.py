"""Layers that several of the networks have."""

import torch
from torch import Tensor, nn

from ferdata.errors import FerdataError


class Patchwise(nn.Module):  # type: ignore[misc, unused-ignore]
    """Batch norm, ReLU and a 3 x 3 convolution, with other weights in each patch of a grid."""

    def __init__(self, grid: int, before: int, after: int, affine: bool = True) -> None:
        super().__init__()
        self.grid, patches = grid, grid**2
        self.norm = nn.BatchNorm2d(patches * before, affine=affine)
        self.convolution = nn.Conv2d(
            patches * before, patches * after, 3, padding=1, groups=patches
        )

    def forward(self, maps: Tensor) -> Tensor:
        count, channels, height, width = maps.shape
        grid, patch = self.grid, (height // self.grid, width // self.grid)
        # The patches stand side by side as groups of channels.
        patches = maps.reshape(count, channels, grid, patch[0], grid, patch[1])
        patches = patches.permute(0, 2, 4, 1, 3, 5).reshape(count, -1, *patch)
        result: Tensor = self.convolution(self.norm(patches).relu())
        result = result.reshape(count, grid, grid, -1, *patch).permute(0, 3, 1, 4, 2, 5)
        return result.reshape(count, -1, height, width)


def flat_width(network: nn.Module, size: int) -> int:
    """How many values it makes of one image."""
    try:
        with torch.no_grad():
            return int(network.eval()(torch.zeros(1, 3, size, size)).numel())
    except RuntimeError as error:
        raise FerdataError(f"A size of {size} is too small for this network.") from error
