"""Anyone's labels as a target."""

from collections.abc import Sequence

import numpy as np

from ferdata import delimited, limits
from ferdata.errors import FerdataError
from ferdata.own_data.user_table import UserTable, is_number
from ferdata.store import Array
from ferdata.table import Kind, Target, numbered

DIMENSIONS = ("valence", "arousal")
_MOST_NUMERIC_CLASSES = 30
_UNKNOWN_UNIT = (-1, 9)


def target_of_columns(table: UserTable, columns: Sequence[str], names: Sequence[str]) -> Target:
    """Some of a table's columns, under the `names` that the target gives them."""
    if len(columns) == 1 and names[0] not in DIMENSIONS and holds_names(table, columns[0]):
        spellings, codes = table.names(columns[0])
        return _classes(np.array(spellings), np.array(spellings) != "").select(codes)
    return own_target(np.column_stack([table.numbers(column) for column in columns]), names)


def holds_names(table: UserTable, column: str) -> bool:
    """Measurements with a word or two among them hold a slip, not the names of classes."""
    if table.columns[column].dtype.kind != "T":
        return False
    distinct = set(table.names(column)[0]) - {""}
    numbers = [float(delimited.decimal(text)) for text in distinct if is_number(text)]
    words = len(distinct) - len(numbers)
    are_measurements = len(numbers) > _MOST_NUMERIC_CLASSES or not _are_whole(np.array(numbers))
    return words > 0 and not (are_measurements and len(numbers) > words)


def own_target(values: Array, names: Sequence[str]) -> Target:
    """From rows x columns, in which empty text and NaN are missing.

    One column of text, or of a few whole numbers, is classes. Several columns of 0 to 5 are action
    units. Other numbers, and valence and arousal, are continuous.
    """
    if values.dtype.kind not in "biuf":
        if values.shape[1] > 1:
            raise FerdataError(
                f"Several targets ({', '.join(names)}) must all be numbers. Choose one of classes."
            )
        text = values[:, 0].astype(str)
        return _classes(text, text != "")
    numbers = values.astype(np.float64)
    known = np.isfinite(numbers)
    distinct = np.unique(numbers[known])
    if _are_whole(distinct) and set(names).isdisjoint(DIMENSIONS):
        if numbers.shape[1] == 1 and len(distinct) <= _MOST_NUMERIC_CLASSES:
            return _classes(np.where(known, numbers, 0)[:, 0].astype(np.int64), known[:, 0])
        if numbers.shape[1] > 1 and (units := action_units(numbers, names)):
            return units
    return Target("continuous", tuple(names), np.where(known, numbers, np.nan))


def action_units(numbers: Array, names: Sequence[str]) -> Target | None:
    """None unless the numbers are FACS codes."""
    unknown = np.isnan(numbers) | np.isin(numbers, _UNKNOWN_UNIT)
    if not np.isin(numbers[~unknown], range(6)).all():
        return None
    levels = np.where(unknown, -1, numbers).astype(np.int8)
    kind: Kind = "AU intensity" if (levels > 1).any() else "AU presence"
    return Target(kind, tuple(names), levels)


def _are_whole(numbers: Array) -> bool:
    return bool((numbers == numbers.round()).all())


def _classes(values: Array, known: Array) -> Target:
    classes, index = numbered(values[known])
    if len(classes) > limits.CLASSES:
        raise FerdataError(
            f"The target has {len(classes):,} classes, past the limit of {limits.CLASSES:,}. "
            "Is it an id?"
        )
    codes = np.full(len(values), -1)
    codes[known] = index
    return Target("class", tuple(classes), codes)
