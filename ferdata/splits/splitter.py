"""Subject-exclusive folds in the shape that scikit-learn expects, without depending on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ferdata.errors import FerdataError
from ferdata.splits.folds import subject_folds
from ferdata.splits.own_labels import own_target
from ferdata.splits.table import numbered
from ferdata.splits.targets import Target, no_target
from ferdata.store import Array, Rows


@dataclass
class SubjectKFold:
    """K folds that share no subject, balanced in size and in `y`: classes, multi-label or continuous.

    Pass it as `cv`, and the subject of each row as `groups`. `n_splits=None` leaves one subject out.
    """

    n_splits: int | None = 5
    seed: int = 0
    repeats: int = 1

    def split(
        self, X: Any = None, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Rows, Rows]]:
        """The training and test rows of each fold."""
        subject = _subjects(groups)
        for name, given in (("X", X), ("y", y)):
            if given is None:
                continue
            count = (
                given.shape[0] if hasattr(given, "shape") else len(given)
            )  # a sparse matrix has no len
            if count != len(subject):
                raise FerdataError(f"{name} has {count:,} rows, and groups has {len(subject):,}.")
        k, tested = subject_folds(
            subject, _target(y, len(subject)), self.n_splits, self.repeats, self.seed
        )
        return (
            (np.flatnonzero(own != fold), np.flatnonzero(own == fold))
            for own in tested
            for fold in range(k)
        )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return (self.n_splits or int(_subjects(groups).max()) + 1) * self.repeats

    def get_metadata_routing(self) -> Any:
        """Ask for `groups` where scikit-learn routes metadata; only it calls this."""
        from sklearn.model_selection import GroupKFold

        return GroupKFold().get_metadata_routing()


def _subjects(groups: Any) -> Array:
    if groups is None:
        raise FerdataError(
            "Subject-exclusive folds need the subject of each row. Pass them as `groups`."
        )
    values, missing = _with_missing(groups)
    if values.shape[1] != 1 or missing.any():
        raise FerdataError(
            "`groups` must hold one subject for every row, and some have none: such rows could leak into any "
            "fold. FER2013, AffectNet and RAF-DB have no subject ids at all."
        )
    return numbered(values[:, 0].astype(str) if values.dtype == object else values[:, 0])[1]


def _target(y: Any, count: int) -> Target:
    if y is None:
        return no_target(count)
    values, missing = _with_missing(y.toarray() if hasattr(y, "toarray") else y)
    if values.dtype == object:
        if any(isinstance(value, str) for value in values.flat):
            values = np.where(missing, "", values).astype(str)
        else:
            values = np.where(missing, np.nan, values).astype(float)
    return own_target(values, [f"y{column}" for column in range(values.shape[1])])


def _with_missing(given: Any) -> tuple[Array, Array]:
    """Rows x columns, and which values are missing."""
    values = np.asarray(given)
    if not values.size or not values.ndim:
        raise FerdataError("Folds need an array with a value for each row, and this one is empty.")
    values = values.reshape(len(values), -1)
    if values.dtype != object:
        return values, values == "" if values.dtype.kind == "U" else values != values
    import pandas as pd

    return values, pd.isna(values) | (values.astype(str) == "")
