"""The role of each row in each fold."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from ferdata.store import Array, Rows

ROLES = ("train", "val", "test")
TRAIN, VAL, TEST, UNUSED = 0, 1, 2, -1


class Roles(ABC):
    """Like an array of folds x rows, which for thousands of folds would be too large to hold."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, fold: int) -> Array: ...

    def __iter__(self) -> Iterator[Array]:
        return (self[fold] for fold in range(len(self)))

    def tested(self) -> tuple[Rows, Rows]:
        """The rows that are tested, fold after fold, and the fold of each."""
        rows = [np.flatnonzero(roles == TEST) for roles in self]
        return np.concatenate(rows), np.repeat(np.arange(len(self)), [len(own) for own in rows])

    def sizes(self) -> Array:
        """Folds x roles."""
        return np.array([np.bincount(roles[roles != UNUSED], minlength=3) for roles in self])


class ListedRoles(Roles):
    def __init__(self, *folds: Array) -> None:
        self._folds = np.array(folds, np.int8)

    def __len__(self) -> int:
        return len(self._folds)

    def __getitem__(self, fold: int) -> Array:
        return np.asarray(self._folds[fold])


class CrossValidation(Roles):
    """Each row is tested in one of k folds, or with -1 in none, and trains in the others."""

    def __init__(self, tested_in: Array, k: int) -> None:
        """`tested_in` is repeats x rows."""
        self.tested_in, self._k = tested_in, k

    def __len__(self) -> int:
        return self._k * len(self.tested_in)

    def __getitem__(self, fold: int) -> Array:
        repeat, own = divmod(fold, self._k)
        return np.where(self.tested_in[repeat] == own, np.int8(TEST), np.int8(TRAIN))

    def tested(self) -> tuple[Rows, Rows]:
        repeats, rows = np.nonzero(self.tested_in >= 0)
        folds = repeats * self._k + self.tested_in[repeats, rows]
        order = folds.argsort(kind="stable")
        return rows[order], folds[order]

    def sizes(self) -> Array:
        tested = np.bincount(self.tested()[1], minlength=len(self))
        return np.column_stack([self.tested_in.shape[1] - tested, np.zeros_like(tested), tested])
