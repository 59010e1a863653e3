"""Reading predictions, and joining them to a split by sample id and class name."""

import numpy as np

from ferdata.cells import from_cell
from ferdata.errors import FerdataError
from ferdata.evaluation.metrics import Predicted
from ferdata.own_data import TableLike, UserTable, canonical
from ferdata.splits.contradictions import require_same_labels
from ferdata.store import Array, Rows
from ferdata.table import Table, Target
from ferdata.vocabulary import CODES
from ferdata.wording import counted, some


def read_predictions(given: TableLike) -> UserTable:
    return UserTable.read(given, lambda names: "id" in names and len(names) > 1, "a column `id`")


def without_rows(table: UserTable, data: Table, spare: Array, wanted: Array) -> UserTable:
    """Without its rows that are `spare`: the split's other validation and test rows.

    Both are pairs of a position in the `data`, and a fold.
    """
    if not len(spare):
        return table
    distinct = np.unique([*spare[:, 0], *wanted[:, 0]])
    known = data.take(distinct)
    found = known.find(table.ids(table.require("id")), _datasets(table, known))
    given = np.where(found >= 0, distinct[found], -1)
    if (folds := _fold_numbers(table, needed=False)) is None:
        is_spare = np.isin(given, spare[:, 0]) & ~np.isin(given, wanted[:, 0])
    else:
        is_spare = (given >= 0) & np.isin(given + folds * len(data), spare @ [1, len(data)])
    if is_spare.all():
        raise FerdataError(f"{table.name} has no prediction for the rows that are to be scored.")
    columns = {name: values[~is_spare] for name, values in table.columns.items()}
    lines = None if table.lines is None else table.lines[~is_spare]
    return UserTable(columns, table.path, lines)


def join(table: UserTable, data: Table, positions: Rows, folds: Array) -> Predicted:
    """The prediction for each test of a row: `positions` in the `data`, each in one of `folds`."""
    distinct, wanted = np.unique(positions, return_inverse=True)
    tested = data.take(distinct)
    ids = table.ids(table.require("id"))
    given = tested.find(ids, _datasets(table, tested))
    names, wanted_names = ids, tested.text("id")[wanted].tolist()
    is_repeated = len(distinct) < len(positions)
    given_folds = _fold_numbers(table, is_repeated)
    if given_folds is not None and is_repeated:
        stride = folds.max() + 1
        given = np.where((given >= 0) & (given_folds < stride), given * stride + given_folds, -1)
        wanted = wanted * stride + folds
        names, wanted_names = _in_folds(names, given_folds), _in_folds(wanted_names, folds)
    _require_one_each(table, given, wanted, names, wanted_names)

    order = given.argsort()
    rows = order[np.searchsorted(given[order], wanted)]
    if given_folds is not None and (wrong := np.flatnonzero(given_folds[rows] != folds)).size:
        raise table.error(
            int(rows[wrong[0]]),
            f"{wanted_names[wrong[0]]} is tested in fold {folds[wrong[0]]}, not in fold "
            f"{given_folds[rows[wrong[0]]]} ({len(wrong):,} differ). Folds count from 0. With "
            "other folds, a model may have trained on these rows.",
        )
    require_same_labels(table, data.take(positions[rows.argsort()]), numbers_too=False)
    return _predicted(table, data.labels()).select(rows)


def _datasets(table: UserTable, tested: Table) -> list[str] | None:
    """The dataset of each prediction, where it is needed to tell the ids apart."""
    column = table.find("dataset")
    if column is None:
        return None
    given, own = table.ids(column), set(np.unique(tested.text("dataset")).tolist())
    known = {name.casefold() for name in own}
    if others := sorted(name for name in set(given) if name.casefold() not in known):
        raise FerdataError(
            f"{table.name} has predictions for {some(others)}, and the test rows are of "
            f"{some(sorted(own))}."
        )
    return given if len(own) > 1 else None


def _fold_numbers(table: UserTable, needed: bool) -> Array | None:
    column = table.find("fold")
    if column is None:
        if needed:
            raise FerdataError(
                f"This split tests some ids more than once, so {table.name} needs a `fold` column."
            )
        return None
    cells, codes = table.distinct(column)
    digits = [cell.lower().removeprefix("fold").strip("_ ").removesuffix(".0") for cell in cells]
    for index, text in enumerate(digits):
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise table.error(int((codes == index).argmax()), f"{cells[index]!r} is no fold.")
    return np.asarray(np.array([int(text) for text in digits])[codes])


def _in_folds(ids: list[str], folds: Array) -> list[str]:
    return [f"{id_} in fold {fold}" for id_, fold in zip(ids, folds.tolist(), strict=True)]


def _require_one_each(
    table: UserTable, given: Array, wanted: Array, names: list[str], wanted_names: list[str]
) -> None:
    is_wanted = np.isin(given, wanted)
    is_first = np.zeros(len(given), bool)
    is_first[np.unique(given, return_index=True)[1]] = True
    faults = {
        "missing": [wanted_names[i] for i in np.flatnonzero(~np.isin(wanted, given))],
        "extra": [names[i] for i in np.flatnonzero(~is_wanted)],
        "repeated": list(dict.fromkeys(names[i] for i in np.flatnonzero(is_wanted & ~is_first))),
    }
    said = [
        f"{counted(len(ids), f'{kind} id')} ({some(ids)})" for kind, ids in faults.items() if ids
    ]
    if said:
        raise FerdataError(
            f"{table.name} has {' and '.join(said)}. It needs one row for each test sample, and "
            "no other."
        )


def _predicted(table: UserTable, target: Target) -> Predicted:
    columns = [table.find(name) for name in target.classes]
    absent = [name for name, column in zip(target.classes, columns, strict=True) if not column]
    is_class = target.codes is not None
    named = table.find("prediction") if is_class else None
    unknown = [name for name in table.columns if canonical(name) in CODES and name not in columns]
    if is_class and unknown:
        raise FerdataError(
            f"{table.name} scores unknown classes: {some(unknown)}. "
            f"The classes are {', '.join(target.classes)}."
        )
    if named and not any(columns):
        return Predicted(_class_codes(table, named, target), None)
    if absent:
        other = "a column `prediction` of class names, or " if is_class else ""
        raise FerdataError(
            f"{table.name} needs {other}a column for each of {', '.join(target.classes)}. "
            f"It lacks {some(absent)}."
        )
    values = np.column_stack([_numbers(table, column) for column in columns if column])
    if not is_class:
        _require_in_range(table, target, values)
        return Predicted(None, values)
    is_highest = values == values.max(1, keepdims=True)
    if named:
        codes = _class_codes(table, named, target)
        if (lower := np.flatnonzero(~is_highest[np.arange(len(codes)), codes])).size:
            raise table.error(
                int(lower[0]),
                f"the prediction is not the class with the highest score ({len(lower):,} such "
                "rows). Are the score columns named in the model's order? If so, give only one.",
            )
        return Predicted(codes, values)
    if (tied := np.flatnonzero(is_highest.sum(1) > 1)).size:
        raise table.error(
            int(tied[0]),
            f"several classes are tied for the highest score ({len(tied):,} such rows). "
            "Add a column `prediction` that says which is meant.",
        )
    return Predicted(values.argmax(1), values)


def _numbers(table: UserTable, column: str) -> Array:
    values = table.numbers(column).reshape(len(table), -1)
    if values.shape[1] > 1:
        raise FerdataError(f"{table.name} has arrays in {column}, where one number belongs.")
    if (missing := np.flatnonzero(np.isnan(values))).size:
        raise table.error(int(missing[0]), f"{column} is missing. It must be a number.")
    return values


def _class_codes(table: UserTable, column: str, target: Target) -> Array:
    cells, rows = table.distinct(column)
    code_of = {canonical(name): code for code, name in enumerate(target.classes)}
    exactly = {name: code for code, name in enumerate(target.classes)}
    codes = [exactly.get(from_cell(cell), code_of.get(canonical(cell), -1)) for cell in cells]
    if unknown := sorted(repr(cell) for cell, code in zip(cells, codes, strict=True) if code < 0):
        raise FerdataError(
            f"{table.name} predicts unknown classes: {some(unknown)}. Use the names "
            f"{', '.join(target.classes)}; codes are refused, because every dataset and paper "
            "numbers the classes differently."
        )
    return np.asarray(np.array(codes)[rows])


def _require_in_range(table: UserTable, target: Target, values: Array) -> None:
    """A regression may overshoot. Past half the range's width, it is on another scale."""
    if target.kind == "AU presence":
        if values.min() < 0 or values.max() > 1:
            raise FerdataError(
                f"{table.name} has values outside 0 to 1. Give each unit's probability, not a "
                "logit or an intensity."
            )
        return
    low, high = target.value_range()
    far = np.abs(values - (low + high) / 2) > high - low
    if far.any():
        row, column = np.argwhere(far)[0]
        raise table.error(
            int(row),
            f"{target.classes[column]} is {values[row, column]:g}, far outside its range of "
            f"{low[column]:g} to {high[column]:g}. Scale the predictions to that, or clip them.",
        )
