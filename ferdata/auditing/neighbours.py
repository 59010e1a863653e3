"""The few thumbnails most like each one. The work grows as n to the power 1.5, not squared."""

import numpy as np

from ferdata.auditing.matching import SIDE, gaussian, moved
from ferdata.images import Pixels
from ferdata.progress import progress
from ferdata.randomness import RandomGenerator
from ferdata.store import Array

_DIMENSIONS, _SAMPLE = 48, 2048
_PROBES, _KEPT = 6, 2  # cells searched, and neighbours kept, for each thumbnail
_BLOCK = 1024
_SHRINK = gaussian(1.2)[3:-2:2]


def candidates(thumbnails: Pixels, owners: Array) -> tuple[Array, Array, Array]:
    """Pairs of positions, the lower first, and whether one is mirrored. No pair has one owner."""
    random, count = RandomGenerator(0), len(thumbnails)
    projection = _projection(thumbnails[random.integers(count, _SAMPLE)], random)
    blocks = [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]
    # The mirror images come second. They search, and are not searched.
    points = np.concatenate(
        [
            _unit(_coarse(thumbnails[block, :, ::step]) @ projection)
            for step in (1, -1)
            for block in blocks
        ]
    )
    likeness, found = _nearest_in_cells(points, owners, _centres(points[:count], random))
    likeness, found = (np.hstack(np.split(each, 2)) for each in (likeness, found))
    best = np.argsort(-likeness, axis=1)[:, :_KEPT]
    ones, others = (
        np.repeat(np.arange(count), best.shape[1]),
        np.take_along_axis(found, best, 1).ravel(),
    )
    mirrored = best.ravel() >= found.shape[1] // 2
    real = np.take_along_axis(likeness, best, 1).ravel() > -1
    keys = np.unique(
        ((np.minimum(ones, others) * count + np.maximum(ones, others)) * 2 + mirrored)[real]
    )
    return keys // 2 // count, keys // 2 % count, keys % 2 == 1


def _nearest_in_cells(points: Array, owners: Array, centres: Array) -> tuple[Array, Array]:
    """For each point and each cell near it, the likeness and position of the nearest there."""
    probes = min(_PROBES, len(centres))
    cells = np.concatenate([_highest(block @ centres.T, probes) for block in _blocks(points)])
    likeness, found = np.full(cells.size, -2, np.float32), np.zeros(cells.size, np.intp)
    members, visits = (
        _by_value(each, len(centres)) for each in (cells[: len(owners), 0], cells.ravel())
    )
    with progress("Searching", cells.size, " probes") as bar:
        for own, visitors in zip(members, visits, strict=True):
            for some in _blocks(visitors) if len(own) else ():
                products = points[some // probes] @ points[own].T
                products[owners[some // probes % len(owners), None] == owners[own]] = -2
                nearest = products.argmax(1)
                likeness[some], found[some] = products[np.arange(len(some)), nearest], own[nearest]
            bar.update(len(visitors))
    return likeness.reshape(cells.shape), found.reshape(cells.shape)


def _projection(sample: Pixels, random: RandomGenerator) -> Array:
    """The directions in which images differ most, relative to how edits change one image."""
    moves = ((random.fractions(len(sample), 4) - 0.5) * 3).astype(np.float32)
    edited = np.concatenate(
        [moved(*pair) for pair in zip(np.split(sample, 4), np.split(moves, 4), strict=True)]
    )
    gamma = 2 ** (random.fractions(len(sample), 1, 1) - 0.5).astype(np.float32)
    plain = _coarse(sample)
    change = _coarse(edited.astype(np.float32) ** gamma) - plain
    noise = change.T @ change / len(sample)
    values, vectors = np.linalg.eigh(
        noise + np.eye(len(noise)) * (0.2 * noise.diagonal().mean() + 1e-9)
    )
    whitened = plain @ (whiten := vectors / np.sqrt(values))
    return np.asarray(
        whiten @ np.linalg.eigh(whitened.T @ whitened)[1][:, -_DIMENSIONS:], np.float32
    )


def _centres(points: Array, random: RandomGenerator) -> Array:
    """A few rounds of k-means on a sample, with as many cells as points in a cell."""
    cells = int(np.sqrt(len(points)))
    sample = points[random.permutation(len(points))[: 40 * cells]]
    centres = sample[:cells].copy()
    for _ in range(4):
        nearest, centres = (sample @ centres.T).argmax(1), centres * 1e-3
        np.add.at(centres, nearest, sample)
        centres = _unit(centres)
    return centres


def _coarse(thumbnails: Array) -> Array:
    small = (_SHRINK @ thumbnails.reshape(-1, SIDE, SIDE).astype(np.float32) @ _SHRINK.T).reshape(
        len(thumbnails), -1
    )
    return _unit(small - small.mean(1, keepdims=True))


def _unit(rows: Array) -> Array:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))


def _highest(products: Array, count: int) -> Array:
    """The columns of each row's highest values. For a few, this beats a partition."""
    columns = []
    for _ in range(count):
        columns.append(products.argmax(1))
        products[np.arange(len(products)), columns[-1]] = -2
    return np.stack(columns, axis=1)


def _by_value(values: Array, count: int) -> list[Array]:
    return np.split(
        values.argsort(kind="stable"), np.bincount(values, minlength=count).cumsum()[:-1]
    )


def _blocks(items: Array) -> list[Array]:
    return [items[start : start + _BLOCK] for start in range(0, len(items), _BLOCK)]
