"""The roles in a split file: a column for each fold, or one that names the fold of each row."""

import re

import numpy as np

from ferdata import delimited
from ferdata.errors import FerdataError
from ferdata.own_data import UserTable
from ferdata.own_data.user_table import MISSING
from ferdata.splits.roles import ROLES, TEST, UNUSED, CrossValidation, ListedRoles, Roles
from ferdata.store import Array
from ferdata.vocabulary import PARTITIONS
from ferdata.wording import natural

_FOLD_COLUMN = re.compile(r"fold_?\d+")
_WHOLE = re.compile(r"([-+]?\d+)(\.0*)?")  # pandas writes 1.0 for 1 in a column with gaps
_NEVER_TESTED = "-1"  # as in scikit-learn's PredefinedSplit
_ROLE_OF = {"": UNUSED} | {word: ROLES.index(role) for word, role in PARTITIONS.items()}


def read_roles(table: UserTable) -> tuple[Array, Roles]:
    """A mask of the rows that any fold uses, and the roles of these."""
    columns = _role_columns(table)
    words, codes = _words(table, columns[0])
    names_folds = delimited.plain(columns[0]) == "fold" and set(words) & set(_ROLE_OF) <= {""}
    roles: Roles
    if names_folds:
        used = (np.array(words) != "")[codes]
        tested_in, count = _testing_folds(table, words)
        roles = CrossValidation(tested_in[codes][None, used], count)
    else:
        listed = np.array([_roles(table, column) for column in columns])
        used = (listed != UNUSED).any(0)
        roles = ListedRoles(*listed[:, used])
    if not used.any() or not roles.sizes()[:, TEST].any():
        raise FerdataError(f"{table.name} tests no row.")
    return used, roles


def _role_columns(table: UserTable) -> list[str]:
    by_name = {delimited.plain(column): column for column in table.columns}
    if folds := sorted(filter(_FOLD_COLUMN.fullmatch, by_name), key=natural):
        return [by_name[name] for name in folds]
    names: list[str] = [name for name in ("fold", "split", "set", "role") if name in by_name]
    if not names and "partition" in by_name:  # last, as a table from ds.table has the release's
        names = ["partition"]
    if len(names) != 1:
        raise FerdataError(
            f"{table.name} must give the roles in one way: columns fold_0, fold_1, ..., "
            "or `fold`, or `split`."
        )
    return [by_name[names[0]]]


def _words(table: UserTable, column: str) -> tuple[list[str], Array]:
    cells, codes = table.distinct(column)
    return ["" if cell.lower() in MISSING else cell.lower() for cell in cells], codes


def _roles(table: UserTable, column: str) -> Array:
    words, codes = _words(table, column)
    for index, word in enumerate(words):
        if word not in _ROLE_OF:
            row = int((codes == index).argmax())
            raise table.error(row, f"{word[:40]!r} is no role. Use train, val, test or nothing.")
    return np.asarray(np.array([_ROLE_OF[word] for word in words], np.int8)[codes])


def _testing_folds(table: UserTable, words: list[str]) -> tuple[Array, int]:
    """The fold from 0 that each word names, or -1, and the number of folds."""
    numbers = {}
    for word in words:
        if whole := _WHOLE.fullmatch(delimited.decimal(word)):
            numbers[word] = str(int(whole[1]))
    others = [word for word in words if word and word not in numbers]
    if others and (numbers or "true" in others or "false" in others):
        raise FerdataError(
            f"{table.name}: {others[0][:40]!r} is no fold. "
            "Give the number of the fold that tests each row."
        )
    names = [numbers.get(word, word) for word in words]
    folds = sorted(set(names) - {"", _NEVER_TESTED}, key=natural)
    number_of = {name: number for number, name in enumerate(folds)}
    return np.array([number_of.get(name, -1) for name in names]), len(folds)
