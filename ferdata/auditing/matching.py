"""How alike two thumbnails are, once one has been fitted onto the other.

Aligned faces share their broad shading, so that says little. What only a copy shares is fine
detail. That is correlated cell by cell, and the worst cells are left out, for text may cover them.
In the cells that count, the shading must agree too, or outlines alone would make a match.
"""

from functools import cache

import cv2
import numpy as np

from ferdata.images import Pixels
from ferdata.store import Array

SIDE = 48
PAIRS_AT_ONCE = 128
_CENTRE = (SIDE - 1) / 2
_MARGIN = 6  # pixels round the part that is compared
_CELLS, _BEST_CELLS = 4, 10  # along a side; and how many of them all count
# So many steps of the fit; then only the pairs with at least this score go on.
_ROUNDS = ((3, 0.68), (4, 0.82), (6, np.inf))
_LEAST_SHADING = 0.9  # a correlation of grey levels, which a change of tone or tint keeps above
_LARGEST_STEP = np.array([0.1, 0.1, 2], np.float32)  # in stretch, shear and pixels
_INNER, _SPARSE = slice(_MARGIN, -_MARGIN), slice(_MARGIN, -_MARGIN, 2)


def similarities(wide: Pixels, close: Pixels, warps: Array) -> Array:
    """From -1 to 1 for each pair, of which there are at most `PAIRS_AT_ONCE`.

    Args:
        wide: The thumbnails that show more, or as much.
        close: Those whose middle is sought in them.
        warps: First guesses, 3 x 3, from positions in `close` to those in `wide`, about the centre.
    """
    levels, details = levelled(wide), _band(wide, 0.8, 2)
    solvers = _solvers(levelled(close))
    wanted = _standardised(_cells(_band(close, 0.8, 2)[:, _INNER, _INNER]))
    scores, alive = np.zeros(len(wide), np.float32), np.arange(len(wide))
    best, fitted = np.zeros((len(wide), _BEST_CELLS), np.intp), warps.copy()
    for steps, least in _ROUNDS:
        for _ in range(steps):
            warps = _improved(warps, solvers, sampled(levels, warps, _grid(2)))
        found = _standardised(_cells(sampled(details, warps, _grid(1))))
        by_cell = np.einsum("ijk,ijk->ij", wanted, found)
        best[alive], fitted[alive] = by_cell.argsort()[:, -_BEST_CELLS:], warps
        scores[alive] = np.take_along_axis(by_cell, best[alive], 1).mean(1)
        hopeful = scores[alive] >= least
        if not hopeful.any():
            break
        alive, levels, details, solvers, wanted, warps = (
            each[hopeful] for each in (alive, levels, details, solvers, wanted, warps)
        )
    shaded_alike = _shading(wide, close, fitted, best) >= _LEAST_SHADING
    return np.where(shaded_alike & _is_plausible(fitted), scores, 0)


def levelled(images: Pixels) -> Array:
    """The middling detail, with equal contrast everywhere, so that tone and tint do not count."""
    detail = _band(images, 1.2, 5)
    return np.asarray(detail / np.sqrt(_blurred(detail * detail, 5) + 20))


def sampled(images: Array, warps: Array, grid: Array) -> Array:
    """Each image's values at the warped points of a grid, which is 3 x points."""
    x, y = (warps[:, axis] @ grid + np.float32(_CENTRE) for axis in (0, 1))
    # One call for all: the images stand in a column, and each looks only into its own rows.
    y = y.clip(0, SIDE - 1) + SIDE * np.arange(len(images), dtype=np.float32)[:, None]
    return np.asarray(cv2.remap(images.reshape(-1, SIDE), x.clip(0, SIDE - 1), y, cv2.INTER_LINEAR))


def grid_of(positions: Array) -> Array:
    """A square grid, row by row, as x, y and 1."""
    x, y = np.meshgrid(positions, positions)
    return np.array([x.ravel(), y.ravel(), np.ones(x.size)], np.float32)


def unit(rows: Array) -> Array:
    return np.asarray(rows / (np.sqrt(np.einsum("...i,...i", rows, rows))[..., None] + 1e-6))


def _solvers(templates: Array) -> Array:
    """For each, the matrix from a sampled image to an affine step, times a contrast, and that."""
    before, after = (slice(_MARGIN + shift, -_MARGIN + shift, 2) for shift in (-1, 1))
    dx = (templates[:, _SPARSE, after] - templates[:, _SPARSE, before]) / 2
    dy = (templates[:, after, _SPARSE] - templates[:, before, _SPARSE]) / 2
    slopes = [each.reshape(len(templates), 1, -1) * _grid(2) for each in (dx, dy)]
    terms = np.hstack([*slopes, templates[:, _SPARSE, _SPARSE].reshape(len(templates), 1, -1)])
    products = terms @ terms.transpose(0, 2, 1) + np.eye(7, dtype=np.float32) / 10
    return np.asarray(np.linalg.inv(products) @ terms)


def _improved(warps: Array, solvers: Array, values: Array) -> Array:
    """One step of Lucas and Kanade's fit, in its inverse compositional form."""
    fit = (solvers @ values[..., None])[..., 0]
    steps = np.tile(np.eye(3, dtype=np.float32), (len(warps), 1, 1))
    change = (fit[:, :6] / np.maximum(fit[:, 6:], 0.3)).reshape(-1, 2, 3)
    steps[:, :2] -= change.clip(-_LARGEST_STEP, _LARGEST_STEP)
    return np.asarray(warps @ steps)


def _shading(wide: Pixels, close: Pixels, warps: Array, cells: Array) -> Array:
    levels = []
    for inner in sampled(wide.astype(np.float32), warps, _grid(1)), close[:, _INNER, _INNER]:
        own = np.take_along_axis(_cells(inner), cells[..., None], 1).reshape(len(cells), -1)
        levels.append(_standardised(own.astype(np.float32)))
    return np.asarray(np.einsum("ij,ij->i", *levels))


def _is_plausible(warps: Array) -> Array:
    area = np.abs(warps[:, 0, 0] * warps[:, 1, 1] - warps[:, 0, 1] * warps[:, 1, 0])
    return np.asarray((area > 0.35) & (area < 2))


def _cells(inner: Array) -> Array:
    side = (SIDE - 2 * _MARGIN) // _CELLS
    cells = inner.reshape(-1, _CELLS, side, _CELLS, side).swapaxes(2, 3)
    return cells.reshape(-1, _CELLS**2, side**2)


def _standardised(rows: Array) -> Array:
    return unit(rows - rows.mean(-1, keepdims=True))


def _band(images: Pixels, fine: float, coarse: float) -> Array:
    floats = images.astype(np.float32)
    return np.asarray(_blurred(floats, fine) - _blurred(floats, coarse))


def _blurred(images: Array, sigma: float) -> Array:
    across = _blur_across(sigma)
    return np.asarray(across.T.copy() @ (images.reshape(-1, SIDE) @ across).reshape(images.shape))


@cache
def _blur_across(sigma: float) -> Array:
    """On images this small, a product of matrices is quicker than a filter."""
    return np.asarray(cv2.GaussianBlur(np.eye(SIDE, dtype=np.float32), (0, 1), sigma))


@cache
def _grid(step: int) -> Array:
    return grid_of(np.arange(SIDE)[_MARGIN:-_MARGIN:step] - _CENTRE)
