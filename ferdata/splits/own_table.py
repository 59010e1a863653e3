"""Anyone's table with a subject column, as rows to make folds of."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ferdata import delimited
from ferdata.cells import from_cell
from ferdata.own_data import TableLike, UserTable, roles
from ferdata.own_data.labels import target_of_columns
from ferdata.store import Column, Metadata, Store, text_array
from ferdata.table import Target

_SPLIT_FILE_COLUMN = re.compile(r"id|subject|dataset|protocol|comparable|fold(_\d+)?")


def read_own_table(
    given: TableLike, subject: str | None, target: str | Sequence[str]
) -> tuple[Store, Target]:
    """Without names, the subject and target columns are recognised by their usual ones."""

    def is_header(names: list[str]) -> bool:
        if subject:
            return delimited.plain(subject) in names
        return any(roles.is_usual_name("subject", name) for name in names)

    wanted = f"a column `{subject}`" if subject else "a subject column (name yours with --subject)"
    table = UserTable.read(given, is_header, wanted)
    subject_column = roles.column_for("subject", table, {"subject": subject})
    subjects = roles.subjects_of(table, table.require(subject_column or "subject"))
    if id_column := roles.column_for("id", table, {}):
        ids = text_array(map(from_cell, table.text(id_column)))
    else:
        ids = np.arange(len(table)).astype(f"S{len(str(len(table)))}")
    columns = {"id": Column("samples/id", ids), "subject": Column("samples/subject", subjects)}
    path = table.path or Path("<table>")
    store = Store(path, Metadata.of_own_data(path.name, []), columns)
    if sources := roles.target_columns(table, target):
        return store, target_of_columns(table, sources, [_target_name(name) for name in sources])
    return store, Target.none(len(table))


def _target_name(column: str) -> str:
    name = delimited.plain(column)
    if (unit := roles.ACTION_UNIT.fullmatch(name)) and not unit[2]:
        return f"AU{unit[1]}"
    return f"target_{name}" if _SPLIT_FILE_COLUMN.fullmatch(name) else name
