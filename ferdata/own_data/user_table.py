"""A user's table, and its cells as ids, names or numbers."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.dtypes import StringDType

from ferdata import delimited, limits
from ferdata.cells import from_cell
from ferdata.errors import FerdataError
from ferdata.own_data.reading import read_csv, read_mapping
from ferdata.paths import PathLike, as_path
from ferdata.store import Array
from ferdata.vocabulary import CODES, EXPRESSIONS

if TYPE_CHECKING:
    import pandas as pd

type TableLike = PathLike | Mapping[str, Iterable[Any]] | pd.DataFrame

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "<na>", "-", "?")
_TRUTHS = {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_WHOLE = re.compile(r"0*(\d+?)(?:[.,]00?)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_INITIALS = re.compile(r"[A-Z]{2,3}")
_ROWS_AT_ONCE = 1 << 16


def canonical(name: str) -> str:
    """One spelling for a class or column: `Happy` is `happiness`, and `AU 01` is `au1`."""
    name = re.sub(r"^au_?0*(?=\d)", "au", delimited.plain(name))
    return EXPRESSIONS[CODES[name]] if name in CODES else name


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(delimited.decimal(text)) is not None


@dataclass(frozen=True)
class UserTable:
    columns: dict[str, Array]  # by their names as written
    path: Path | None = None
    lines: Array | None = None

    @classmethod
    def read(
        cls, given: TableLike, is_header: Callable[[list[str]], bool], wanted: str
    ) -> UserTable:
        """Read a CSV, DataFrame or dict.

        Args:
            is_header: Whether some names, in their plain spelling, are the table's header.
            wanted: What that asks for, in words.
        """
        if isinstance(given, str | os.PathLike):
            columns, lines = read_csv(as_path(given), is_header, wanted)
            return cls(columns, as_path(given), lines)
        columns = read_mapping(given)
        if not is_header([delimited.plain(name) for name in columns]):
            raise FerdataError(f"The table needs {wanted}. It has {', '.join(columns)}.")
        return cls(columns)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def name(self) -> str:
        return str(self.path or "The table")

    def error(self, row: int, message: str) -> FerdataError:
        place = f"row {row}" if self.lines is None else f"line {self.lines[row]}"
        return FerdataError(f"{self.name}, {place}: {message}")

    def find(self, *names: str) -> str | None:
        """The column that has the first of these names, in any spelling."""
        for name in names:
            if name in self.columns:
                return name
            found = self._by_spelling.get(canonical(name), [])
            if len(found) > 1:
                raise FerdataError(
                    f"{self.name} has the columns {' and '.join(found)}, which mean the same. "
                    "Rename one."
                )
            if found:
                return found[0]
        return None

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise FerdataError(
                f"{self.name} has no column {name!r}. It has {', '.join(self.columns)}."
            )
        return found

    def text(self, column: str) -> Array:
        """The cells as they were written."""
        values = self.columns[column]
        if values.dtype == object or values.ndim > 1:
            raise FerdataError(f"{self.name} has arrays in {column}, where one value belongs.")
        if values.dtype.kind == "f":  # as pandas holds whole numbers with gaps
            text = [f"{value:.15g}" if value == value else "" for value in values.tolist()]
            return np.array(text, StringDType())
        text_ = values.astype(StringDType(), copy=False)
        lengths = np.strings.str_len(text_)
        if lengths.max() > limits.NAME_LENGTH:
            row = int(lengths.argmax())
            raise self.error(
                row,
                f"{text_[row][:40]!r}... is past the limit of {limits.NAME_LENGTH:,} characters.",
            )
        return text_

    def ids(self, column: str) -> list[str]:
        return [from_cell(cell) for cell in self.text(column).tolist()]

    def distinct(self, column: str) -> tuple[list[str], Array]:
        """The different cells, and which of them each row has."""
        text = self.text(column)
        index: dict[str, int] = {}
        codes = np.empty(len(text), np.intp)
        for start in range(0, len(text), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            codes[block] = [index.setdefault(cell, len(index)) for cell in text[block].tolist()]
        return list(index), codes

    def names(
        self, column: str, *, merge_numbers: bool = False, na_is_a_name: bool = False
    ) -> tuple[list[str], Array]:
        """Like `distinct`, with one spelling for `s01` and `S01`, and "" for what is missing.

        Were two spellings told apart, one person would be two, and could stand on both sides of
        a fold. `merge_numbers` also joins `7`, `007` and `7.0`.

        In a CSV, `NA` is what R writes for a missing value, but among initials such as `KA` it is
        somebody's. A DataFrame or dict has None for that.
        """
        cells, codes = self.distinct(column)
        among_initials = any(_INITIALS.fullmatch(cell) for cell in cells if cell != "NA")
        missing = set(MISSING)
        if na_is_a_name or among_initials or self.path is None:
            missing.remove("na")
        keys = [_spelling_key(cell, merge_numbers) for cell in cells]
        spelling = dict.fromkeys(missing, "")
        for cell, key in sorted(zip(cells, keys, strict=True)):
            spelling.setdefault(key, from_cell(cell))
        return [spelling[key] for key in keys], codes

    def numbers(self, column: str) -> Array:
        """NaN where a cell is missing. Decimal commas are read, unless they may mark thousands."""
        values = self.columns[column]
        try:
            if values.dtype == object:
                return np.array(values.tolist(), float)
            numbers = values.astype(float)
        except ValueError:
            numbers = self._parsed_numbers(column)
        if (infinite := np.isinf(numbers).nonzero()[0]).size:
            raise self.error(int(infinite[0]), f"{column} is infinite. It must be a number.")
        return numbers

    def _parsed_numbers(self, column: str) -> Array:
        if self.columns[column].dtype == object:
            raise FerdataError(f"{self.name} needs numbers of one shape in each row of {column}.")
        cells, codes = self.distinct(column)
        numbers = np.full(len(cells), np.nan)
        for index, cell in enumerate(cells):
            if is_number(cell):
                numbers[index] = float(delimited.decimal(cell))
            elif cell.lower() in _TRUTHS:
                numbers[index] = _TRUTHS[cell.lower()]
            elif cell.lower() not in MISSING:
                row = int((codes == index).argmax())
                raise self.error(row, f"{cell!r} stands where a number belongs, in {column}.")
        with_comma = [cell for cell in cells if "," in cell]
        if with_comma and all(map(_THOUSANDS.fullmatch, with_comma)):
            raise self.error(
                int((codes == cells.index(with_comma[0])).argmax()),
                f"the comma in {with_comma[0]!r} may mark decimals or thousands. "
                "Save the numbers with a decimal point and no thousands separator.",
            )
        return np.asarray(numbers[codes])

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        columns = defaultdict(list)
        for name in self.columns:
            if spelling := canonical(name):
                columns[spelling].append(name)
        return columns


def _spelling_key(cell: str, merge_numbers: bool) -> str:
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).removesuffix(".")
    if merge_numbers and (whole := _WHOLE.fullmatch(key)):
        return whole[1]
    return key
