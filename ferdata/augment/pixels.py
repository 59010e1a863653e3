"""Transforms of single pixels' values: noise, erasing and normalisation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ferdata.augment.arguments import Amount, as_range, numbers
from ferdata.augment.crops import random_extents
from ferdata.augment.draws import IMAGENET, Draws, Erasure, Noise, Normalisation
from ferdata.augment.groups import Transform
from ferdata.errors import FerdataError, require_between
from ferdata.store import Array

UNIT_RANGE: Normalisation = ((0.0,), (1.0,))


@dataclass
class GaussianNoise(Transform):
    """Add noise to each channel. `mean` and `sigma` are on the scale of 0 to 1."""

    mean: float = 0.0
    sigma: float = 0.1
    clip: bool = True

    def __post_init__(self) -> None:
        require_between("mean", self.mean, -1, 1)
        require_between("sigma", self.sigma, 0, 1)
        if not self.clip:
            raise FerdataError("Noise is added to 8-bit pixels, so it is always clipped.")

    def draw(self, draws: Draws, where: Array) -> None:
        levels = 255 * where
        draws.noises.append(Noise(self.mean * levels, self.sigma * levels, draws.noise_starts()))


@dataclass
class RandomErasing(Transform):
    """Erase a rectangle.

    Args:
        p: The probability.
        scale: The range of its share of the area.
        ratio: The range of its height over its width.
        value: What fills it: a number, one for each channel, or "random" for unit noise. It is on
            the scale that the images have at this point. `normalise=` counts as coming before it,
            so that 0 is then the mean colour.
        inplace: Accepted, so that ported code runs.
    """

    p: float = 0.5
    scale: Sequence[float] = (0.02, 0.33)
    ratio: Sequence[float] = (0.3, 3.3)
    value: Amount | str = 0
    inplace: bool = False

    def __post_init__(self) -> None:
        require_between("p", self.p, 0, 1)
        self._scale = as_range("scale", self.scale, 0, 1)
        least, most = as_range("ratio", self.ratio, 1e-3)
        self._width_over_height = 1 / most, 1 / least
        self._is_noise = isinstance(self.value, str) and self.value == "random"
        self._value = np.array(numbers("value", 0 if self._is_noise else self.value, [1, 3]))

    def draw(self, draws: Draws, where: Array) -> None:
        extent, found = random_extents(draws, self._scale, self._width_over_height, draws.size - 1)
        corner = np.floor(draws.fractions(2) * (draws.size - extent + 1))
        erased = draws.chance(self.p, where) & found
        boxes = np.where(erased[:, None], np.hstack([corner, corner + extent]), 0)
        scale = draws.normalisation or draws.final_normalisation
        if scale is None and self._is_noise:  # unit noise means nothing among 256 levels
            scale = IMAGENET
        level, spread = self._value, None
        if scale is not None:
            mean, deviation = (255 * np.array(each) for each in scale)
            level, spread = mean + deviation * self._value, deviation if self._is_noise else None
        draws.erasures.append(Erasure(boxes, level, spread, draws.noise_starts()))


@dataclass
class Normalize(Transform):
    """Give float32 images: from 0 to 1, less `mean`, over `std`.

    Three values on grey images give three channels, as a pretrained network expects.
    """

    mean: Amount
    std: Amount
    inplace: bool = False
    same_for_all = True

    def __post_init__(self) -> None:
        mean, std = numbers("mean", self.mean, [1, 3]), numbers("std", self.std, [1, 3], 1e-9)
        channels = max(len(mean), len(std))
        self.normalisation = mean * (channels // len(mean)), std * (channels // len(std))

    def draw(self, draws: Draws, where: Array) -> None:
        if draws.normalisation not in (None, UNIT_RANGE) or draws.final_normalisation:
            raise FerdataError("The images would be normalised twice. Give one normalisation.")
        draws.normalisation = self.normalisation


@dataclass
class ToTensor(Transform):
    """Give float32 images from 0 to 1."""

    same_for_all = True

    def draw(self, draws: Draws, where: Array) -> None:
        draws.normalisation = draws.normalisation or UNIT_RANGE


@dataclass
class ToPILImage(Transform):
    """Does nothing. Many recipes begin with it."""

    def draw(self, draws: Draws, where: Array) -> None:
        """There is nothing to draw."""
