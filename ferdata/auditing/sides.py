"""What the evaluation rows of each fold share with the rows that a model learns from."""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np

from ferdata.auditing.duplicates import Twins
from ferdata.auditing.pool import Pool
from ferdata.splits import TEST, TRAIN, VAL
from ferdata.store import Array

Key = tuple[str, int, int]  # what is shared, by which role, with which


class Sides:
    def __init__(self, pool: Pool, twins: Twins, folds: Iterable[Array]) -> None:
        """`folds` gives the role of every sample in each."""
        self._twins = twins
        self._groups = {
            "subject": pool.codes("subject"),
            "sequence": pool.codes("sequence"),
            "exact": twins.exact,
        }
        self.shared: dict[Key, Array] = {}  # masks of the samples that leak in any fold
        for roles in folds:
            for key, mask in self._leaks(roles):
                if mask.any():
                    self.shared[key] = self.shared.get(key, False) | mask

    def leaked(self, roles: Array) -> Array:
        """A mask of one fold's validation and test samples that leak in any way."""
        return reduce(
            np.logical_or, (mask for _, mask in self._leaks(roles)), np.zeros(len(roles), bool)
        )

    def _leaks(self, roles: Array) -> Iterator[tuple[Key, Array]]:
        for role, other in ((TEST, TRAIN), (VAL, TRAIN), (TEST, VAL)):
            judged, seen = roles == role, roles == other
            if judged.any() and seen.any():
                masks = {
                    kind: np.isin(codes, codes[seen & (codes >= 0)])
                    for kind, codes in self._groups.items()
                }
                masks["near"] = self._twins.touching(seen) & ~masks["exact"]
                yield from (((kind, role, other), mask & judged) for kind, mask in masks.items())
