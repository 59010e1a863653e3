"""Which rows a key chooses."""

from typing import Any

import numpy as np
import xxhash

from ferdata.errors import ArgumentError, RowError
from ferdata.store import Array, Rows
from ferdata.table import Table
from ferdata.wording import counted, some

ROWS_ATTRIBUTE = "ferdata rows"  # in a DataFrame's `attrs`, which pandas hands on to its masks
_BY_ID = "Or choose by id, with ds.select(ids)."


def rows_digest(table: Table) -> str:
    """Names some samples in their order."""
    ids = np.ascontiguousarray(table.column("id").values)
    return xxhash.xxh3_64_hexdigest(ids.view(np.uint8).data)


def positions_of(table: Table, key: Any) -> Rows:
    """From a slice, a mask or a list of positions. A missing value in a mask counts as false."""
    if isinstance(key, slice):
        return np.arange(*key.indices(len(table)))
    is_series = hasattr(key, "reindex") and key.ndim == 1
    if is_series and str(key.dtype) in ("bool", "boolean", "bool[pyarrow]"):
        return np.flatnonzero(_aligned(table, key))
    if str(getattr(key, "dtype", "")) in ("boolean", "bool[pyarrow]"):
        key = key.to_numpy(dtype=bool, na_value=False)
    values = np.asarray(key)
    if values.ndim != 1 or (values.size and values.dtype.kind not in "biu"):
        advice = _BY_ID
        if isinstance(key, str):
            advice = f"For a column, use ds.array({key!r}) or ds.table."
        raise ArgumentError(f"Index with a number, a slice, a mask or a list of numbers. {advice}")
    if values.dtype == bool:
        _require_length(table, values)
        return np.flatnonzero(values)
    if values.size and not -len(table) <= int(values.min()) <= int(values.max()) < len(table):
        raise RowError(f"An index is out of range for {len(table):,} samples.")
    return values.astype(np.intp) % max(len(table), 1)


def positions_of_ids(table: Table, ids: Any, datasets: Any = None) -> Rows:
    ids = [ids] if isinstance(ids, str) else ids
    if not hasattr(ids, "__iter__") or getattr(ids, "ndim", 1) != 1:
        raise ArgumentError(f"Give a list of ids, not a {type(ids).__name__}.")
    ids = [str(id_) for id_ in (sorted(ids) if isinstance(ids, set | frozenset) else ids)]
    positions = table.find(ids, None if datasets is None else [str(name) for name in datasets])
    if unknown := [ids[index] for index in np.flatnonzero(positions < 0)]:
        raise RowError(
            f"{counted(len(unknown), 'id')} cannot be found in {table.name}: {some(unknown)}. "
            f"Ids look like {some(table.text('id')[:1])}."
        )
    return positions


def _aligned(table: Table, mask: Any) -> Array:
    """A pandas mask in the table's order. Its index says which row each value is about."""
    values, index = mask.to_numpy(dtype=bool, na_value=False), mask.index
    made_from = mask.attrs.get(ROWS_ATTRIBUTE)
    if index.dtype.kind not in "iu" or index.name == "id":
        _require_length(table, values)
        own, labels = np.arange(len(table)), positions_of_ids(table, index)
    elif made_from and type(index).__name__ == "RangeIndex":  # `Dataset.table` has a plain index
        raise RowError(
            "This mask is from a table whose index was reset, so its rows may be in any order. "
            f"Make the mask before reset_index. {_BY_ID}"
        )
    elif made_from in (None, rows_digest(table)):
        _require_length(table, values)
        own, labels = np.arange(len(table)), index.to_numpy()
    elif made_from == rows_digest(table.whole_files()):
        own, labels = table.rows(), index.to_numpy()
    else:
        raise RowError(f"This mask is from the table of other rows. Use this view's. {_BY_ID}")
    order = labels.argsort()
    places = np.searchsorted(labels[order], own).clip(max=len(labels) - 1)
    is_whole = not len(own) or (len(labels) and (labels[order][places] == own).all())
    if not is_whole or not index.is_unique:
        raise RowError(
            "The index of this mask is not that of this view's table, so its rows cannot be "
            f"matched. Make it from this view's table. {_BY_ID}"
        )
    return np.asarray(values[order][places])


def _require_length(table: Table, mask: Array) -> None:
    if len(mask) != len(table):
        raise RowError(f"The mask has {len(mask):,} values for {len(table):,} samples.")
