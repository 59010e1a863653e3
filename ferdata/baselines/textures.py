"""HOG, LBP and Gabor features of grey faces, N x 100 x 100, in cells of 10 pixels."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from ferdata.extras import require
from ferdata.store import Array

SIDE, _CELL = 100, 10
_CELLS = SIDE // _CELL
ORIENTATIONS, PATTERNS = 10, 59
_CELL_OF = np.arange(SIDE)[:, None] // _CELL * _CELLS + np.arange(SIDE) // _CELL


def hog(faces: Array) -> Array:
    """scikit-image's, with 2 x 2 blocks and its L2-Hys norm, for many faces at once."""
    directions, strengths = gradients(faces)
    cells = _histograms(directions, ORIENTATIONS, strengths) / _CELL**2
    blocks = np.moveaxis(sliding_window_view(cells, (2, 2), axis=(1, 2)), 3, -1).reshape(
        len(faces), -1, 4 * ORIENTATIONS
    )
    return _unit(np.minimum(_unit(blocks), 0.2)).reshape(len(faces), -1)


def lbp(faces: Array) -> Array:
    """Histograms of the 59 uniform patterns of 8 neighbours."""
    return np.sqrt(_histograms(patterns(faces), PATTERNS)).reshape(len(faces), -1)


def gabor(faces: Array) -> Array:
    """The mean magnitude in each cell, at 5 scales and 8 orientations."""
    pool = np.repeat(np.eye(_CELLS, dtype=np.float32), _CELL, axis=1) / _CELL
    means = [pool @ responses @ pool.T for responses in gabor_responses(faces)]
    return np.asarray(np.sqrt(means)).reshape(len(faces), -1)


def gradients(faces: Array) -> tuple[Array, Array]:
    """Each pixel's bin of direction, and its strength."""
    dy, dx = np.zeros((2, *faces.shape), np.int32)
    dy[:, 1:-1] = faces[:, 2:].astype(np.int16) - faces[:, :-2]
    dx[:, :, 1:-1] = faces[:, :, 2:].astype(np.int16) - faces[:, :, :-2]
    gradient = (dy + 255) * 511 + (dx + 255)
    directions, strengths = _gradient_table()
    return directions[gradient], strengths[gradient]


def patterns(faces: Array) -> Array:
    local_binary_pattern = require("skimage.feature", "baselines").local_binary_pattern
    return np.array([local_binary_pattern(face, 8, 1, "nri_uniform") for face in faces], np.intp)


def gabor_responses(faces: Array) -> Iterator[Array]:
    """For each face, the magnitudes under each filter."""
    spectra = fft.fft2((faces - faces.mean((1, 2), keepdims=True)).astype(np.float32))
    return (np.abs(fft.ifft2(spectrum * _gabor_bank())) for spectrum in spectra)


@cache
def _gradient_table() -> tuple[Array, Array]:
    """The bin and the strength of every gradient that 8 bits allow."""
    dy, dx = np.mgrid[-255:256, -255:256].reshape(2, -1)
    return (np.rad2deg(np.arctan2(dy, dx)) % 180 // (180 / ORIENTATIONS)).astype(np.int8), np.hypot(
        dy, dx
    )


@cache
def _gabor_bank() -> Array:
    gabor_kernel, bank = require("skimage.filters", "baselines").gabor_kernel, []
    for frequency in 0.25 / np.sqrt(2) ** np.arange(5):
        for theta in np.arange(8) * np.pi / 8:
            kernel = gabor_kernel(frequency, theta)
            padded = np.pad(kernel, [(0, SIDE - length) for length in kernel.shape])
            bank.append(
                fft.fft2(np.roll(padded, [-(length // 2) for length in kernel.shape], (0, 1)))
            )
    return np.array(bank, np.complex64)


def _histograms(bins: Array, count: int, weights: Array | None = None) -> Array:
    """Faces x cell rows x cell columns x bins."""
    slots = (np.arange(len(bins))[:, None, None] * _CELLS**2 + _CELL_OF) * count + bins
    totals = np.bincount(
        slots.ravel(), None if weights is None else weights.ravel(), len(bins) * _CELLS**2 * count
    )
    return totals.reshape(len(bins), _CELLS, _CELLS, count)


def _unit(blocks: Array) -> Array:
    return np.asarray(blocks / np.sqrt((blocks**2).sum(-1, keepdims=True) + 1e-10))
