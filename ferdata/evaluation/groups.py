"""The group of each tested row, from a stored column or a user's table. Nothing is inferred."""

import numpy as np

from ferdata import delimited
from ferdata.errors import FerdataError
from ferdata.loading.pose import angles_of
from ferdata.own_data import TableLike, UserTable, roles
from ferdata.store import Array, Column
from ferdata.table import Table
from ferdata.wording import some

UNKNOWN = "(unknown)"
_MOST_GROUPS = 200


def read_groups(given: TableLike) -> UserTable:
    def is_header(names: list[str]) -> bool:
        has_key = any(name == "id" or roles.is_usual_name("subject", name) for name in names)
        return has_key and len(names) > 1

    return UserTable.read(given, is_header, "a column `id` or `subject`")


def groups_of(column: str, tested: Table, own: UserTable | None) -> tuple[Array, str]:
    """Each row's group, and who or what made the attribute."""
    if own is None:
        names, origin = _stored(column, tested)
    else:
        names, origin = _joined(column, tested, own), "your table"
    if (count := len(np.unique(names))) > _MOST_GROUPS:
        raise FerdataError(
            f"`{column}` has {count:,} values, and at most {_MOST_GROUPS} groups are scored. "
            "Bin it first."
        )
    return np.where(names == "", UNKNOWN, names), origin


def _stored(name: str, table: Table) -> tuple[Array, str]:
    usable = [each for each in table.stored_names if _makes_groups(table.facts(each))]
    if name not in usable:
        raise FerdataError(
            f"{table.name} has no attribute {name!r}. It has {', '.join(usable)}; "
            "give others with --groups."
        )
    column = table.column(name)
    origin = column.attrs.get("origin")
    made_by = {None: "the file", "unstated": "an unstated source", "model": "a model's estimate"}
    return column.groups(), made_by.get(origin, f"people ({origin})")


def _makes_groups(column: Column) -> bool:
    if column.values.ndim > 1:  # probabilities, of which the highest names the group
        return column.group == "attributes" and bool(column.classes) and not angles_of(column)
    is_dimension = column.attrs.get("label_type") == "dimensional"
    return column.name not in ("id", "image_hash") and not is_dimension


def _joined(column: str, tested: Table, own: UserTable) -> Array:
    names, codes = own.names(own.require(column), na_is_a_name=True)
    key, key_column = "id", own.find("id")
    subject = next(
        (c for c in own.columns if roles.is_usual_name("subject", delimited.plain(c))), None
    )
    # Beside a subject column, `id` may only count the rows.
    if subject and (key_column is None or (tested.find(own.ids(key_column)) < 0).all()):
        key, key_column = "subject", subject
    group: dict[str, str] = {}
    for each, code in zip(own.ids(key_column or "id"), codes.tolist(), strict=True):
        if (earlier := group.setdefault(each.casefold(), names[code])) != names[code]:
            raise FerdataError(
                f"{own.name} puts {each} in two groups: {earlier!r} and {names[code]!r}."
            )
    keys = tested.column(key).array().tolist()
    if absent := [each for each in dict.fromkeys(keys) if each.casefold() not in group]:
        raise FerdataError(
            f"{own.name} has no row for {some(absent)}. Add them, with an empty cell if it is "
            "unknown."
        )
    return np.array([group[each.casefold()] for each in keys])
