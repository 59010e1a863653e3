"""Transforms that give an image a new size. A `size` is one side, or (height, width)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ferdata.augment.arguments import (
    Amount,
    Size,
    as_range,
    fill_colour,
    numbers,
    width_and_height,
)
from ferdata.augment.draws import Draws, Range, matrices
from ferdata.augment.groups import Transform
from ferdata.augment.warps import mirror
from ferdata.errors import FerdataError, require_choice
from ferdata.store import Array

PADDING_MODES = ("constant", "edge", "reflect", "symmetric")
_ATTEMPTS = 10


@dataclass
class Resize(Transform):
    """To (height, width) or, given one number, so that the shorter side has that length."""

    size: Size
    interpolation: object = None
    max_size: int | None = None
    antialias: bool | None = True

    def __post_init__(self) -> None:
        self._size = np.array(width_and_height(self.size))
        self._keeps_aspect = np.size(self.size) == 1

    def draw(self, draws: Draws, where: Array) -> None:
        size = np.broadcast_to(self._size, draws.size.shape)
        if self._keeps_aspect:
            size = np.floor(self._size * draws.size / draws.size.min(1, keepdims=True))
            if self.max_size:
                longer = size.max(1, keepdims=True)
                size = np.where(longer > self.max_size, size * self.max_size // longer, size)
        _cut(draws, np.zeros_like(draws.size), draws.size, size, where)


@dataclass
class CenterCrop(Transform):
    """Cut the middle. A smaller image is padded with black."""

    size: Size

    def __post_init__(self) -> None:
        self._size = np.array(width_and_height(self.size))

    def draw(self, draws: Draws, where: Array) -> None:
        slack = draws.size - self._size
        corner = np.where(slack < 0, -(-slack // 2), np.round(slack / 2))
        _cut(draws, corner, self._size, self._size, where)


@dataclass
class RandomCrop(Transform):
    """Cut from a random place.

    Args:
        size: Of the cut.
        padding: Added first: to all sides; (left and right, top and bottom); or to each in turn.
        pad_if_needed: Pad an image that is still too small.
        fill: The level, or the RGB, of constant padding.
        padding_mode: "constant", "edge", "reflect" or "symmetric".
    """

    size: Size
    padding: int | Sequence[int] | None = None
    pad_if_needed: bool = False
    fill: Amount | None = 0
    padding_mode: str = "constant"

    def __post_init__(self) -> None:
        self._size = np.array(width_and_height(self.size))
        self._padding = np.resize(numbers("padding", self.padding or 0, [1, 2, 4], 0), (2, 2))
        self._fill = fill_colour(self.fill)
        require_choice("padding_mode", self.padding_mode, PADDING_MODES)

    def draw(self, draws: Draws, where: Array) -> None:
        before, after = self._padding
        slack = draws.size + before + after - self._size
        if self.pad_if_needed:
            before, slack = before + np.maximum(-slack, 0), np.abs(slack)
        _require_fit(draws, slack, self._size)
        corner = np.floor(draws.fractions(2) * (slack + 1)) - before
        _cut(draws, corner, self._size, self._size, where)
        if self.padding or self.pad_if_needed:
            draws.pad_with(self.padding_mode, self._fill)


@dataclass
class RandomResizedCrop(Transform):
    """Cut a share `scale` of the area, with a `ratio` of width to height, and resize it."""

    size: Size
    scale: Sequence[float] = (0.08, 1.0)
    ratio: Sequence[float] = (3 / 4, 4 / 3)
    interpolation: object = None
    antialias: bool | None = True

    def __post_init__(self) -> None:
        self._size = np.array(width_and_height(self.size))
        self._scale = as_range("scale", self.scale, 0)
        self._ratio = as_range("ratio", self.ratio, 1e-3)

    def draw(self, draws: Draws, where: Array) -> None:
        extent, found = random_extents(draws, self._scale, self._ratio, most=draws.size)
        corner = np.floor(draws.fractions(2) * (draws.size - extent + 1))
        # Where nothing fitted: as much of the middle as the ratio allows.
        width, height = draws.size.T
        ratio = np.clip(width / height, *self._ratio)
        middle = np.minimum(draws.size, np.round(np.column_stack([height * ratio, width / ratio])))
        extent = np.where(found[:, None], extent, middle)
        corner = np.where(found[:, None], corner, (draws.size - middle) // 2)
        _cut(draws, corner, extent, self._size, where)


@dataclass
class FiveCrop(Transform):
    """The four corners and the middle. Images and geometry become samples x 5 x ..."""

    size: Size
    same_for_all = True

    def __post_init__(self) -> None:
        self._size = np.array(width_and_height(self.size))

    def draw(self, draws: Draws, where: Array) -> None:
        draws.repeat(5)
        self._cut_five(draws)

    def _cut_five(self, draws: Draws) -> None:
        slack = draws.size - self._size
        _require_fit(draws, slack, self._size)
        places = np.resize([[0, 0], [1, 0], [0, 1], [1, 1], [0.5, 0.5]], slack.shape)
        _cut(draws, np.round(places * slack), self._size, self._size, np.ones(len(draws), bool))


@dataclass
class TenCrop(FiveCrop):
    """`FiveCrop` of the image, and then of its mirror image: samples x 10 x ..."""

    def draw(self, draws: Draws, where: Array) -> None:
        draws.repeat(10)
        mirror(draws, np.arange(len(draws)) % 10 >= 5)
        self._cut_five(draws)


def random_extents(draws: Draws, scale: Range, ratio: Range, most: Array) -> tuple[Array, Array]:
    """The first of ten random widths and heights that fits in `most`, and whether any did."""
    shares = scale[0] + (scale[1] - scale[0]) * draws.fractions(_ATTEMPTS)
    ratios = ratio[0] * (ratio[1] / ratio[0]) ** draws.fractions(_ATTEMPTS)
    areas = draws.size.prod(1, keepdims=True) * shares
    extents = np.round(np.sqrt(np.stack([areas * ratios, areas / ratios], axis=2)))
    fits = ((extents >= 1) & (extents <= most[:, None])).all(2)
    return extents[np.arange(len(draws)), fits.argmax(1)], fits.any(1)


def _cut(draws: Draws, corner: Array, extent: Array, size: Array, where: Array) -> None:
    """The rectangle at a `corner` and of an `extent` becomes the whole image, of this `size`."""
    scale = np.broadcast_to(size / extent, corner.shape)
    draws.move(matrices(scale, -corner * scale), where, np.broadcast_to(size, corner.shape))
    if (scale != 1).any():  # noise that was drawn before a resize is as coarse as the source
        draws.noises = [replace(noise, before_warp=True) for noise in draws.noises]


def _require_fit(draws: Draws, slack: Array, size: Array) -> None:
    if (slack < 0).any():
        width, height = draws.size[(slack < 0).any(1)][0]
        raise FerdataError(
            f"A crop of {size[0]}x{size[1]} does not fit in {width:g}x{height:g}. "
            "Give a larger size."
        )
