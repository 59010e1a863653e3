"""torchvision's ways of giving sizes, ranges and colours, checked."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from ferdata import limits
from ferdata.augment.draws import Range
from ferdata.errors import FerdataError, require_whole

Size = int | Sequence[int]
Amount = float | Sequence[float]


def numbers(
    name: str, given: object, lengths: Sequence[int], low: float = -math.inf, high: float = math.inf
) -> tuple[float, ...]:
    """One number or several, of which there may be any of `lengths`."""
    values: list[Any] = list(given) if isinstance(given, Sequence | np.ndarray) else [given]
    finite = all(isinstance(value, Real) and math.isfinite(value) for value in values)
    if len(values) not in lengths or not finite or not all(low <= v <= high for v in values):
        bounds = "" if low == -math.inf else f" from {low:g} to {high:g}"
        count = " or ".join(map(str, lengths))
        raise FerdataError(f"{name} takes {count} numbers{bounds}, not {given!r}.")
    return tuple(map(float, values))


def as_range(name: str, given: object, low: float = -math.inf, high: float = math.inf) -> Range:
    least, most = numbers(name, given, [2], low, high)
    if least > most:
        raise FerdataError(f"{name} is (least, most), not {given!r}.")
    return least, most


def either_way(name: str, given: Amount) -> Range:
    """One number stands for that much in both directions."""
    if isinstance(given, Real):
        (amount,) = numbers(name, given, [1], 0)
        return -amount, amount
    return as_range(name, given)


def width_and_height(size: Size) -> tuple[int, int]:
    """From one side, or from (height, width)."""
    sides = list(size) if isinstance(size, Sequence) and len(size) in (1, 2) else [size]
    for side in sides:
        require_whole("A size", side, 1)
    width, height = np.array(sides)[[-1, 0]].tolist()
    if width * height > limits.IMAGE_PIXELS:
        raise FerdataError(f"The size {size} is past the limit of {limits.IMAGE_PIXELS:,} pixels.")
    return width, height


def fill_colour(fill: Amount | None) -> tuple[float, ...]:
    levels = numbers("fill", 0 if fill is None else fill, [1, 3], 0, 255)
    return levels * 3 if len(levels) == 1 else levels
