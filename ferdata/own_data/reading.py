"""The columns of a CSV, a DataFrame or a dict, as arrays."""

import io
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from ferdata import delimited
from ferdata.errors import ArgumentError, FerdataError
from ferdata.store import Array

_CELLS_AT_ONCE = 1 << 18


def read_csv(
    path: Path, is_header: Callable[[list[str]], bool], wanted: str
) -> tuple[dict[str, Array], Array]:
    """The columns as text, and the line of each row. Repeats of the header are left out."""
    data = delimited.read_bytes(path)
    delimited.as_text(data, str(path))  # so that no later line fails to decode

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")

    header = delimited.find_header(lines(), is_header)
    if not header:
        first = next((line.strip() for line in lines() if line.strip()), "")
        raise FerdataError(f"{path} has no header row with {wanted}. It begins: {first[:100]!r}")
    _require_distinct(header.as_written, str(path))
    rows = (
        (line, cells)
        for line, cells in delimited.rows(lines(), header, str(path))
        if not _repeats(header, cells)
    )
    # In blocks, as a Python string for each cell would take ten times the file's size.
    blocks: dict[str, list[Array]] = {name: [] for name in header.as_written if name}
    numbers = []
    while block := list(islice(rows, _CELLS_AT_ONCE // len(header.names) + 1)):
        numbers.append(np.array([line for line, _ in block]))
        by_column = zip(*(cells for _, cells in block), strict=True)
        for name, column in zip(header.as_written, by_column, strict=True):
            if name:
                blocks[name].append(np.array(column, StringDType()))
    if not numbers:
        raise FerdataError(f"{path} has a header and no rows.")
    columns = {name: np.concatenate(blocks.pop(name)) for name in list(blocks)}
    return columns, np.concatenate(numbers)


def read_mapping(given: Any) -> dict[str, Array]:
    """The columns of a DataFrame or a dict. What is missing is NaN in numbers and empty in text."""
    if not hasattr(given, "keys") or getattr(given, "ndim", 2) != 2:
        raise ArgumentError(
            "A table is a CSV's path, a dict of columns or a DataFrame, "
            f"not a {type(given).__name__}."
        )
    if hasattr(given, "reset_index"):
        named = [name for name in given.index.names if name and name not in given.columns]
        given = given.reset_index(named) if named else given
    names = [str(name).strip() for name, _ in given.items()]
    _require_distinct(names, "The table")
    values = in_one_order([column for _, column in given.items()])
    columns = {name: _as_array(name, column) for name, column in zip(names, values, strict=True)}
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise FerdataError(f"The table needs columns of one length, and they have {lengths}.")
    if not any(lengths.values()):
        raise FerdataError("The table has no rows.")
    return columns


def in_one_order(columns: list[Any]) -> list[Any]:
    """pandas columns with the same index in another order belong together by it, not by place."""
    indexed = [column for column in columns if hasattr(column, "reindex")]
    ordered = []
    for column in columns:
        if hasattr(column, "reindex") and not column.index.equals(index := indexed[0].index):
            same_rows = len(index) == len(column) and index.isin(column.index).all()
            if same_rows and not index.is_unique:
                raise FerdataError(
                    "These pandas columns have different indexes that repeat values, so their "
                    "rows cannot be matched. Take them from one table."
                )
            if same_rows:
                column = column.reindex(index)
        ordered.append(column)
    return ordered


def _as_array(name: str, column: Any) -> Array:
    if isinstance(column, str | set | dict) or not hasattr(column, "__iter__"):
        raise ArgumentError(f"The column {name} needs a value for each row, in order.")
    if hasattr(column, "__array__"):
        values = np.asarray(column)
        if values.dtype.kind in "biuf":
            return values
    cells = list(column)
    types = set(map(type, cells))
    if types == {str}:
        return np.asarray(np.strings.strip(np.array(cells, StringDType())))
    if any(map(_holds_arrays, types)):
        return np.fromiter(cells, object, len(cells))  # their shapes may differ
    if all(issubclass(kind, Real) for kind in types):
        return np.array(cells)
    return np.array([_as_text(cell) for cell in cells], StringDType())


def _holds_arrays(kind: type) -> bool:
    is_image = hasattr(kind, "getpixel")
    return is_image or issubclass(kind, np.ndarray | list | tuple)


def _as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if getattr(cell, "ndim", None) == 0:  # such as a tensor
        cell = cell.item()  # type: ignore[attr-defined]
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    return "" if text in ("None", "nan", "<NA>", "NaT") else text


def _repeats(header: delimited.Header, cells: list[str]) -> bool:
    pairs = zip(cells, header.names, strict=True)
    return all(delimited.plain(cell) == name for cell, name in pairs)


def _require_distinct(names: list[str], table: str) -> None:
    for name, count in Counter(name.casefold() for name in names).items():
        if name and count > 1:
            raise FerdataError(f"{table} has two columns named {name}. Rename one.")
