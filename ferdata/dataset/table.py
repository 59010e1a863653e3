"""A selection as a pandas DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

from ferdata.dataset.selection import Selection
from ferdata.store import Column

_ALWAYS = ("id", "subject", "partition", "expression")


def data_frame(selection: Selection) -> pd.DataFrame:
    """The columns that hold one value a sample. Classes are named, and what is missing is NA."""
    selection.store.require_unchanged()
    rows, stored = selection.rows(), selection.store.columns
    columns = {
        name: column.select(rows) for name, column in stored.items() if column.values.ndim == 1
    }
    if selection.target and selection.target.codes is not None:
        columns["target"] = Column(
            "target", selection.target.codes, {"classes": selection.target.classes}
        )
    blank = Column("", np.zeros(len(rows), "S1"))
    ordered = dict.fromkeys(_ALWAYS, blank) | columns
    return pd.DataFrame({name: _series(column) for name, column in ordered.items()})


def _series(column: Column) -> Any:
    values = column.values
    if values.dtype.kind == "f":
        return values
    if values.dtype.kind != "S" and not column.classes:
        return pd.arrays.IntegerArray(values, values < 0)
    texts = (
        np.array([*column.classes, None], object)[values]
        if column.classes
        else column.array().astype(object)
    )
    texts[~column.present()] = None
    return pd.array(texts, dtype="string")
