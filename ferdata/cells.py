"""Writing CSV that spreadsheets read as it was meant."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, Sequence[Any]]  # each of text alone, or of numbers and None

_FORMULA = re.compile(r"'*(?![-+]?[\d.]+$)[-=+@\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_NOT_PLAIN = re.compile(r"""[",\r\n]|\0'*[-=+@\t]""")  # in texts that each follow a NUL


def write_csv(file: BinaryIO, blocks: Iterable[Columns]) -> None:
    """Column by column, as the csv module takes ten times as long over AffectNet's 40 million numbers."""
    for index, block in enumerate(blocks):
        rows = zip(*map(_spelt, block.values()), strict=True)
        lines = map(",".join, rows if index else chain([_spelt(list(block))], rows))
        file.write("\n".join([*lines, ""]).encode())


def as_cell(text: str) -> str:
    """Text that keeps to its cell, and that a spreadsheet will not run as a formula."""
    text = f"'{text}" if _FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def number_cells(columns: NDArray[Any]) -> list[list[Any]]:
    """Stored numbers as plain ones, with None for what is missing."""
    missing = np.isnan(columns) if columns.dtype.kind == "f" else columns < 0
    cells = shortest(columns) if columns.dtype == np.float32 else columns
    return list((np.where(missing, None, cells) if missing.any() else cells).tolist())  # type: ignore[call-overload]


def shortest(values: NDArray[np.float32]) -> NDArray[np.float64]:
    """Doubles that print as the float32s would: 0.1, and not 0.10000000149011612."""
    exact = short = values.astype(float)
    with np.errstate(all="ignore"):
        unit = 10 ** -np.floor(np.log10(np.abs(exact)))
        for digits in (9, 8, 7, 6):
            scale = np.rint(unit * 10 ** (digits - 1))
            rounded = np.rint(exact * scale) / scale
            short = np.where(rounded.astype(np.float32) == values, rounded, short)
    return short


def _spelt(cells: Sequence[Any]) -> Sequence[str]:
    if cells and not isinstance(cells[0], str):
        return msgspec.json.encode(cells)[1:-1].decode().replace("null", "").split(",")
    return [*map(as_cell, cells)] if _NOT_PLAIN.search("\0".join(["", *cells])) else cells
