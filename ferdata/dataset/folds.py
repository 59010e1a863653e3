"""A split, as views."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ferdata import splits
from ferdata.dataset.selection import Selection
from ferdata.errors import FerdataError
from ferdata.output import PathLike
from ferdata.splits import imbalance
from ferdata.splits.description import describe, summary
from ferdata.store import Array

if TYPE_CHECKING:
    from ferdata.dataset.view import Dataset


@dataclass(frozen=True, repr=False)
class Fold:
    """Three views, whose samples have a `target`. Weights and resampling see the training rows only."""

    train: "Dataset"
    val: "Dataset"
    test: "Dataset"
    classes: tuple[str, ...]  # the names of the target's codes or columns
    protocol: str
    comparable: bool
    _training: splits.Target

    def __repr__(self) -> str:
        return f"<fold of {self.protocol}: {len(self.train):,} train, {len(self.val):,} val, {len(self.test):,} test>"

    def class_weights(self) -> Array:
        """Inverse frequencies, under which every class weighs the same in a loss."""
        return imbalance.class_weights(self._training)

    def au_weights(self) -> Array:
        """The inverse of each action unit's positive rate, scaled to sum to the number of units."""
        return imbalance.au_weights(self._training)

    def downsampled(self, most: int | None = None, *, seed: int = 0) -> "Dataset":
        """The training rows, with at most `most` of each class: by default, the smallest class's number."""
        return self.train[imbalance.downsampled(self._training, most, seed)]

    def upsampled(self, *, seed: int = 0) -> "Dataset":
        """The training rows, with each class repeated up to the size of the largest."""
        return self.train[imbalance.upsampled(self._training, seed)]


class Folds(Sequence[Fold]):
    """The folds of a split. Printing it shows their sizes and balance."""

    def __init__(
        self,
        split: splits.Split,
        selections: list[Selection],
        view: Callable[[Selection], "Dataset"],
    ) -> None:
        self.split, self.selections, self._view = split, selections, view
        self.name, self.classes, self.metric = split.name, split.target.classes, split.metric
        self.comparable, self.notes = split.comparable, split.notes

    def __repr__(self) -> str:
        return describe(summary(self.split))

    def __len__(self) -> int:
        return self.split.count

    @overload
    def __getitem__(self, index: int) -> Fold: ...
    @overload
    def __getitem__(self, index: slice) -> list[Fold]: ...
    def __getitem__(self, index: Any) -> Fold | list[Fold]:
        if isinstance(index, slice):
            return [self[fold] for fold in range(len(self))[index]]
        roles = self.split.roles(range(len(self))[index])
        train, val, test = (
            self._select(roles == role) for role in (splits.TRAIN, splits.VAL, splits.TEST)
        )
        assert train.target
        return Fold(
            self._view(train),
            self._view(val),
            self._view(test),
            self.classes,
            self.name,
            self.comparable,
            train.target,
        )

    def balance(self) -> splits.Balance:
        """How many rows of each label each fold tests, and the imbalance of that."""
        return splits.balance(self.split)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the split as .csv or .json."""
        splits.save_split(self.split, Path(path).expanduser(), force)

    def _select(self, chosen: Array) -> Selection:
        split = self.split
        sources: list[int] = np.unique(split.source[chosen]).tolist()
        source, *others = sources or [0]
        if others:
            raise FerdataError(
                f"One role of {self.name} holds rows of two files, and a view is of one file."
            )
        rows = self.selections[source].rows(split.rows[chosen])
        return replace(
            self.selections[source],
            chosen=rows,
            target=split.target.select(chosen),
            protocol=split.protocol,
        )
