"""A table that repeats the subjects or targets of some rows must repeat them rightly."""

import numpy as np

from ferdata.errors import FerdataError
from ferdata.own_data import UserTable, canonical
from ferdata.own_data.user_table import is_number
from ferdata.store import Array
from ferdata.table import Table


def require_same_labels(table: UserTable, data: Table, *, numbers_too: bool) -> None:
    """`data` has the table's rows, in its order.

    Args:
        numbers_too: Whether columns named after action units or dimensions hold their targets.
    """
    target = data.labels()
    if column := table.find("subject"):
        _compare_names(table, column, data.text("subject"), unknown_differs=False)
    if target.codes is not None and (column := table.find("target")):
        names = np.array([*target.classes, ""])[target.codes]
        _compare_names(table, column, names, unknown_differs=True)
    if numbers_too and target.kind != "class":
        for name, values in zip(target.classes, target.values.T, strict=True):
            if column := table.find(name):
                given = table.numbers(column)
                differs = ~np.isnan(given) & ~np.isclose(given, values, atol=1e-3)
                if differs.any():
                    raise _contradiction(table, column, differs, values)


def _compare_names(table: UserTable, column: str, stored: Array, unknown_differs: bool) -> None:
    spellings, given = table.names(column)
    names, own = np.unique(stored, return_inverse=True)
    pairs, pair_of = np.unique(given * len(names) + own, return_inverse=True)
    differs = []
    for pair in pairs.tolist():
        cell, name = spellings[pair // len(names)], str(names[pair % len(names)])
        # A code cannot be checked: every dataset and paper numbers things differently.
        can_be_checked = cell and not is_number(cell) and (name or unknown_differs)
        differs.append(bool(can_be_checked) and canonical(cell) != canonical(name))
    if any(differs):
        raise _contradiction(table, column, np.array(differs)[pair_of], stored)


def _contradiction(table: UserTable, column: str, differs: Array, stored: Array) -> FerdataError:
    row = int(differs.argmax())
    return table.error(
        row,
        f"the {column} of {table.text(table.require('id'))[row]} is {table.text(column)[row]} "
        f"here, and {str(stored[row]) or 'unknown'} in the dataset ({differs.sum():,} differ). "
        f"It was made for other labels or another protocol. Name that, or remove `{column}`.",
    )
