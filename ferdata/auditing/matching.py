"""How alike two thumbnails are, once one has been fitted onto the other.

Aligned faces share their broad shading, so that says little. What only a copy shares is fine
detail, and that is what is correlated, after undoing any slight crop.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from ferdata.images import Pixels
from ferdata.parallel import Job, cores
from ferdata.progress import progress
from ferdata.store import Array

SIDE = 32
_MARGIN = 3  # a crop may have removed this much
_PAIRS_AT_ONCE = 128
# Each round fits at this blur, then gives up on the pairs whose detail correlates less than this.
_ROUNDS = ((2.0, 0.55), (1.2, 0.75), (0.8, 0.85), (0.8, -1))
_LARGEST_MOVE = 6  # pixels, at the thumbnail's edge
_AXIS = (np.arange(SIDE, dtype=np.float32) - (SIDE - 1) / 2) / (SIDE / 2)
_INNER = slice(_MARGIN, -_MARGIN)


def similarities(thumbnails: Pixels, ones: Array, others: Array, mirrored: Array) -> Array:
    """From -1 to 1, for each pair of thumbnails."""

    def blocks() -> Iterator[tuple[Pixels, Pixels]]:
        for start in range(0, len(ones), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            moving = thumbnails[others[some]]
            moving[mirrored[some]] = moving[mirrored[some], :, ::-1]
            yield thumbnails[ones[some]], moving

    scores = [np.empty(0, np.float32)]
    with progress("Comparing", len(ones), " pairs") as bar:
        for block in Job(_compare, cores()).map(blocks()):
            scores.append(block)
            bar.update(len(block))
    return np.concatenate(scores)


def _compare(block: tuple[Pixels, Pixels]) -> Array:
    fixed, moving = block
    return _fitted_correlation(fixed.astype(np.float32), moving.astype(np.float32))


def moved(images: Array, moves: Array) -> Array:
    """Each image moved: x and y shift, then x and y stretch, all in pixels at the edge."""
    count, base = len(images), np.arange(SIDE, dtype=np.float32)
    x, y = (
        np.clip(base + moves[:, [axis]] + moves[:, [axis + 2]] * _AXIS, 0, SIDE - 1)
        for axis in (0, 1)
    )
    # One call for all: the images stand in a column, and each looks only into its own rows.
    y = y + SIDE * np.arange(count, dtype=np.float32)[:, None]
    maps = (np.repeat(x, SIDE, axis=0), np.repeat(y.reshape(-1, 1), SIDE, axis=1))
    column = cv2.remap(
        images.reshape(-1, SIDE),
        *(m.astype(np.float32, copy=False) for m in maps),
        cv2.INTER_LINEAR,
    )  # type: ignore[call-overload]
    return np.asarray(column).reshape(images.shape)


def _fitted_correlation(fixed: Array, moving: Array) -> Array:
    detail, fitted = _detail(fixed), moving
    best = np.einsum("ij,ij->i", detail, _detail(moving))
    alive, moves = np.arange(len(fixed)), np.zeros((len(fixed), 4), np.float32)
    for blur, least in _ROUNDS:
        moves = np.clip(moves + _step(fixed[alive], fitted, blur), -_LARGEST_MOVE, _LARGEST_MOVE)
        fitted = moved(moving[alive], moves)
        best[alive] = np.maximum(best[alive], np.einsum("ij,ij->i", detail[alive], _detail(fitted)))
        hopeful = best[alive] >= least
        alive, moves, fitted = alive[hopeful], moves[hopeful], fitted[hopeful]
        if not len(alive):
            break
    return np.asarray(best)


def _step(fixed: Array, moving: Array, blur: float) -> Array:
    """One step of Lucas and Kanade's fit, on every second pixel."""
    smooth, slope = _FILTERS[blur]
    smooth_across, slope_across = smooth.T.copy(), slope.T.copy()
    across = moving @ smooth_across
    plain, dx, dy = smooth @ across, smooth @ (moving @ slope_across), slope @ across
    axis = _AXIS[_INNER][::2]
    terms = np.stack(
        [dx, dy, dx * axis, dy * axis[:, None], plain, smooth @ fixed @ smooth_across], axis=1
    )
    terms = terms.reshape(len(fixed), 6, -1)
    terms -= terms.mean(2, keepdims=True)
    products = terms @ terms.transpose(0, 2, 1)
    fit = np.linalg.solve(products[:, :5, :5] + np.eye(5), products[:, :5, 5:])[..., 0]
    return np.asarray(
        fit[:, :4] / np.maximum(fit[:, 4:], 0.2), np.float32
    )  # the fifth term is the contrast


def _detail(images: Array) -> Array:
    """The band between two blurs. Strong edges are tamed, so that no outline outweighs a face."""
    band = (_FINE @ images @ _FINE_ACROSS - _COARSE @ images @ _COARSE_ACROSS).reshape(
        len(images), -1
    )
    strength = np.abs(band)
    strength += 2 * strength.mean(1, keepdims=True) + 1e-3
    band /= strength
    band -= band.mean(1, keepdims=True)
    return np.asarray(band / (np.sqrt(np.einsum("ij,ij->i", band, band))[:, None] + 1e-6))


def gaussian(sigma: float) -> Array:
    """The matrix that blurs a thumbnail's columns."""
    weights = np.exp(-0.5 * ((np.arange(SIDE) - np.arange(SIDE)[:, None]) / sigma) ** 2).round(6)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)


_FINE, _COARSE = gaussian(0.7)[_INNER], gaussian(1.6)[_INNER]
_FINE_ACROSS, _COARSE_ACROSS = (
    _FINE.T.copy(),
    _COARSE.T.copy(),
)  # BLAS is slow on small transposed matrices
_FILTERS = {
    blur: (
        gaussian(blur)[_INNER][::2].copy(),
        np.gradient(gaussian(blur), axis=0)[_INNER][::2].copy(),
    )
    for blur, _ in _ROUNDS
}
