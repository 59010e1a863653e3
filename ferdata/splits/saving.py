"""Writing a split as CSV or JSON. docs/splits.md describes both."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ferdata import limits, manifests
from ferdata.cells import number_cells, write_csv
from ferdata.errors import FerdataError
from ferdata.manifests.protocols import Metric
from ferdata.output import OutputFile
from ferdata.paths import PathLike, as_path
from ferdata.splits.roles import ROLES, CrossValidation, Roles
from ferdata.store import Array
from ferdata.table import Table, Target

SPLIT_VERSION = 1
_CELLS_AT_ONCE = 1 << 18
_ROLE_NAMES = np.array([*ROLES, ""], object)

_Columns = dict[str, list[Any]]


@dataclass(frozen=True)
class Header:
    """What a split file says of the split as a whole."""

    name: str
    comparable: bool
    seed: int | None
    metric: Metric
    notes: tuple[str, ...]
    is_variant: bool


def split_output(path: PathLike, inputs: list[Path], force: bool) -> OutputFile:
    out = OutputFile(path, [as_path(path).suffix.lower()], inputs, force)
    if out.path.suffix.lower() not in (".csv", ".json"):
        raise FerdataError(f"A split is saved as .csv or .json, and {out.path.name} is neither.")
    return out


def save_split(
    header: Header, data: Table, roles: Roles, path: PathLike, inputs: list[Path], force: bool
) -> None:
    out = split_output(path, inputs, force)
    folds = _fold_columns(roles)
    with out.open() as file:
        if out.path.suffix.lower() == ".json":
            file.write(_as_json(header, data, folds))
        else:
            write_csv(file, _csv_blocks(header, data, folds))


def _as_json(header: Header, data: Table, folds: dict[str, Array]) -> bytes:
    files = [file.metadata for file in data.files]
    columns: dict[str, Any] = _sample_columns(data)
    for name, values in folds.items():
        columns[name] = msgspec.Raw(msgspec.json.encode(_fold_cells(name, values)))
    document = {
        "split_version": SPLIT_VERSION,
        "name": header.name,
        "protocol": data.protocol.name if data.protocol else "",
        "definition": _definition(data),
        "comparable": header.comparable,
        "seed": None if header.seed is None else int(header.seed),
        "fingerprint": " ".join(file.fingerprint for file in files),
        "dataset": " ".join(file.dataset for file in files),
        "licence": " ".join(file.licence for file in files),
        "classes": data.labels().classes,
        "metric": header.metric,
        "notes": header.notes,
        "columns": columns,
    }
    return msgspec.json.encode(document) + b"\n"


def _csv_blocks(header: Header, data: Table, folds: dict[str, Array]) -> Iterator[_Columns]:
    definition = _definition(data)
    step = _CELLS_AT_ONCE // (len(folds) + 8)
    for start in range(0, len(data), step):
        positions = np.arange(start, min(start + step, len(data)))
        count, columns = len(positions), _sample_columns(data.take(positions))
        columns["protocol"] = [data.protocol.name if data.protocol else ""] * count
        columns["comparable"] = [str(header.comparable).lower()] * count
        for name, values in folds.items():
            columns[name] = _fold_cells(name, values[positions])
        if header.is_variant:
            columns["variant"] = [header.name] * count
        if definition:
            columns["definition"] = [""] * count
            if start == 0:
                columns["definition"][0] = msgspec.json.encode(definition).decode()
        yield columns


def _definition(data: Table) -> manifests.Protocol | None:
    """A user's own protocol travels with the split, which could not be loaded without it."""
    if data.protocol and data.protocol.name not in manifests.protocol_names():
        return data.protocol
    return None


def _fold_columns(roles: Roles) -> dict[str, Array]:
    """A column for each fold or, where that would be too many, one that names the testing fold."""
    if len(roles) <= limits.FOLD_COLUMNS:
        return {f"fold_{number}": own for number, own in enumerate(roles)}
    if isinstance(roles, CrossValidation) and len(roles.tested_in) == 1:
        return {"fold": roles.tested_in[0]}
    raise FerdataError(
        f"{len(roles):,} folds are past the limit of {limits.FOLD_COLUMNS:,} for saving a split "
        "with validation sets or repeats. Leave those out, or make fewer folds."
    )


def _fold_cells(name: str, values: Array) -> list[Any]:
    return list((values if name == "fold" else _ROLE_NAMES[values]).tolist())


def _sample_columns(data: Table) -> _Columns:
    names = ["dataset", "id", "subject"] if len(data.files) > 1 else ["id", "subject"]
    return {name: data.text(name).tolist() for name in names} | _target_columns(data.labels())


def _target_columns(target: Target) -> _Columns:
    """`target` names a row's class; weights, action units and dimensions have a column each."""
    columns: _Columns = {}
    if target.codes is not None:
        columns["target"] = np.array([*target.classes, ""], object)[target.codes].tolist()
    if target.kind != "class":
        columns.update(zip(target.classes, number_cells(target.values.T), strict=True))
    return columns
