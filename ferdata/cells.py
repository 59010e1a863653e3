"""Writing CSV that spreadsheets read as it was meant."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, Sequence[Any]]  # each of text alone, or of numbers and None

_FORMULA = re.compile(r"'*(?![-+]?[\d.]+$)[-=+@\t\r]")
_MAY_HOLD_A_FORMULA = re.compile(r"\0'*[-=+@\t\r]")  # in texts that each follow a NUL


def write_csv(file: BinaryIO, blocks: Iterable[Columns]) -> None:
    """Write blocks of rows with the same columns, under one header."""
    for index, block in enumerate(blocks):
        if index == 0:
            file.write(csv_text([[as_cell(name) for name in block]]).encode())
        rows = list(zip(*map(_as_cells, block.values()), strict=True))
        file.write(csv_text(rows).encode())


def csv_text(rows: Sequence[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    if "\r" in text.getvalue():  # before Python 3.13, the writer leaves that one unquoted
        text = io.StringIO()
        csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def number_cells(columns: NDArray[Any]) -> list[list[Any]]:
    """Stored numbers as plain ones, with None for what is missing."""
    missing = np.isnan(columns) if columns.dtype.kind == "f" else columns < 0
    cells = shortest(columns).astype(object)
    cells[missing] = None
    return list(cells.tolist())


def shortest(values: NDArray[Any]) -> NDArray[Any]:
    """For float32s, doubles that print as they would: 0.1, and not 0.10000000149011612."""
    if values.dtype != np.float32:
        return values
    exact = short = values.astype(float)
    with np.errstate(all="ignore"):
        unit = 10 ** -np.floor(np.log10(np.abs(exact)))
        for digits in (9, 8, 7, 6):
            scale = np.rint(unit * 10 ** (digits - 1))
            rounded = np.rint(exact * scale) / scale
            short = np.where(rounded.astype(np.float32) == values, rounded, short)
    return short


def _as_cells(column: Sequence[Any]) -> Sequence[Any]:
    is_text = len(column) > 0 and isinstance(column[0], str)
    if is_text and _MAY_HOLD_A_FORMULA.search("\0" + "\0".join(column)):
        return [as_cell(text) for text in column]
    return column
