"""Random choices that are the same on every platform and in every version of NumPy.

NumPy promises that only of a bit generator's raw output, so its distributions and shuffles are
not used.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferdata.errors import require_whole


class RandomGenerator:
    """A seed gives an independent stream for each `purpose`, such as a fold or an epoch."""

    def __init__(self, seed: int, *purpose: int) -> None:
        require_whole("A seed", seed, 0)
        self._bits = np.random.PCG64([int(seed), len(purpose), *purpose])

    def below(self, bound: int) -> int:
        return int(self._bits.random_raw()) % bound

    def integers(self, bound: int, count: int) -> NDArray[np.intp]:
        positive = (self._bits.random_raw(count) >> np.uint64(1)).astype(np.int64)
        return np.asarray(positive % bound)

    def fractions(self, *shape: int) -> NDArray[Any]:
        return (self._bits.random_raw(shape) >> np.uint64(11)) / 2.0**53

    def permutation(self, count: int) -> NDArray[np.intp]:
        # With its position in the low bits no two keys tie, so any sort gives the same order.
        low_bits = np.uint64(max(count, 1).bit_length())
        keys = self._bits.random_raw(count) << low_bits | np.arange(count, dtype=np.uint64)
        keys.sort()
        return (keys & ((np.uint64(1) << low_bits) - np.uint64(1))).astype(np.intp)
