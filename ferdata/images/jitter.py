"""Random crops and mirror images, for training."""

import numpy as np

from ferdata.images.framing import Floats


def _swapped(count: int, *runs: tuple[int, int, int]) -> list[int]:
    """The order of a scheme's points in a mirror. A run (a, b, n) swaps a with b, a + 1 with b - 1, ... n times."""
    order = list(range(count))
    for first, last, pairs in runs:
        for step in range(pairs):
            order[first + step], order[last - step] = last - step, first + step
    return order


_OUTER = [(0, 16, 8), (17, 26, 5), (31, 35, 2), (36, 45, 4), (40, 47, 2), (48, 54, 3), (55, 59, 2)]
_MIRRORED = {
    68: _swapped(68, *_OUTER, (60, 64, 2), (65, 67, 1)),
    66: _swapped(66, *_OUTER, (60, 62, 1), (63, 65, 1)),
    5: _swapped(5, (0, 1, 1), (3, 4, 1)),
}


def mirrored(geometry: Floats, width: int) -> Floats:
    """Boxes or points in a flipped image. Points are renumbered, so that the first eye is still the left one.

    They are NaN in a scheme whose order is undocumented (37 and 29 points).
    """
    if geometry.ndim == 2:
        flipped = geometry[:, [2, 1, 0, 3]]
    elif order := _MIRRORED.get(geometry.shape[1]):
        flipped = geometry[:, order]
    else:
        return np.full_like(geometry, np.nan)
    flipped[..., 0::2] = width - 1 - flipped[..., 0::2]
    return flipped


def random_squares(squares: Floats, frame: tuple[int, int], size: int, fractions: Floats) -> Floats:
    """Squares of `size` pixels within frames of that height and width, placed by two fractions each."""
    slack = np.array(frame[::-1]) - size
    across, down = (np.floor(fractions * (slack + 1)) - slack / 2).T
    scale = squares[:, 2] / min(frame)
    shift = (across + 1j * down) * scale * np.exp(1j * squares[:, 3])
    return np.stack(
        [squares[:, 0] + shift.real, squares[:, 1] + shift.imag, size * scale, squares[:, 3]],
        axis=1,
    )
