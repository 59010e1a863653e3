"""Anyone's labels as a target to balance."""

from collections.abc import Sequence

import numpy as np

from ferdata import limits
from ferdata.errors import FerdataError
from ferdata.splits.table import numbered
from ferdata.splits.targets import Kind, Target
from ferdata.store import Array

MOST_NUMERIC_CLASSES = 30
DIMENSIONS = ("valence", "arousal")


def own_target(values: Array, names: Sequence[str]) -> Target:
    """Rows x columns. One column of text or of a few whole numbers is classes; several are action units if
    they hold 0 to 5; other numbers, and valence and arousal, are continuous. Empty text and NaN are missing.
    """
    if values.dtype.kind not in "biuf":
        if values.shape[1] > 1:
            raise FerdataError(
                f"Several targets ({', '.join(names)}) must all be numbers. Choose one of classes."
            )
        text = values[:, 0].astype(str)
        return _classes(text, text != "")
    numbers = values.astype(np.float64)
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    whole = bool((distinct == distinct.round()).all()) and not set(names) & set(DIMENSIONS)
    if whole and numbers.shape[1] == 1 and len(distinct) <= MOST_NUMERIC_CLASSES:
        return _classes(np.where(known, numbers, 0)[:, 0].astype(np.int64), known[:, 0])
    if whole and numbers.shape[1] > 1 and np.isin(distinct, [-1, 0, 1, 2, 3, 4, 5, 9]).all():
        kind: Kind = "AU intensity" if np.isin(distinct, [2, 3, 4, 5]).any() else "AU presence"
        return Target(
            kind, tuple(names), np.where(known & (numbers != 9), numbers, -1).astype(np.int8)
        )  # 9: unknown
    return Target("continuous", tuple(names), np.where(known, numbers, np.nan))


def _classes(values: Array, known: Array) -> Target:
    classes, index = numbered(values[known])
    if len(classes) > limits.CLASSES:
        raise FerdataError(
            f"The target has {len(classes):,} classes, past the limit of {limits.CLASSES:,}. Is it an id?"
        )
    codes = np.full(len(values), -1)
    codes[known] = index
    return Target("class", tuple(classes), codes)
