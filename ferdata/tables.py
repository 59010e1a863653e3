"""Delimited text as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ferdata import limits
from ferdata.errors import FerdataError

if TYPE_CHECKING:
    from _csv import Reader

DELIMITERS = ",;\t|"
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "<na>", "-", "?")
_TITLE_LINES = 50


@dataclass(frozen=True)
class Header:
    line: int  # from 1; 0 where the file has none
    delimiter: str
    names: list[str]


def as_text(data: bytes, path: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FerdataError(
            f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8)."
        ) from None


def plain(name: str) -> str:
    """A column's or a class's name without what typing and saving change: ` #Image name` is `image_name`."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def decimal(text: str) -> str:
    """A number as `float` reads it, from one with a decimal comma or a typeset minus."""
    return (
        text
        if text.isascii()
        else unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    ).replace(",", ".")


def short_names(cells: list[str]) -> list[str]:
    """Ids, subjects or classes. In an array each takes the room of the longest."""
    if len(longest := max(cells, key=len, default="")) > limits.NAME_LENGTH:
        raise FerdataError(
            f"{longest[:40]!r}... is past the limit of {limits.NAME_LENGTH:,} characters for a name."
        )
    return cells


def lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def bounded_lines(stream: io.TextIOWrapper, path: str) -> Iterator[str]:
    """The lines of a file too large to hold."""
    while line := stream.readline(limits.LINE_BYTES):
        if len(line) == limits.LINE_BYTES:
            raise FerdataError(f"{path} has a line past the limit of {limits.LINE_BYTES:,} bytes.")
        yield line


def find_header(text: Iterable[str], fits: Callable[[list[str]], bool]) -> Header | None:
    """The first line whose cells fit, under whichever delimiter gives most cells. Titles may stand above it."""
    for number, line in enumerate(islice(text, _TITLE_LINES), 1):
        if len(line) > csv.field_size_limit() or "\0" in line:
            return None
        readings = [
            Header(number, mark, [*map(plain, next(_reader([line], mark), []))])
            for mark in DELIMITERS
        ]
        if fitting := [header for header in readings if fits(header.names)]:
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


def read(
    path: Path, fits: Callable[[list[str]], bool], wanted: str
) -> tuple[Header, list[tuple[int, list[str]]]]:
    """A user's table: its header, and its rows without any repeat of the header."""
    text = read_text(path)
    if not (header := find_header(lines(text), fits)):
        first = next((line.strip() for line in lines(text) if line.strip()), "")
        raise FerdataError(f"{path} has no header row with {wanted}. It begins: {first[:100]!r}")
    if repeated := [name for name, count in Counter(header.names).items() if name and count > 1]:
        raise FerdataError(f"{path} has two columns named {repeated[0]}. Rename one.")
    body = [
        (line, cells)
        for line, cells in rows(lines(text), header, str(path))
        if any(plain(cell) != name for cell, name in zip(cells, header.names, strict=True))
    ]
    if not body:
        raise FerdataError(f"{path} has a header and no rows.")
    return header, body


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.TABLE_BYTES + 1)
    except OSError as error:
        raise FerdataError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > limits.TABLE_BYTES:
        raise FerdataError(f"{path} is past the limit of {limits.TABLE_BYTES:,} bytes for a table.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FerdataError(f"{path} is a workbook or an archive. Save the table as CSV.")
    return as_text(data, str(path))


def _reader(text: Iterable[str], delimiter: str) -> "Reader":
    return csv.reader(text, delimiter=delimiter, skipinitialspace=True)
