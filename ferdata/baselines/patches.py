"""DISFA's features: the texture round each landmark of an aligned face."""

import numpy as np

from ferdata.baselines import textures
from ferdata.store import Array

_WINDOW = np.arange(-5, 6)


def lbp(faces: Array, landmarks: Array) -> Array:
    bins = _round_points(textures.patterns(faces), landmarks)
    return np.sqrt(_histograms(bins, textures.PATTERNS)).reshape(len(faces), -1)


def hog(faces: Array, landmarks: Array) -> Array:
    bins, strengths = (_round_points(each, landmarks) for each in textures.gradients(faces))
    sums = _histograms(bins, textures.ORIENTATIONS, strengths)
    shares: Array = sums / (sums.sum(2, keepdims=True) + 1)
    return np.sqrt(shares).reshape(len(faces), -1)


def gabor(faces: Array, landmarks: Array) -> Array:
    points = landmarks.round().astype(int).clip(0, textures.SIDE - 1)
    responses = zip(textures.gabor_responses(faces), points, strict=True)
    return np.sqrt(np.array([each[:, at[:, 1], at[:, 0]].ravel() for each, at in responses]))


def _round_points(maps: Array, landmarks: Array) -> Array:
    """Faces x points x the pixels of a window."""
    around = landmarks.round().astype(int)[..., None] + _WINDOW
    x, y = np.moveaxis(around.clip(0, textures.SIDE - 1), 2, 0)
    faces = np.arange(len(maps))[:, None, None, None]
    return np.asarray(maps[faces, y[..., None], x[..., None, :]]).reshape(*x.shape[:2], -1)


def _histograms(bins: Array, count: int, weights: Array | None = None) -> Array:
    patches = bins.shape[0] * bins.shape[1]
    slots = np.arange(patches)[:, None] * count + bins.reshape(patches, -1)
    totals = np.bincount(
        slots.ravel(), None if weights is None else weights.ravel(), patches * count
    )
    return totals.reshape(*bins.shape[:2], count)
