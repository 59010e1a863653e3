"""JAA-Net (Shao, Liu, Cai and Ma, 2018): landmarks that it predicts say where each unit shows."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from ferdata.errors import FerdataError
from ferdata.networks.layers import Patchwise
from ferdata.networks.method import Method, Settings, presence_losses
from ferdata.splits.imbalance import au_weights
from ferdata.table import Target

POINTS = 49
# Each unit's two landmarks, and how far below them its centres lie, in inner eye distances.
CENTRES = {
    **{1: (4, 5, -1 / 2), 2: (1, 8, -1 / 3), 4: (2, 7, 1 / 3), 6: (24, 29, 1), 9: (15, 17, -1 / 2)},
    **dict.fromkeys((5, 7, 43), (21, 26, 0)),
    **dict.fromkeys((12, 14, 15, 20), (31, 37, 0)),
    **dict.fromkeys((10, 11), (43, 45, 0)),
    **dict.fromkeys((17, 26, 27), (39, 41, 1 / 2)),
}
_LIPS = (34, 40, 0)  # for all the other units
_INNER_EYE_CORNERS, _EYES = (22, 25), (slice(19, 25), slice(25, 31))
_WINDOW, _FALL = 4, 0.077  # cells on each side of a centre; and what each step from it takes off
_BORDER = 4  # cells that the refining convolutions take off each side of a map


class HierarchicalBlock(nn.Module):  # type: ignore[misc, unused-ignore]
    """A convolution, plus what three patchwise stages on ever coarser grids make of it."""

    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(before, width, 3, padding=1)
        stages = (8, width, width // 2), (4, width // 2, width // 4), (2, width // 4, width // 4)
        self.stages = nn.ModuleList(Patchwise(*stage) for stage in stages)
        self.end = nn.Sequential(nn.BatchNorm2d(width), nn.ReLU(), nn.MaxPool2d(2))

    def forward(self, maps: Tensor) -> Tensor:
        results = [self.convolution(maps)]
        for stage in self.stages:
            results.append(stage(results[-1]))
        joined: Tensor = self.end(results[0] + torch.cat(results[1:], 1))
        return joined


class JaaNet(Method):
    size, epochs, batch_size, margin, kinds = 176, 12, 8, 200 / 176, ("AU presence",)
    needs_landmarks, heads = True, ("head", "refiners", "towers")
    centres: Tensor
    unit_weights: Tensor

    def __init__(self, target: Target, settings: Settings) -> None:
        size = settings.size and max(-(-settings.size // 16) * 16, 32)  # the grids must divide it
        super().__init__(target, replace(settings, size=size))
        width = 160 * (self.size // 32) ** 2
        self.trunk = nn.Sequential(HierarchicalBlock(3, 32), HierarchicalBlock(32, 64))
        self.alignment_tower, self.global_tower = _tower(), _tower()
        self.alignment = nn.Sequential(nn.Linear(width, 512), nn.Linear(512, 2 * POINTS))
        self.refiners = nn.ModuleList(_refiner() for _ in target.classes)
        self.towers = nn.ModuleList(_tower() for _ in target.classes)
        self.dense, self.head = nn.Linear(3 * width, 512), nn.Linear(512, self.outputs)
        units = [int("".join(filter(str.isdigit, name)) or 0) for name in target.classes]
        centres = torch.tensor([CENTRES.get(unit, _LIPS) for unit in units], dtype=torch.float32)
        self.register_buffer("centres", centres, persistent=False)
        self.register_buffer("unit_weights", torch.tensor(au_weights(target)).float(), False)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Logits; landmarks, as shares of the side; and the first and the refined attention."""
        maps = self.trunk(images)
        for_alignment = self.alignment_tower(maps)
        points = 0.5 + self.alignment(for_alignment).float().view(-1, POINTS, 2) / 8
        side = maps.shape[-1]
        first = attention(points.detach() * side + _BORDER, self.centres, side + 2 * _BORDER)
        refined = torch.cat([each(first[:, [n]]) for n, each in enumerate(self.refiners)], 1)
        local = [tower(maps * refined[:, [n]].sigmoid()) for n, tower in enumerate(self.towers)]
        joined = torch.cat([for_alignment, self.global_tower(maps), torch.stack(local).mean(0)], 1)
        inner = first[..., _BORDER:-_BORDER, _BORDER:-_BORDER]
        return self.head(self.dense(joined)).float(), points, inner, refined.float()

    def scores(self, images: Tensor) -> Tensor:
        logits: Tensor = self(images)[0]
        return logits

    def loss(self, batch: dict[str, Any], epoch: int) -> Tensor:
        logits, points, first, refined = self(batch["image"])
        targets, wanted = self.targets[batch["target"]], inner_points(batch["landmarks"].float())
        by_unit = presence_losses(logits, targets).mean(0) + dice_losses(logits.sigmoid(), targets)
        return (
            (self.unit_weights * by_unit).mean()
            + 0.5 * landmark_loss(points, (wanted + 0.5) / self.size)
            + 1e-4 * functional.binary_cross_entropy_with_logits(refined, first)
        )

    def optimiser(self, steps: int) -> tuple[Optimizer, LRScheduler]:
        return self.stepped_sgd(0.01, steps / 6, 0.3, nesterov=True)

    def parameter_groups(self, rate: float) -> list[dict[str, Any]]:
        rest = [each for name, each in self.named_parameters() if not name.startswith("refiners")]
        return [{"params": rest}, {"params": self.refiners.parameters(), "lr": 2 * rate}]


def attention(points: Tensor, centres: Tensor, side: int) -> Tensor:
    """Samples x units x side x side, from landmarks in the cells of that map."""
    left, right = _INNER_EYE_CORNERS
    ruler = (points[:, left, 0] - points[:, right, 0]).abs()
    x, y = points[:, centres[:, :2].long()].unbind(-1)  # samples x units x 2
    y = y + centres[:, 2, None] * ruler[:, None, None]
    cells = torch.arange(side, device=points.device)
    across, down = ((cells - each.round().clamp(0, side - 1)[..., None]).abs() for each in (x, y))
    across, down = across[..., None, :], down[..., None]
    return ((1 - _FALL * (across + down)) * (across <= _WINDOW) * (down <= _WINDOW)).amax(2)


def dice_losses(probabilities: Tensor, targets: Tensor) -> Tensor:
    """Of each unit, over a batch."""
    probabilities, targets = probabilities * (targets >= 0), targets.clamp(0)
    overlap = 2 * (probabilities * targets).sum(0) + 1
    return 1 - overlap / ((probabilities**2).sum(0) + (targets**2).sum(0) + 1)


def landmark_loss(points: Tensor, wanted: Tensor) -> Tensor:
    """The squared error, over twice the squared distance between the eyes."""
    one, other = (wanted[:, eye].mean(1) for eye in _EYES)
    errors: Tensor = ((points - wanted) ** 2).sum((1, 2)) / (2 * ((one - other) ** 2).sum(1))
    return errors.mean()


def inner_points(landmarks: Tensor) -> Tensor:
    """The 49 that are neither the jaw's nor the inner corners of the mouth."""
    count = landmarks.shape[1]
    if count not in (POINTS, 66, 68):
        raise FerdataError(f"JAA-Net needs 49, 66 or 68 landmarks, and these are {count}.")
    if count == 68:
        landmarks = landmarks[:, [point for point in range(68) if point not in (60, 64)]]
    return landmarks[:, -POINTS:]


def _tower() -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, width in (64, 96), (96, 128), (128, 160):
        layers += [*_normed(before, width, 1), *_normed(width, width, 1), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten())


def _refiner() -> nn.Sequential:
    layers = [*_normed(1, 64, 0), *_normed(64, 64, 0), *_normed(64, 64, 0)]
    return nn.Sequential(*layers, nn.Conv2d(64, 1, 3))


def _normed(before: int, after: int, padding: int) -> list[nn.Module]:
    return [nn.Conv2d(before, after, 3, padding=padding), nn.BatchNorm2d(after), nn.ReLU()]
