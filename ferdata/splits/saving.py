"""Writing a split as CSV or JSON. docs/splits.md describes both."""

from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from ferdata import manifests
from ferdata.cells import number_cells, write_csv
from ferdata.errors import FerdataError
from ferdata.output import whole_file
from ferdata.splits.split import ROLES, Split
from ferdata.splits.targets import Target

SPLIT_VERSION = 1


def save_split(split: Split, path: Path, force: bool) -> None:
    write = {".csv": _write_csv, ".json": _write_json}.get(path.suffix.lower())
    if write is None:
        raise FerdataError(f"A split is saved as .csv or .json, and {path.name} is neither.")
    with whole_file(path, force) as file:
        write(split, file)


def _write_json(split: Split, file: BinaryIO) -> None:
    document = {
        "split_version": SPLIT_VERSION,
        "name": split.name,
        "protocol": split.protocol.name if split.protocol else "",
        "definition": _definition(split),
        "comparable": split.comparable,
        "seed": None if split.seed is None else int(split.seed),
        "fingerprint": " ".join(table.fingerprint for table in split.tables),
        "dataset": " ".join(table.dataset for table in split.tables),
        "licence": " ".join(table.licence for table in split.tables),
        "classes": split.target.classes,
        "metric": split.metric,
        "notes": split.notes,
        "columns": _sample_columns(split) | _fold_columns(split),
    }
    file.write(msgspec.json.encode(document) + b"\n")


def _write_csv(split: Split, file: BinaryIO) -> None:
    count, columns = len(split.rows), _sample_columns(split)
    columns["protocol"] = [split.protocol.name if split.protocol else ""] * count
    columns["comparable"] = [str(split.comparable).lower()] * count
    columns |= _fold_columns(split)
    if split.variant:
        columns["variant"] = [split.name] * count
    if definition := _definition(split):
        columns["definition"] = [msgspec.json.encode(definition).decode()] + [""] * (count - 1)
    write_csv(file, [columns])


def _definition(split: Split) -> manifests.Protocol | None:
    """A protocol of the user's own travels with the split, which could not be loaded again without it."""
    return (
        split.protocol
        if split.protocol and split.protocol.name not in manifests.protocol_names()
        else None
    )


def _sample_columns(split: Split) -> dict[str, list[Any]]:
    names = ["dataset", "id", "subject"] if len(split.tables) > 1 else ["id", "subject"]
    return {name: split.text(name).tolist() for name in names} | _target_columns(split.target)


def _fold_columns(split: Split) -> dict[str, list[Any]]:
    role_names = np.array([*ROLES, ""], object)
    return {f"fold_{fold}": role_names[split.roles(fold)].tolist() for fold in range(split.count)}


def _target_columns(target: Target) -> dict[str, list[Any]]:
    """`target` names a row's class; weights, action units and dimensions have a column each."""
    columns: dict[str, list[Any]] = {}
    if target.codes is not None:
        columns["target"] = np.array([*target.classes, ""], object)[target.codes].tolist()
    if target.kind != "class":
        columns |= zip(target.classes, number_cells(target.values.T), strict=True)
    return columns
