"""What a recipe does to some samples, as numbers.

Positions here are measured from an image's top-left corner, so that its first pixel's centre is
(0.5, 0.5) and a resize is a plain multiplication.
"""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from ferdata.errors import FerdataError
from ferdata.randomness import RandomGenerator, keyed_fractions, subkeys
from ferdata.store import Array

Range = tuple[float, float]
Normalisation = tuple[tuple[float, ...], tuple[float, ...]]  # means and deviations, of 0 to 1

IMAGENET: Normalisation = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
NOISE_VALUES = 1 << 21


@dataclass(frozen=True)
class Noise:
    mean: Array  # of each sample, in grey levels
    sigma: Array
    start: Array  # in `unit_noise`
    before_warp: bool = False


@dataclass(frozen=True)
class Erasure:
    boxes: Array  # left, top, right and bottom; empty where nothing is erased
    level: Array  # for each channel, in grey levels
    spread: Array | None  # of the noise round that level, if any
    start: Array  # in `unit_noise`


@dataclass
class Draws:
    """Each transform adds to it in turn, for the samples of a mask `where`."""

    keys: Array  # a number for each sample, from which all its random numbers follow
    size: Array  # samples x (width, height) of the image so far
    matrix: Array  # samples x 3 x 3, from the frame to the image so far
    final_normalisation: Normalisation | None = None
    normalisation: Normalisation | None = None  # that the recipe has applied so far
    colour: Array | None = None  # samples x 3 x 6, on a pixel's RGB and the frame's mean RGB
    outside: tuple[str, tuple[float, ...]] | None = None  # a padding mode, and its fill
    noises: list[Noise] = field(default_factory=list)
    erasures: list[Erasure] = field(default_factory=list)
    views: int = 1  # rows here for each sample
    _taken: int = 0

    @classmethod
    def of(cls, keys: Array, sizes: Array, normalisation: Normalisation | None = None) -> Draws:
        return cls(keys, sizes.astype(float), np.tile(np.eye(3), (len(keys), 1, 1)), normalisation)

    def __len__(self) -> int:
        return len(self.keys)

    def fractions(self, count: int) -> Array:
        """Samples x `count` new random numbers from 0 to 1."""
        self._taken += count
        return keyed_fractions(self.keys, self._taken - count, count)

    def uniform(self, bounds: Range) -> Array:
        return np.asarray(bounds[0] + (bounds[1] - bounds[0]) * self.fractions(1)[:, 0])

    def chance(self, p: float, where: Array) -> Array:
        return np.asarray(where & (self.fractions(1)[:, 0] < p))

    def noise_starts(self) -> Array:
        return self.uniform((0, NOISE_VALUES)).astype(np.intp)

    def move(self, matrix: Array, where: Array, size: Array | None = None) -> None:
        """Send the image so far through a matrix, onto one of a new `size`."""
        matrix = np.where(where[:, None, None], matrix, np.eye(3))
        self.matrix = matrix @ self.matrix
        if size is not None:
            self.size = np.where(where[:, None], size, self.size)
        self.erasures = [replace(e, boxes=moved_boxes(e.boxes, matrix)) for e in self.erasures]

    def recolour(self, matrix: Array, where: Array, of_mean: Array | None = None) -> None:
        """Each pixel becomes `matrix` times itself, plus `of_mean` times the image's mean."""
        if self.colour is None:
            self.colour = np.tile(np.eye(3, 6), (len(self), 1, 1))
        changed = matrix @ self.colour
        if of_mean is not None:
            mean_so_far = self.colour[..., :3] + self.colour[..., 3:]
            changed[..., 3:] += of_mean @ mean_so_far
        self.colour = np.where(where[:, None, None], changed, self.colour)

    def pad_with(self, mode: str, fill: tuple[float, ...]) -> None:
        """What lies outside the image. A mode other than "constant" outranks a black fill."""
        black = ("constant", (0.0, 0.0, 0.0))
        if self.outside in (None, black):
            self.outside = mode, fill
        elif (mode, fill) not in (self.outside, black):
            raise FerdataError("A recipe is one warp, so it has one fill and one padding_mode.")

    def repeat(self, views: int) -> None:
        """Give each sample several rows, which from here on draw numbers of their own."""
        if self.views > 1:
            raise FerdataError("A recipe can hold only one FiveCrop or TenCrop.")
        rows = np.repeat(np.arange(len(self)), views)
        self.keys = subkeys(self.keys[rows], np.tile(np.arange(views), len(self)))
        self.size, self.matrix, self.views = self.size[rows], self.matrix[rows], views
        self.colour = None if self.colour is None else self.colour[rows]
        self.noises = [
            Noise(n.mean[rows], n.sigma[rows], n.start[rows], n.before_warp) for n in self.noises
        ]
        self.erasures = [
            replace(e, boxes=e.boxes[rows], start=e.start[rows]) for e in self.erasures
        ]


def matrices(linear: Array, shift: Array) -> Array:
    """Samples x 3 x 3, from samples x 2 x 2, or x 2 for a plain scale, and samples x 2."""
    matrix = np.tile(np.eye(3), (len(shift), 1, 1))
    matrix[:, :2, :2] = linear if linear.ndim == 3 else linear[..., None] * np.eye(2)
    matrix[:, :2, 2] = shift
    return matrix


def moved_points(points: Array, matrix: Array) -> Array:
    """Samples x points x 2."""
    moved = points @ matrix[:, :, :2].swapaxes(1, 2) + matrix[:, None, :, 2]
    return np.asarray(moved[..., :2] / moved[..., 2:])


def moved_boxes(boxes: Array, matrix: Array) -> Array:
    """A turned box gives the box round it."""
    corners = moved_points(boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]], matrix)
    return np.concatenate([corners.min(1), corners.max(1)], axis=1)


@cache
def unit_noise() -> Array:
    """Gaussian numbers, of which each sample takes a stretch: fresh ones cost five warps' time."""
    radius, turn = RandomGenerator(0).fractions(2, NOISE_VALUES).astype(np.float32)
    return np.asarray(np.sqrt(-2 * np.log(radius.clip(1e-9))) * np.cos(2 * np.pi * turn), "f4")


def noise_from(start: int, count: int) -> Array:
    stretch = unit_noise()[start : start + count]
    if len(stretch) == count:
        return stretch
    return unit_noise().take(np.arange(start, start + count), mode="wrap")
