"""The group of each tested row, from a stored column or the user's own table. Nothing is inferred."""

import numpy as np

from ferdata.errors import FerdataError
from ferdata.evaluation.predictions import Sheet, canonical
from ferdata.splits import Table
from ferdata.splits.own_table import unified
from ferdata.store import Array, Rows
from ferdata.wording import some

KEYS = ("id", "subject", "subject_id", "participant", "participant_id")
UNKNOWN = "(unknown)"
_MOST_GROUPS = 200


def groups_of(column: str, table: Table, rows: Rows, own: Sheet | None) -> tuple[Array, str]:
    """Each row's group, and who or what made the attribute."""
    names, origin = (
        _stored(column, table, rows)
        if own is None
        else (_joined(column, table, rows, own), "your table")
    )
    if (count := len(np.unique(names))) > _MOST_GROUPS:
        raise FerdataError(
            f"`{column}` has {count:,} values, and at most {_MOST_GROUPS} groups are scored. Bin it first."
        )
    return np.where(names == "", UNKNOWN, names), origin


def _stored(name: str, table: Table, rows: Rows) -> tuple[Array, str]:
    usable = [
        key for key, c in table.columns.items() if c.values.ndim == 1 or key in ("gender", "race")
    ]
    usable = [key for key in usable if key not in ("id", "image_hash", "valence", "arousal")]
    if name not in usable:
        raise FerdataError(
            f"{table.dataset} has no attribute {name!r}. It has {', '.join(usable)}; give others with --groups."
        )
    column = table[name].select(rows)
    origin = column.attrs.get("origin")
    made_by = {None: "the release", "model": "a model's estimate"}.get(origin, f"people ({origin})")
    return np.where(column.present(), column.categories(), ""), made_by


def _joined(column: str, table: Table, rows: Rows, own: Sheet) -> Array:
    if canonical(column) not in own.columns:
        raise FerdataError(f"{own.name} has no column {column!r}. It has {', '.join(own.columns)}.")
    given = [name for name in KEYS if name in own.columns]
    # Beside a subject column, `id` may only count the rows.
    if (
        given[0] == "id"
        and given[1:]
        and set(own.keys("id")).isdisjoint(np.strings.lower(table["id"].array(rows)).tolist())
    ):
        given = given[1:]
    key, group = "id" if given[0] == "id" else "subject", dict[str, str]()
    for each, name in zip(own.keys(given[0]), unified(own.columns[canonical(column)]), strict=True):
        if group.setdefault(each, name) != name:
            raise FerdataError(
                f"{own.name} puts {each} in two groups: {group[each]!r} and {name!r}."
            )
    keys = table[key].array(rows).tolist()
    if absent := [each for each in dict.fromkeys(keys) if each.casefold() not in group]:
        raise FerdataError(
            f"{own.name} has no row for {some(absent)}. Add them, with an empty cell if it is unknown."
        )
    return np.array([group[each.casefold()] for each in keys])
