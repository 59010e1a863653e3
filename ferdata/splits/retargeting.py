"""Other targets for a fold's training rows: someone's own, or the released ones with noise."""

from dataclasses import replace

import numpy as np

from ferdata.errors import FerdataError, require_between, require_whole
from ferdata.own_data import TableLike, UserTable, canonical, roles
from ferdata.randomness import RandomGenerator
from ferdata.store import Array, Rows
from ferdata.table import Table, Target
from ferdata.wording import some


def with_noise(data: Table, training: Rows, share: float, seed: int) -> Target:
    """Each label becomes another class with that probability, whatever the rows' order."""
    require_between("The share of noisy labels", share, 0, 1)
    require_whole("A seed", seed, 0)
    target = data.labels()
    if target.kind != "class" or len(target.classes) < 2:
        raise FerdataError("Label noise needs a target of two or more classes.")
    rows = training[data.column("id").values[training].argsort(kind="stable")]
    chance, choice = RandomGenerator(seed).fractions(len(rows), 2).T
    steps = (chance < share) * (1 + (choice * (len(target.classes) - 1)).astype(int))
    codes = target.values.copy()
    codes[rows] = (codes[rows] + steps) % len(target.classes)
    return replace(target, values=codes)


def with_given(data: Table, training: Rows, given: TableLike) -> Target:
    table = UserTable.read(given, lambda names: "id" in names and len(names) > 1, "a column `id`")
    ids, datasets = table.ids(table.require("id")), table.find("dataset")
    found = data.take(training).find(ids, table.ids(datasets) if datasets else None)
    if others := [ids[row] for row in np.flatnonzero(found < 0)]:
        raise FerdataError(f"{table.name} has ids that are no training rows here: {some(others)}.")
    if len(np.unique(found)) < len(found):
        raise FerdataError(f"{table.name} lists some samples more than once.")
    rows, target = training[found], data.labels()
    columns = [table.find(name) for name in target.classes]
    if all(columns):
        values = np.column_stack([table.numbers(str(column)) for column in columns])
        return _with_numbers(target, rows, values, table.name)
    column = table.find("target") or roles.column_for("target", table, {})
    if target.codes is None or column is None:
        raise FerdataError(
            f"{table.name} needs a column for each of {some(target.classes, 12)} or, for classes, "
            "a column `target` of their names."
        )
    cells, of_row = table.distinct(column)
    code_of = {canonical(name): code for code, name in enumerate(target.classes)}
    if unknown := [repr(cell) for cell in cells if canonical(cell) not in code_of]:
        raise FerdataError(
            f"{table.name} has unknown classes: {some(unknown)}. Use {', '.join(target.classes)}."
        )
    codes = np.array([code_of[canonical(cell)] for cell in cells])[of_row]
    if target.kind != "class":
        return _with_numbers(target, rows, np.eye(len(target.classes))[codes], table.name)
    values = target.values.copy()
    values[rows] = codes
    return replace(target, values=values)


def _with_numbers(target: Target, rows: Rows, given: Array, source: str) -> Target:
    if target.codes is None:
        most = {"AU presence": 1, "AU intensity": 5}.get(target.kind)
        if most and not np.isin(given := np.nan_to_num(given, nan=-1), range(-1, most + 1)).all():
            raise FerdataError(f"{source} needs whole numbers from 0 to {most}, or -1 for unknown.")
        values = target.values.copy()
        values[rows] = given
        return replace(target, values=values)
    if not ((given >= 0).all() and (given.sum(1) > 0).all()):
        raise FerdataError(f"{source} needs weights of 0 or more, and some above 0 in each row.")
    one_hot = target.codes[:, None] == np.arange(len(target.classes))
    values = (one_hot if target.kind == "class" else target.values).astype(np.float32)
    likeliest = target.codes.copy()
    values[rows], likeliest[rows] = given / given.sum(1, keepdims=True), given.argmax(1)
    return Target("distribution", target.classes, values, likeliest)
