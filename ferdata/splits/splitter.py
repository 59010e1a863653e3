"""Subject-exclusive folds in the shape that scikit-learn expects, without depending on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ferdata.errors import FerdataError
from ferdata.own_data import own_target
from ferdata.splits.roles import TEST
from ferdata.splits.subject_folds import balanced_roles
from ferdata.store import Array, Rows
from ferdata.table import Target, numbered


@dataclass
class SubjectKFold:
    """K folds that share no subject, balanced in size and in `y`.

    Pass it as scikit-learn's `cv`, and the subject of each row as `groups`. `y` may be classes,
    multi-label or continuous.

    Args:
        n_splits: The number of folds; None leaves one subject out.
        seed: The same seed gives the same folds.
        repeats: Make this many different sets of folds.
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
        _require_one_order(X, y, groups)
        target = _target(y, len(subject))
        roles = balanced_roles(subject, target, self.n_splits, self.repeats, self.seed)
        return ((np.flatnonzero(own != TEST), np.flatnonzero(own == TEST)) for own in roles)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return (self.n_splits or int(_subjects(groups).max()) + 1) * self.repeats

    def get_metadata_routing(self) -> Any:
        """Ask for `groups` where scikit-learn routes metadata; only it calls this."""
        from sklearn.model_selection import GroupKFold

        return GroupKFold().get_metadata_routing()


def _require_one_order(*given: Any) -> None:
    """scikit-learn takes rows by position, so pandas objects must not differ in their order."""
    indexes = [each.index for each in given if hasattr(each, "reindex")]
    for index in indexes[1:]:
        if not index.equals(indexes[0]) and index.isin(indexes[0]).all():
            raise FerdataError(
                "X, y and groups have the same index in different orders, so their rows do not "
                "line up. Take them from one table."
            )


def _subjects(groups: Any) -> Array:
    if groups is None:
        raise FerdataError(
            "Subject-exclusive folds need the subject of each row. Pass them as `groups`."
        )
    values, missing = _with_missing(groups)
    if values.shape[1] != 1 or missing.any():
        raise FerdataError(
            "`groups` must hold one subject for every row, and some have none: such rows could "
            "leak into any fold."
        )
    return numbered(values[:, 0].astype(str) if values.dtype == object else values[:, 0])[1]


def _target(y: Any, count: int) -> Target:
    if y is None:
        return Target.none(count)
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
    if values.dtype.kind == "U":
        return values, values == ""
    if values.dtype != object:
        return values, values != values
    import pandas as pd

    return values, pd.isna(values) | (values.astype(str) == "")
