"""A dataset as a pandas DataFrame."""

from typing import Any

import numpy as np
import pandas as pd

from ferdata.dataset.indexing import ROWS_ATTRIBUTE, rows_digest
from ferdata.store import Column
from ferdata.table import Table


def data_frame(table: Table) -> pd.DataFrame:
    """The columns that hold one value a sample. Classes are named, and what is missing is NA."""
    first = ["dataset"] if table.is_joined else []
    columns = {name: table.text_column(name) for name in (*first, "id", "subject", "partition")}
    columns["expression"] = Column("labels/expression", np.zeros(len(table), "S1"))
    for name in table.stored_names:
        if table.facts(name).values.ndim == 1:
            columns[name] = table.column(name)
    if table.target and table.target.codes is not None:
        columns["target"] = Column("target", table.target.codes, {"classes": table.target.classes})
    # No RangeIndex, so that a mask shows whether its table's index was reset.
    index = pd.Index(np.arange(len(table)))
    frame = pd.DataFrame({name: _series(column) for name, column in columns.items()}, index)
    frame.attrs[ROWS_ATTRIBUTE] = rows_digest(table)
    return frame


def _series(column: Column) -> Any:
    values = column.values
    if column.classes:
        texts = np.array([*column.classes, None], object)[values]
    elif column.is_text:
        texts = column.array().astype(object)
        texts[~column.present()] = None
    elif values.dtype.kind == "f":
        return values
    else:
        return pd.arrays.IntegerArray(values, values < 0)
    return pd.array(texts, dtype="string")
