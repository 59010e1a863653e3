"""Transforms of colour. Each is a matrix on RGB."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from ferdata.augment.arguments import Amount, as_range, either_way
from ferdata.augment.draws import Draws, Range
from ferdata.augment.groups import Transform
from ferdata.errors import FerdataError, require_between
from ferdata.store import Array

TO_GREY = np.tile([0.299, 0.587, 0.114], (3, 1))
_SAME = np.eye(3)
_ONTO_GREY_AXIS = np.full((3, 3), 1 / 3)
_ROUND_GREY_AXIS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)


@dataclass
class ColorJitter(Transform):
    """Change these four, in a random order. Each is a range, or the most in either direction.

    Args:
        brightness: A factor round 1.
        contrast: A factor round 1.
        saturation: A factor round 1.
        hue: A share of the colour circle, up to 0.5.
    """

    brightness: Amount | None = 0
    contrast: Amount | None = 0
    saturation: Amount | None = 0
    hue: Amount | None = 0

    def __post_init__(self) -> None:
        self._brightness = _factors("brightness", self.brightness)
        self._contrast = _factors("contrast", self.contrast)
        self._saturation = _factors("saturation", self.saturation)
        self._hue = as_range("hue", either_way("hue", self.hue or 0), -0.5, 0.5)

    def draw(self, draws: Draws, where: Array) -> None:
        brightness, contrast, saturation, hue = (
            draws.uniform(bounds)[:, None, None]
            for bounds in (self._brightness, self._contrast, self._saturation, self._hue)
        )
        # Without clipping between them, the first three give the same in any order.
        matrix = brightness * contrast * (saturation * _SAME + (1 - saturation) * TO_GREY)
        hue_comes_first = draws.chance(0.5, where)
        if self._hue != (0, 0):
            draws.recolour(_turned_hue(hue), hue_comes_first)
        draws.recolour(matrix, where, of_mean=brightness * (1 - contrast) * TO_GREY)
        if self._hue != (0, 0):
            draws.recolour(_turned_hue(hue), where & ~hue_comes_first)


@dataclass
class RandomGrayscale(Transform):
    """Make grey with the probability `p`. The channels stay as they are."""

    p: float = 0.1

    def __post_init__(self) -> None:
        require_between("p", self.p, 0, 1)

    def draw(self, draws: Draws, where: Array) -> None:
        draws.recolour(TO_GREY, draws.chance(self.p, where))


@dataclass
class Grayscale(Transform):
    """Load as grey, in one channel or in three equal ones."""

    num_output_channels: int = 1
    same_for_all = True

    def __post_init__(self) -> None:
        if self.num_output_channels not in (1, 3):
            raise FerdataError(f"num_output_channels is 1 or 3, not {self.num_output_channels!r}.")

    def draw(self, draws: Draws, where: Array) -> None:
        """There is nothing to draw: `Recipe` has the images decoded as grey."""


def _factors(name: str, given: Amount | None) -> Range:
    if given is None or isinstance(given, Real):
        least, most = either_way(name, given or 0)
        return max(1 + least, 0), 1 + most
    return as_range(name, given, 0)


def _turned_hue(hue: Array) -> Array:
    angle = 2 * np.pi * hue
    turned = np.cos(angle) * (_SAME - _ONTO_GREY_AXIS) + np.sin(angle) * _ROUND_GREY_AXIS
    return np.asarray(_ONTO_GREY_AXIS + turned)
