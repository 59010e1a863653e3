"""Which column of a user's table is the id, the subject, the label, and so on."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ferdata import delimited
from ferdata.errors import FerdataError
from ferdata.own_data.labels import DIMENSIONS
from ferdata.own_data.user_table import UserTable
from ferdata.store import Array, text_array

_NUMBERED = "(_?(id|no|number))?"
_FILES = (
    *("file", "filename", "file_name", "image", "path", "filepath", "file_path", "image_path"),
    *("image_name", "image_file", "img", "photo", "picture"),
)
# Of these, a table's first counts, and the others are ordinary columns.
_PREFERRED_NAMES = {
    "id": ("id", "sample_id", "sample", "image_id", *_FILES),
    "image": _FILES,
    "partition": ("partition", "split", "set", "usage"),
}
# Of these, a table may have only one.
_ONLY_NAMES = {
    "subject": re.compile(
        f"(subject|subj|participant|person|speaker|actor|patient|identity){_NUMBERED}"
    ),
    "sequence": re.compile(f"(sequence|seq|video|clip){_NUMBERED}"),
    "frame": re.compile(f"frame{_NUMBERED}"),
    "target": re.compile("target|label|class|expression|emotion"),
}
ACTION_UNIT = re.compile(r"au_?0*(\d+)(?:_([rc]))?")  # OpenFace's _r is an intensity, _c a presence
_TOTALS = ("total", "totals", "grand_total", "sum", "average", "mean")


def is_usual_name(role: str, name: str) -> bool:
    """`name` is in its plain spelling."""
    if role in _ONLY_NAMES:
        return _ONLY_NAMES[role].fullmatch(name) is not None
    return name in _PREFERRED_NAMES[role]


def column_for(role: str, table: UserTable, named: Mapping[str, str | None]) -> str | None:
    """The column that the user `named` for a role, or else the one with a usual name."""
    if name := named.get(role):
        return table.require(name)
    taken = {table.find(name) for name in named.values() if name}
    if role in _PREFERRED_NAMES:
        return table.find(*_PREFERRED_NAMES[role])
    found = [
        column
        for column in table.columns
        if is_usual_name(role, delimited.plain(column)) and column not in taken
    ]
    if len(found) > 1:
        raise FerdataError(
            f"{table.name} has the columns {' and '.join(found)}. "
            f"Choose one with --{role} ({role}=)."
        )
    return found[0] if found else None


def target_columns(table: UserTable, named: str | Sequence[str]) -> list[str]:
    """Those `named`; or else a column of classes, the action units, or valence and arousal."""
    if named:
        names = [named] if isinstance(named, str) else named
        return list(dict.fromkeys(map(table.require, names)))
    if column := column_for("target", table, {}):
        return [column]
    units = [name for name in table.columns if ACTION_UNIT.fullmatch(delimited.plain(name))]
    return units or [column for name in DIMENSIONS if (column := table.find(name))]


def subjects_of(table: UserTable, column: str) -> Array:
    """As a file stores them."""
    _refuse_totals(table)
    names, codes = table.names(column, merge_numbers=True)
    subjects = text_array(names)[codes]
    if (missing := np.flatnonzero(subjects == b"")).size:
        row = int(missing[0])
        cell = table.text(column)[row]
        raise table.error(
            row,
            f"the subject is missing{f' ({cell!r} stands for that)' if cell else ''}, so the row "
            "could leak into any fold. Fill it in, or remove the row.",
        )
    return np.asarray(subjects)


def _refuse_totals(table: UserTable) -> None:
    """A spreadsheet's last row would pass for a person. A word that other rows have is a label."""
    for values in table.columns.values():
        if values.dtype.kind == "T" and values[-1]:
            if delimited.plain(values[-1]) in _TOTALS and not (values[:-1] == values[-1]).any():
                raise table.error(
                    len(table) - 1, "this is a row of totals, not a sample. Remove it."
                )
            return
