"""Weights and resampling for imbalanced training rows."""

import numpy as np

from ferdata.errors import FerdataError, require_whole
from ferdata.randomness import RandomGenerator
from ferdata.store import Array, Rows
from ferdata.table import Target


def class_weights(target: Target) -> Array:
    """Rows / (classes x the class's rows); 0 for a class without rows."""
    inverse = _inverse(np.array([len(rows) for rows in _rows_by_class(target)]))
    return np.asarray(inverse * target.known().sum() / np.count_nonzero(inverse), np.float32)


def au_weights(target: Target) -> Array:
    """JAA-Net's: the inverse of each unit's positive rate, scaled to a mean of 1."""
    if not target.kind.startswith("AU"):
        raise FerdataError(
            f"AU weights need action units as the target, and this one is {target.kind}."
        )
    inverse = _inverse((target.values > 0).sum(0)) * (target.values >= 0).sum(0)
    return np.asarray(inverse * np.count_nonzero(inverse) / (inverse.sum() or 1), np.float32)


def downsampled(target: Target, most: int | None, seed: int) -> Rows:
    """At most `most` rows of each class, by default as many as the smallest has."""
    classes = [rows for rows in _rows_by_class(target) if len(rows)]
    most = min(map(len, classes)) if most is None else most
    require_whole("The number of rows to keep of each class", most, 1)
    return _resampled(classes, [min(len(rows), most) for rows in classes], RandomGenerator(seed))


def upsampled(target: Target, seed: int) -> Rows:
    """Each class repeated up to the size of the largest."""
    classes = [rows for rows in _rows_by_class(target) if len(rows)]
    return _resampled(classes, [max(map(len, classes))] * len(classes), RandomGenerator(seed))


def _resampled(classes: list[Rows], sizes: list[int], random: RandomGenerator) -> Rows:
    """No row is taken again before all of its class have been."""
    taken = [
        np.resize(rows[random.permutation(len(rows))], size)
        for rows, size in zip(classes, sizes, strict=True)
    ]
    return np.sort(np.concatenate(taken))


def _rows_by_class(target: Target) -> list[Rows]:
    if target.codes is None or not target.known().any():
        raise FerdataError(
            f"This needs rows with a class as their target, and the target here is {target.kind}."
        )
    return [np.flatnonzero(target.codes == code) for code in range(len(target.classes))]


def _inverse(counts: Array) -> Array:
    return np.asarray((counts > 0) / np.maximum(counts, 1))
