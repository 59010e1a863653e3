"""A thumbnail as a short vector, under each way in which a copy may have been cut from it."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from ferdata.auditing.matching import SIDE, grid_of, levelled, sampled, unit
from ferdata.images import Pixels
from ferdata.randomness import RandomGenerator
from ferdata.store import Array

_DIMENSIONS, _SAMPLE = 64, 1500
_GRID = grid_of(np.linspace(-19, 19, 16))
_HALF = SIDE // 2
_TURN = 0.13  # radians; a description bears some three degrees more


def _warp(scale: float, x: float, y: float, turn: float = 0, mirror: int = 1) -> list[list[float]]:
    cos, sin = scale * np.cos(turn), scale * np.sin(turn)
    return [[mirror * cos, -sin, x], [mirror * sin, cos, y], [0, 0, 1]]


def _shifts(*steps: float) -> list[tuple[float, ...]]:
    return list(product(steps, repeat=2))


# The first is the whole thumbnail. None shows more: of two copies, the wider one searches.
VIEWS = np.array(
    [
        *(_warp(scale, x, y) for scale in (1, 0.89) for x, y in _shifts(0, -2.6, 2.6)),
        *(_warp(0.79, x, y) for x, y in _shifts(-4.5, -1.5, 1.5, 4.5)),
        *(np.diag([x, y, 1]) for x, y in ((0.85, 0.96), (0.96, 0.85))),
        *(_warp(1, 0, 0, turn) for turn in (-_TURN, _TURN)),
        *(_warp(0.9, x, y, turn) for turn in (-_TURN, _TURN) for x, y in _shifts(-1.5, 1.5)),
        _warp(1, 0, 0, mirror=-1),
        *(_warp(0.91, x, y, mirror=-1) for x, y in _shifts(-1.4, 1.4)),
    ],
    np.float32,
)


class Describer:
    """It keeps the directions in which some images differ most, beside how a slight move does."""

    def __init__(self, thumbnails: Pixels) -> None:
        random, count = RandomGenerator(0), min(_SAMPLE, 200 + len(thumbnails))
        sample = levelled(thumbnails[random.integers(len(thumbnails), count)])
        slips = (2 * random.fractions(count, 4) - 1) * (0.055, 1.4, 1.4, 0.07) + (1, 0, 0, 0)
        plain = _viewed(sample, VIEWS[:1])
        change = _viewed(sample, np.array([_warp(*slip) for slip in slips], np.float32)) - plain
        mean = plain.mean(0) * len(thumbnails) / (len(thumbnails) + 10)  # a few images are no crowd
        projection = _projection(plain - mean, change)
        self._matrix = np.hstack([cut @ projection for cut in _cuts()])
        self._centre = mean @ projection

    def whole(self, thumbnails: Pixels) -> Array:
        """Images x dimensions."""
        return unit(_halved(thumbnails) @ self._matrix[:, :_DIMENSIONS] - self._centre)

    def views(self, thumbnails: Pixels) -> Array:
        """Images x views x dimensions."""
        described = (_halved(thumbnails) @ self._matrix).reshape(-1, len(VIEWS), _DIMENSIONS)
        return unit(described - self._centre)


@cache
def _cuts() -> list[Array]:
    """Cutting out a view is linear too, so one product can describe an image under all of them."""
    pixels = np.eye(_HALF**2, dtype=np.float32).reshape(-1, _HALF, _HALF)
    basis = np.array([cv2.resize(each, (SIDE, SIDE)) for each in pixels])
    return [_viewed(basis, view[None]) for view in VIEWS]


def _halved(thumbnails: Pixels) -> Array:
    column = levelled(thumbnails).reshape(-1, SIDE)
    half = cv2.resize(column, (_HALF, len(column) // 2), interpolation=cv2.INTER_AREA)
    return np.asarray(half).reshape(len(thumbnails), -1)


def _viewed(images: Array, warps: Array) -> Array:
    warps = np.broadcast_to(warps, (len(images), 3, 3))
    blocks = (slice(start, start + 512) for start in range(0, len(images), 512))
    return np.concatenate([sampled(images[block], warps[block], _GRID) for block in blocks])


def _projection(plain: Array, change: Array) -> Array:
    noise = change.T @ change / len(change)
    floor = np.eye(len(noise)) * (noise.diagonal().mean() / 2 + 1e-9)
    variances, axes = np.linalg.eigh(noise + floor)
    whitened = plain @ (whiten := axes / np.sqrt(variances))
    variances, axes = np.linalg.eigh(whitened.T @ whitened / len(plain))
    strengths = (variances[-_DIMENSIONS:] + variances[-1] / 100 + 1e-9) ** 0.4
    return np.asarray(whiten @ (axes[:, -_DIMENSIONS:] / strengths), np.float32)
