"""Anyone's CSV with a subject column."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ferdata import tables
from ferdata.errors import FerdataError
from ferdata.splits.own_labels import DIMENSIONS, MOST_NUMERIC_CLASSES, own_target
from ferdata.splits.table import Table
from ferdata.splits.targets import Target, no_target
from ferdata.store import Column, text_array

_SUBJECT = re.compile(
    r"(subject|subj|participant|person|speaker|actor|patient|identity)(_?(id|no|number))?"
)
_IDS = ("id", "sample_id", "sample", "image_id", "file", "filename", "file_name", "image", "path")
_CLASS_COLUMNS = ("target", "label", "class", "expression", "emotion")
_UNIT = re.compile(r"au_?0*(\d+)(_[rc])?")
_TOTALS = ("total", "totals", "grand_total", "sum", "average", "mean")
_WHOLE = re.compile(r"0*(\d+?)(?:[.,]00?)?")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_RESERVED = re.compile(r"id|subject|protocol|comparable|fold_\d+")  # a split file's own columns


def read_own_table(path: Path, subject: str | None, targets: Sequence[str]) -> tuple[Table, Target]:
    """Without names, the subject and target columns are recognised by their usual ones."""

    def subject_columns(names: list[str]) -> list[str]:
        return [
            name
            for name in names
            if (name == tables.plain(subject) if subject else _SUBJECT.fullmatch(name))
        ]

    wanted = f"a column `{subject}`" if subject else "a subject column (name yours with --subject)"
    header, body = tables.read(path, lambda names: bool(subject_columns(names)), wanted)
    cells = {name: [row[index] for _, row in body] for index, name in enumerate(header.names)}
    lines = [line for line, _ in body]
    if _ends_in_totals([row for _, row in body]):
        raise FerdataError(
            f"{path}, line {lines[-1]}: this is a row of totals, not a sample. Remove it."
        )
    subjects = unified(cells[_only(subject_columns(header.names), path, "--subject")])
    if "" in subjects:
        raise FerdataError(
            f"{path}, line {lines[subjects.index('')]}: the subject is missing, so the row could leak into "
            "any fold. Fill it in, or remove the row."
        )
    ids = next((cells[name] for name in _IDS if name in cells), [*map(str, range(len(body)))])
    columns = {
        "id": Column("samples/id", text_array(tables.short_names(ids))),
        "subject": Column("samples/subject", text_array(subjects)),
    }
    names = list(dict.fromkeys(map(tables.plain, targets))) or _usual_targets(header.names, path)
    if absent := [name for name in names if name not in cells]:
        raise FerdataError(f"{path} has no column {absent[0]}. It has {', '.join(header.names)}.")
    target = (
        _target({name: cells[name] for name in names}, lines, path)
        if names
        else no_target(len(body))
    )
    return Table(columns, path.name), target


def _ends_in_totals(rows: list[list[str]]) -> bool:
    """A word such as `average` that other rows have too is a label."""
    column, word = next((column, cell) for column, cell in enumerate(rows[-1]) if cell)
    return tables.plain(word) in _TOTALS and all(row[column] != word for row in rows[:-1])


def _target(cells: dict[str, list[str]], lines: list[int], path: Path) -> Target:
    columns = [unified(column, keep_zeros=True) for column in cells.values()]
    names = [_shown(name) for name in cells]
    if len(columns) == 1 and names[0] not in DIMENSIONS and _holds_names(columns[0]):
        return own_target(np.array(columns).T, names)
    return own_target(np.array([_numbers(column, lines, path) for column in columns]).T, names)


def _shown(name: str) -> str:
    if (unit := _UNIT.fullmatch(name)) and not unit[2]:
        return f"AU{unit[1]}"
    return f"target_{name}" if _RESERVED.fullmatch(name) else name


def _usual_targets(names: list[str], path: Path) -> list[str]:
    if classes := [name for name in _CLASS_COLUMNS if name in names]:
        return [_only(classes, path, "--target")]
    return [n for n in names if _UNIT.fullmatch(n)] or [n for n in DIMENSIONS if n in names]


def _only(names: list[str], path: Path, option: str) -> str:
    if len(names) > 1:
        raise FerdataError(
            f"{path} has the columns {' and '.join(names)}. Choose one with {option}."
        )
    return names[0]


def unified(cells: list[str], keep_zeros: bool = False) -> list[str]:
    """One spelling for values that differ only as typing and spreadsheets make them: `s01` and `S01`, `7` and `007`.

    Were they told apart, one person would be two, and could stand on both sides of a fold.
    """
    keys = {}
    for cell in tables.short_names(list(set(cells))):
        key = " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).removesuffix(".")
        keys[cell] = number[1] if not keep_zeros and (number := _WHOLE.fullmatch(key)) else key
    spelling = {key: cell for cell, key in sorted(keys.items(), reverse=True)} | dict.fromkeys(
        tables.MISSING, ""
    )
    return [spelling[keys[cell]] for cell in cells]


def _holds_names(column: list[str]) -> bool:
    """Measurements with a word or two among them hold a slip, not the names of classes."""
    distinct = set(column) - {""}
    words = {text for text in distinct if not _NUMBER.fullmatch(tables.decimal(text))}
    numbers = distinct - words
    measured = len(numbers) > MOST_NUMERIC_CLASSES or not all(
        float(tables.decimal(text)).is_integer() for text in numbers
    )
    return bool(words) and not (measured and len(numbers) > len(words))


def _numbers(column: list[str], lines: list[int], path: Path) -> list[float]:
    """Decimal commas are read, unless every comma could as well mark thousands."""
    for text, line in zip(column, lines, strict=True):
        if text and not _NUMBER.fullmatch(tables.decimal(text)):
            raise FerdataError(f"{path}, line {line}: {text!r} stands where a number belongs.")
    with_comma = [text for text in column if "," in text]
    if with_comma and all(map(_THOUSANDS.fullmatch, with_comma)):
        raise FerdataError(
            f"{path}, line {lines[column.index(with_comma[0])]}: the comma in {with_comma[0]!r} may mark decimals "
            "or thousands. Save the numbers with a decimal point and no thousands separator."
        )
    return [float(tables.decimal(text) or "nan") for text in column]
