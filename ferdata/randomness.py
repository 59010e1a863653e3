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

    def keys(self, count: int) -> NDArray[np.uint64]:
        return np.asarray(self._bits.random_raw(count))

    def permutation(self, count: int) -> NDArray[np.intp]:
        # With its position in the low bits no two keys tie, so any sort gives the same order.
        low_bits = np.uint64(max(count, 1).bit_length())
        keys = self._bits.random_raw(count) << low_bits | np.arange(count, dtype=np.uint64)
        keys.sort()
        return (keys & ((np.uint64(1) << low_bits) - np.uint64(1))).astype(np.intp)


_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def subkeys(keys: NDArray[np.uint64], numbers: NDArray[Any]) -> NDArray[np.uint64]:
    """An unrelated key for each key and number, by SplitMix64."""
    mixed = keys + (numbers.astype(np.uint64) + np.uint64(1)) * _GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


def keyed_fractions(keys: NDArray[np.uint64], first: int, count: int) -> NDArray[np.float64]:
    """Keys x `count` numbers from 0 to 1. Each row depends on its key alone."""
    bits = subkeys(keys[:, None], np.arange(first, first + count))
    return np.asarray((bits >> np.uint64(11)) / 2.0**53)
