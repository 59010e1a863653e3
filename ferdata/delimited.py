"""Delimited text as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ferdata import limits
from ferdata.errors import FerdataError

if TYPE_CHECKING:
    from _csv import Reader

DELIMITERS = ",;\t|"
_TITLE_LINES = 50


@dataclass(frozen=True)
class Header:
    line: int  # from 1; 0 where the file has none
    delimiter: str
    names: list[str]  # in their plain spelling
    as_written: list[str] = field(default_factory=list)


def as_text(data: bytes, path: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FerdataError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8)."
        ) from None


def plain(name: str) -> str:
    """A name without what typing and saving change: ` #Image name` is `image_name`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def decimal(text: str) -> str:
    """A number as `float` reads it, from one with a decimal comma or a typeset minus."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return text.replace(",", ".")


def lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def bounded_lines(stream: io.TextIOWrapper, path: str) -> Iterator[str]:
    """The lines of a file too large to hold."""
    while line := stream.readline(limits.LINE_BYTES):
        if len(line) == limits.LINE_BYTES:
            raise FerdataError(f"{path} has a line past the limit of {limits.LINE_BYTES:,} bytes.")
        yield line


def find_header(text: Iterable[str], fits: Callable[[list[str]], bool]) -> Header | None:
    """The first line whose names fit, under whichever delimiter gives most cells.

    Titles may stand above it.
    """
    for number, line in enumerate(islice(text, _TITLE_LINES), 1):
        if len(line) > csv.field_size_limit() or "\0" in line:
            return None
        fitting = []
        for delimiter in DELIMITERS:
            cells = [cell.strip() for cell in next(_reader([line], delimiter), [])]
            names = [plain(cell) for cell in cells]
            if fits(names):
                fitting.append(Header(number, delimiter, names, cells))
        if fitting:
            return max(fitting, key=lambda header: len(header.names))
    return None


def rows(text: Iterable[str], header: Header, path: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and trimmed cells of each row below the header that is not empty."""
    # The empty last line comes out as an empty row, unless an open quote swallows it.
    reader = _reader(chain(islice(text, header.line, None), [""]), header.delimiter)
    width, line, start = len(header.names), header.line, 0
    row: list[str] = []
    try:
        for row in reader:
            start, line = line + 1, header.line + reader.line_num
            cells = [cell.strip() for cell in row]
            if any(cells[width:]):
                raise FerdataError(
                    f"{path}, line {start}: {len(cells)} cells for {width} columns. "
                    f"Put quotes round any value that holds {header.delimiter!r}."
                )
            if any(cells):
                yield start, cells[:width] + [""] * (width - len(cells))
    except csv.Error as error:
        raise FerdataError(f"{path}, line {line + 1}: {error}. Check its quotes.") from None
    if row:
        raise FerdataError(f"{path}, line {start}: a quote is opened and never closed.")


def read_bytes(path: Path) -> bytes:
    """A table, split file or manifest."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.TABLE_BYTES + 1)
    except OSError as error:
        raise FerdataError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > limits.TABLE_BYTES:
        raise FerdataError(f"{path} is past the limit of {limits.TABLE_BYTES:,} bytes for a table.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FerdataError(f"{path} is a workbook or an archive. Save the table as CSV.")
    return data


def read_text(path: Path) -> str:
    return as_text(read_bytes(path), str(path))


def _reader(text: Iterable[str], delimiter: str) -> Reader:
    return csv.reader(text, delimiter=delimiter, skipinitialspace=True)
