"""What the evaluation rows of each fold share with the rows that a model learns from."""

from collections.abc import Iterable, Iterator

import numpy as np

from ferdata.auditing.duplicates import Duplicates
from ferdata.splits import TEST, TRAIN, VAL
from ferdata.store import Array
from ferdata.table import Table

Leak = tuple[str, int, int]  # what is shared, by which role, with which


class Sides:
    COMPARED = ((TEST, TRAIN), (VAL, TRAIN), (TEST, VAL))  # a side that is judged, and one seen

    def __init__(self, data: Table, duplicates: Duplicates) -> None:
        self._duplicates = duplicates
        self._groups = {name: data.codes(name) for name in ("subject", "sequence")}
        self._groups["exact"] = duplicates.exact

    def in_any(self, folds: Iterable[Array]) -> dict[Leak, Array]:
        """Masks of the samples that leak in any fold, given the role of every sample in each."""
        shared: dict[Leak, Array] = {}
        for roles in folds:
            for leak, mask in self._leaks(roles):
                if mask.any():
                    shared[leak] = shared.get(leak, False) | mask
        return shared

    def leaked(self, roles: Array) -> Array:
        """A mask of one fold's validation and test samples that leak in any way."""
        leaked = np.zeros(len(roles), bool)
        for _, mask in self._leaks(roles):
            leaked |= mask
        return leaked

    def _leaks(self, roles: Array) -> Iterator[tuple[Leak, Array]]:
        for role, other in self.COMPARED:
            judged, seen = roles == role, roles == other
            if not (judged.any() and seen.any()):
                continue
            masks = {}
            for kind, groups in self._groups.items():
                masks[kind] = np.isin(groups, groups[seen & (groups >= 0)])
            masks["near"] = self._duplicates.touching(seen) & ~masks["exact"]
            for kind, mask in masks.items():
                yield (kind, role, other), mask & judged
