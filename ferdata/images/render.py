"""One image into its place in an array. Conversion and batches both come through here."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from ferdata.errors import SizeError
from ferdata.images.codec import (
    Pixels,
    Source,
    decode,
    decode_reduced,
    from_pillow,
    probe,
    to_pillow,
)
from ferdata.store import Array

_BILINEAR = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_SMOOTH_ABOVE = 1.2  # a reduction smaller than this hardly aliases


class _Plan(NamedTuple):
    """How a square becomes the output: cut the window, halve it, smooth it, and sample it."""

    window: tuple[slice, slice]
    halvings: int = 0
    kernel: Array | None = None
    matrix: Array | None = None  # None where the window is the output already
    border: int = cv2.BORDER_REPLICATE


def render(
    source: Source, out: Pixels, square: Sequence[float] | None = None, outside: int = 128
) -> None:
    """Fill `out` with a square of the image or, if that has its size, with the whole image.

    `outside` is the grey level of what the square holds beyond the image's edge.
    """
    if square is None:
        pixels = source if isinstance(source, np.ndarray) else decode(source, out)
    else:
        size, _, channels = out.shape
        pixels, shrunk = _reduced(source, square[2] / size, channels)
        pixels = _cut(pixels, _plan(pixels.shape, shrunk, size, *square), out, outside)
    if pixels is not out:
        _copy(pixels, out)


def render_whole(source: Source, out: Pixels) -> None:
    """Stretch the whole image over `out`, whatever their aspect ratios."""
    height, width, _ = probe(source)
    if (height, width) == out.shape[:2]:
        render(source, out)
        return
    down, across = height / out.shape[0], width / out.shape[1]
    pixels, shrunk = _reduced(source, max(min(down, across), 1), out.shape[2])
    # A reduced JPEG may end in a part of a pixel, so the exact scale is kept apart from the sizes.
    scale = np.array([across, down]) / shrunk
    near: Array = pixels
    while (halved := scale >= 2).any():
        fx, fy = np.where(halved, 0.5, 1)
        near = cv2.resize(near, None, fx=fx, fy=fy, interpolation=cv2.INTER_AREA)
        scale *= (fx, fy)
    kernels = [_smoothing(each) for each in scale]
    if any(kernel is not None for kernel in kernels):
        x, y = (np.ones(1, np.float32) if kernel is None else kernel for kernel in kernels)
        near = cv2.sepFilter2D(near, -1, x, y, borderType=cv2.BORDER_REPLICATE)
    matrix = np.column_stack([np.diag(scale), (scale - 1) / 2])
    near = cv2.warpAffine(near, matrix, out.shape[1::-1], None, _BILINEAR, cv2.BORDER_REPLICATE)
    _copy(np.atleast_3d(np.asarray(near, np.uint8)), out)


def _reduced(source: Source, most: float, channels: int) -> tuple[Pixels, float]:
    if isinstance(source, np.ndarray):
        return source, 1
    return decode_reduced(source, most, channels)


def _copy(pixels: Pixels, out: Pixels) -> None:
    if pixels.shape[:2] != out.shape[:2]:
        raise SizeError(f"{pixels.shape[1]}x{pixels.shape[0]} and {out.shape[1]}x{out.shape[0]}")
    if pixels.shape[2] == out.shape[2]:
        out[...] = pixels
    elif out.shape[2] == 1:
        out[...] = from_pillow(to_pillow(pixels).convert("L"))  # OpenCV rounds grey differently
    else:
        cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB, out)


# Most datasets have one size, and threads wait for each other only while Python runs.
@lru_cache(64)
def _plan(
    shape: tuple[int, ...], shrunk: float, size: int, x: float, y: float, side: float, angle: float
) -> _Plan:
    """`shape` is the decoded image's: `shrunk` times smaller than the one the square is in."""
    height, width, _ = shape
    x, y, side = (
        (x + 0.5) / shrunk,
        (y + 0.5) / shrunk,
        side / shrunk,
    )  # measured from the image's corner
    cos, sin, scale = math.cos(angle), math.sin(angle), side / size
    reach = side / 2 * (abs(cos) + abs(sin))
    inside = reach <= min(x, y, width - x, height - y) + 1e-6
    if inside and angle == 0 and side == size and (x - reach) % 1 == (y - reach) % 1 == 0:
        return _Plan(
            (slice(round(y - reach), round(y + reach)), slice(round(x - reach), round(x + reach)))
        )

    reach += 2 * scale + 2  # what smoothing reads beyond the square
    left, top = min(max(int(x - reach), 0), width - 1), min(max(int(y - reach), 0), height - 1)
    right, bottom = min(max(int(x + reach), 1), width), min(max(int(y + reach), 1), height)
    halvings = (
        int(max(min(scale, right - left, bottom - top), 1)).bit_length() - 1
    )  # OpenCV is quick only at halving
    factor = 2**halvings
    x, y, centre = (x - left) / factor - 0.5, (y - top) / factor - 0.5, (size - 1) / 2
    cos, sin = cos * scale / factor, sin * scale / factor
    return _Plan(
        (slice(top, bottom), slice(left, right)),
        halvings,
        _smoothing(min(scale / factor, 2)),
        np.array([[cos, -sin, x - centre * (cos - sin)], [sin, cos, y - centre * (sin + cos)]]),
        cv2.BORDER_REPLICATE if inside else cv2.BORDER_CONSTANT,
    )


def _smoothing(scale: float) -> Array | None:
    """Against aliasing. With the sampling after it, it is as wide as Pillow's filter."""
    edge = (scale**2 - 1) / 12
    return np.array([edge, 1 - 2 * edge, edge], np.float32) if scale > _SMOOTH_ABOVE else None


def _cut(pixels: Pixels, plan: _Plan, out: Pixels, outside: int) -> Pixels:
    """The square at the size of `out`, and in `out` itself unless that needs more channels."""
    window, halvings, kernel, matrix, border = plan
    if matrix is None:
        return pixels[window]
    (size, _, wanted), channels = out.shape, pixels.shape[2]
    near = cv2.cvtColor(pixels[window], cv2.COLOR_RGB2GRAY) if channels > wanted else pixels[window]
    for _ in range(halvings):
        near = cv2.resize(near, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if kernel is not None:
        near = cv2.sepFilter2D(near, -1, kernel, kernel, borderType=cv2.BORDER_REPLICATE)
    warped = out if wanted <= channels else np.empty((size, size, channels), np.uint8)
    cv2.warpAffine(near, matrix, (size, size), plane(warped), _BILINEAR, border, (outside,) * 3)
    return warped


def plane(pixels: Array) -> Array:
    """OpenCV writes in place only to an array of the shape that it would return."""
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels
