"""Reading predictions, and joining them to a split by sample id and class name."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ferdata import tables
from ferdata.adapters.class_folders import CODES
from ferdata.cells import from_cell
from ferdata.errors import FerdataError
from ferdata.evaluation.metrics import Predicted
from ferdata.output import PathLike
from ferdata.splits import Target
from ferdata.store import EXPRESSIONS, Array
from ferdata.wording import counted, some

Given = PathLike | Mapping[str, Iterable[Any]]  # a CSV, a dict of columns, or a DataFrame
_TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Sheet:
    """A user's table, as text by column."""

    name: str
    columns: dict[str, list[str]]

    @classmethod
    def of(cls, given: Given, keys: tuple[str, ...] = ("id",)) -> "Sheet":
        wanted = f"a column `{'` or `'.join(keys[:2])}`"
        if isinstance(given, str | os.PathLike):
            path = Path(given).expanduser()
            header, body = tables.read(
                path, lambda names: len(names) > 1 and not set(keys).isdisjoint(names), wanted
            )
            name, items = (
                str(path),
                zip(header.names, zip(*(cells for _, cells in body), strict=True), strict=True),
            )
        elif not hasattr(given, "items"):
            raise TypeError(
                f"A table is a CSV's path, a dict of columns or a DataFrame, not a {type(given).__name__}."
            )
        else:
            if getattr(getattr(given, "index", None), "name", None) in set(keys) - set(given):
                given = given.reset_index()  # type: ignore[attr-defined]
            name, items = "The table", ((key, map(str, values)) for key, values in given.items())  # type: ignore[assignment]
        named = [(canonical(key), list(values)) for key, values in items if key]
        columns = dict(named)
        if (
            set(keys).isdisjoint(columns)
            or len(columns) < len(named)
            or len(set(map(len, columns.values()))) > 1
        ):
            raise FerdataError(
                f"{name} needs {wanted}, and columns of one length that each mean something else."
            )
        return cls(name, columns)

    def keys(self, column: str) -> list[str]:
        return [from_cell(cell).strip().casefold() for cell in self.columns[column]]

    def numbers(self, names: Iterable[str]) -> Array:
        return np.stack([self._numbers(name) for name in names], axis=1)

    def _numbers(self, name: str) -> Array:
        cells = self.columns[canonical(name)]
        values = np.array([_number(cell) for cell in cells])
        if (bad := np.flatnonzero(~np.isfinite(values))).size:
            raise FerdataError(
                f"{self.name} has {cells[bad[0]]!r} for {name} of {self.columns['id'][bad[0]]}. It must be a number."
            )
        return values


def canonical(name: str) -> str:
    """One spelling for a class or column: `Happy` is `happiness`, and `AU 01` is `au1`."""
    name = re.sub(r"^au_?0*(?=\d+$)", "au", tables.plain(str(name)))
    return EXPRESSIONS[CODES[name]] if name in CODES else name


def join(sheet: Sheet, target: Target, ids: list[str], folds: Array, dataset: str) -> Predicted:
    """The prediction for each trial. `folds` is the fold of each, and `dataset` the one that is tested."""
    given, wanted = sheet.keys("id"), [id_.casefold() for id_ in ids]
    if others := set(sheet.keys("dataset") if "dataset" in sheet.columns else ()) - {dataset}:
        raise FerdataError(
            f"{sheet.name} has predictions for {some(sorted(others))}, and the test rows are of {dataset}."
        )
    shown, wanted_shown = sheet.columns["id"], ids
    if len(set(wanted)) < len(wanted):
        if "fold" not in sheet.columns:
            raise FerdataError(
                f"This split tests some ids more than once, so {sheet.name} needs a `fold` column."
            )
        numbers = [cell.removeprefix("fold_").removesuffix(".0") for cell in sheet.keys("fold")]
        shown = [f"{id_} in fold {fold}" for id_, fold in zip(shown, numbers, strict=True)]
        wanted_shown = [
            f"{id_} in fold {fold}" for id_, fold in zip(ids, folds.tolist(), strict=True)
        ]
        given = [f"{id_} in fold {fold}" for id_, fold in zip(given, numbers, strict=True)]
        wanted = [key.casefold() for key in wanted_shown]
    row, expected = {key: index for index, key in enumerate(given)}, set(wanted)
    faults = {
        "missing": [text for key, text in zip(wanted, wanted_shown, strict=True) if key not in row],
        "extra": [text for key, text in zip(given, shown, strict=True) if key not in expected],
        "repeated": list(
            dict.fromkeys(shown[index] for index, key in enumerate(given) if row[key] != index)
        ),
    }
    if said := [
        f"{counted(len(each), kind + ' id')} ({some(each)})"
        for kind, each in faults.items()
        if each
    ]:
        raise FerdataError(
            f"{sheet.name} has {' and '.join(said)}. It needs one row for each test sample, and no other."
        )
    return _predicted(sheet, target).select(np.array([row[key] for key in wanted]))


def _predicted(sheet: Sheet, target: Target) -> Predicted:
    names = [canonical(name) for name in target.classes]
    absent = [
        name for name, key in zip(target.classes, names, strict=True) if key not in sheet.columns
    ]
    is_class = target.codes is not None
    if is_class and (
        unknown := [key for key in sheet.columns if key in CODES and key not in names]
    ):
        raise FerdataError(
            f"{sheet.name} scores unknown classes: {some(unknown)}. The classes are {', '.join(target.classes)}."
        )
    if absent and not (is_class and "prediction" in sheet.columns and len(absent) == len(names)):
        other = "a column `prediction` of class names, or " if is_class else ""
        raise FerdataError(
            f"{sheet.name} needs {other}a column for each of {', '.join(target.classes)}. It lacks {some(absent)}."
        )
    values = None if absent else sheet.numbers(target.classes)
    if (
        target.kind == "AU presence"
        and values is not None
        and not 0 <= values.min() <= values.max() <= 1
    ):
        raise FerdataError(
            f"{sheet.name} has values outside 0 to 1. Give each unit's probability, not a logit or an intensity."
        )
    if not is_class or "prediction" not in sheet.columns:
        return Predicted(values.argmax(1) if is_class and values is not None else None, values)
    spelt = {cell: canonical(cell) for cell in set(sheet.columns["prediction"])}
    if unknown := sorted(repr(cell) for cell, name in spelt.items() if name not in names):
        raise FerdataError(
            f"{sheet.name} predicts unknown classes: {some(unknown)}. Use the names {', '.join(target.classes)}; "
            "codes are refused, because every dataset and paper numbers the classes differently."
        )
    return Predicted(
        np.array([names.index(spelt[cell]) for cell in sheet.columns["prediction"]]), values
    )


def _number(cell: str) -> float:
    try:
        return float(tables.decimal(cell))
    except ValueError:
        return _TRUTHS.get(cell.lower(), np.nan)
