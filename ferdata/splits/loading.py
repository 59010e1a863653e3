"""Reading a split: one that ferdata saved, or a user's own CSV."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ferdata import limits, manifests, tables
from ferdata.cells import from_cell
from ferdata.errors import FerdataError
from ferdata.manifests import Protocol
from ferdata.splits.across import run_across
from ferdata.splits.protocols import run_protocol
from ferdata.splits.saving import SPLIT_VERSION
from ferdata.splits.split import TEST, TRAIN, UNUSED, VAL, Split
from ferdata.splits.table import Table, numbered
from ferdata.splits.targets import stored_target
from ferdata.store import Array
from ferdata.wording import natural, some

_FOLD_COLUMN = re.compile(r"fold_?\d+")
_WHOLE = re.compile(r"([-+]?\d+)(\.0*)?")  # pandas writes 1.0 for 1 in a column with gaps
_NEVER_TESTED = "-1"  # as in scikit-learn's PredefinedSplit
_ROLES = {"": UNUSED, "train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_ROLES |= dict.fromkeys(("val", "valid", "validation", "dev"), VAL)


@dataclass
class _Saved:
    columns: dict[str, list[str | int | float | None]]
    split_version: int = SPLIT_VERSION
    name: str = ""
    protocol: str = ""
    definition: Protocol | None = None
    seed: int | None = None
    fingerprint: str = ""
    lines: list[int] = field(default_factory=list)


def load_split(path: Path, of: list[Table], protocol: Protocol | None) -> Split:
    """Roles come from the file; targets from its protocol, the one given, or the stored labels."""
    saved = _read_json(path) if path.suffix.lower() == ".json" else _read_csv(path)
    if saved.fingerprint and any(
        table.fingerprint not in saved.fingerprint.split() for table in of
    ):
        raise FerdataError(
            f"{path} was made for other samples or labels: its fingerprint is not this file's. "
            "Compare the two copies with `ferdata info`, or make the split again."
        )
    protocol, roles = _protocol(path, saved, protocol), _roles(path, saved)
    base = _base(of, protocol, saved, roles)
    at = _positions(path, saved, base)
    # Without a protocol the classes are those of the listed rows, as they were when a view was split.
    target = base.target if base.protocol else stored_target(of[0], at)
    # Whatever the file claims, it is comparable only while its folds are still the protocol's.
    comparable = (
        base.comparable
        and roles.shape == (base.count, len(base.rows))
        and all(_same_fold(loaded, base.roles(fold)[at]) for fold, loaded in enumerate(roles))
    )
    return replace(
        base,
        name=base.name if comparable else saved.name or path.stem,
        source=base.source[at],
        rows=base.rows[at],
        target=target.select(at),
        count=len(roles),
        roles=roles.__getitem__,
        comparable=comparable,
        seed=saved.seed,
    )


def _protocol(path: Path, saved: _Saved, given: Protocol | None) -> Protocol | None:
    own = (
        manifests.protocol(saved.protocol)
        if saved.protocol in manifests.protocol_names()
        else saved.definition
    )
    if own and given and own != given:
        raise FerdataError(f"{path} belongs to the protocol {own.name}, not to {given.name}.")
    if saved.protocol and not (own or given):
        raise FerdataError(
            f"{path} names the protocol {saved.protocol!r}, which is unknown here. Give its file with --protocol."
        )
    return own or given


def _same_fold(loaded: Array, published: Array) -> bool:
    """Validating on some training rows does not change a fold."""
    return bool(((loaded == published) | ((loaded == VAL) & (published == TRAIN))).all())


def _base(of: list[Table], protocol: Protocol | None, saved: _Saved, roles: Array) -> Split:
    """The rows that the split may list, with their targets."""
    if len(of) > 1:
        # The file, not the order of the arguments, says which dataset trains.
        pairs = zip(saved.columns.get("dataset", ()), roles[0], strict=False)
        trained = next((dataset for dataset, role in pairs if role == TRAIN), None)
        ordered = sorted(of, key=lambda table: table.dataset != trained)
        return run_across(
            protocol or manifests.protocol("cross-dataset"), ordered, allow_partial=True
        )
    if protocol:
        return run_protocol(protocol, of[0], allow_partial=True)
    rows = np.arange(len(of[0]))
    return Split.of(of[0], rows, stored_target(of[0]), name="", count=0, roles=lambda _: rows)


def _positions(path: Path, saved: _Saved, base: Split) -> Array:
    """Where each listed sample is among the base's rows."""
    ids, known = saved.columns["id"], base.text("id")
    if len(base.tables) > 1:
        if "dataset" not in saved.columns:
            raise FerdataError(f"{path} needs a `dataset` column, since it is about several files.")
        ids = [
            f"{dataset}: {id_}" for dataset, id_ in zip(saved.columns["dataset"], ids, strict=True)
        ]
        known = base.text("dataset") + ": " + known
    position = {id_: index for index, id_ in enumerate(known.tolist())}
    position = {id_.casefold(): index for id_, index in position.items()} | position
    at = np.array(
        [position.get(id_, position.get(id_.casefold(), -1)) for id_ in map(str, ids)], np.intp
    )
    if unknown := [ids[index] for index in np.flatnonzero(at < 0)]:
        where = f"among the rows of {base.name}" if base.name else "in the file"
        raise FerdataError(
            f"{path} lists ids that are not {where}: {some(unknown)}. Ids look like {known[0]}."
        )
    if repeated := known[np.flatnonzero(np.bincount(at) > 1)].tolist():
        raise FerdataError(f"{path} lists some samples more than once: {some(repeated)}.")
    return at


def _roles(path: Path, saved: _Saved) -> Array:
    """Folds x listed rows."""
    names = _role_columns(path, list(saved.columns))
    roles = np.empty((len(names), len(saved.columns["id"])), np.int8)
    for own, cells in zip(roles, map(saved.columns.__getitem__, names), strict=True):
        words = {cell: _word(cell) for cell in dict.fromkeys(cells)}
        unknown = [cell for cell, word in words.items() if word not in _ROLES]
        if unknown and names == ["fold"] and len(unknown) == sum(map(bool, words.values())):
            return _roles_by_testing_fold(path, tables.short_names([words[cell] for cell in cells]))
        if unknown:
            line = f", line {saved.lines[cells.index(unknown[0])]}" if saved.lines else ""
            raise FerdataError(
                f"{path}{line}: {words[unknown[0]][:40]!r} is no role. Use train, val, test or nothing."
            )
        own[:] = list(map({cell: _ROLES[word] for cell, word in words.items()}.__getitem__, cells))
    return roles


def _word(cell: object) -> str:
    return "" if cell is None or (word := str(cell).lower()) in tables.MISSING else word


def _role_columns(path: Path, columns: list[str]) -> list[str]:
    if folds := sorted(filter(_FOLD_COLUMN.fullmatch, columns), key=natural):
        return folds
    # `partition` comes last, as a table made from ds.table has the release's own.
    names = [name for name in columns if name in ("fold", "split", "set", "role")]
    names = names or [name for name in columns if name == "partition"]
    if len(names) != 1:
        raise FerdataError(
            f"{path} must give the roles in one way: columns fold_0, fold_1, ..., or `fold`, or `split`."
        )
    return names


def _roles_by_testing_fold(path: Path, words: list[str]) -> Array:
    spelt = {word: _WHOLE.fullmatch(tables.decimal(word)) for word in dict.fromkeys(words) if word}
    odd = [word for word, number in spelt.items() if not number]
    if odd and (len(odd) < len(spelt) or {"true", "false"} & set(odd)):
        raise FerdataError(
            f"{path}: {odd[0][:40]!r} is no fold. Give the number of the fold that tests each row."
        )
    numbers = {word: str(int(number[1])) for word, number in spelt.items() if number}
    cells = np.array([numbers.get(word, word) for word in words])
    folds, _ = numbered(cells[(cells != "") & (cells != _NEVER_TESTED)])
    if not 0 < len(folds) <= limits.CLASSES:
        raise FerdataError(
            f"{path}: `fold` must name the fold that tests each row, and it has {len(folds):,} values."
        )
    untested = np.where(cells == "", UNUSED, TRAIN).astype(np.int8)
    return np.array([np.where(cells == fold, TEST, untested) for fold in folds], np.int8)


def _read_csv(path: Path) -> _Saved:
    header, body = tables.read(
        path, lambda names: "id" in names and len(names) > 1, "an `id` column"
    )
    columns: dict[str, list[Any]] = dict(
        zip(header.names, map(list, zip(*(cells for _, cells in body), strict=True)), strict=True)
    )
    columns["id"] = [from_cell(cell) for cell in columns["id"]]
    definition = next(filter(_word, columns.get("definition", ())), None)
    return _Saved(
        columns,
        name=from_cell(columns.get("variant", [""])[0]),
        protocol=from_cell(_word(columns.get("protocol", [""])[0])),
        definition=_decoded(definition, Protocol, path) if definition else None,
        lines=[line for line, _ in body],
    )


def _read_json(path: Path) -> _Saved:
    data = tables.read_text(path)
    version = _decoded(data, dict[str, msgspec.Raw], path).get("split_version")
    if version is not None and _decoded(version, int, path) > SPLIT_VERSION:
        raise FerdataError(f"{path} was written by a newer ferdata. Upgrade ferdata.")
    saved: _Saved = _decoded(data, _Saved, path)
    if not saved.columns.get("id") or len(set(map(len, saved.columns.values()))) != 1:
        raise FerdataError(f"{path} is not a valid split: it needs ids, and columns of one length.")
    return saved


def _decoded(data: Any, model: Any, path: Path) -> Any:
    try:
        return msgspec.json.decode(data, type=model)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FerdataError(f"{path} is not a valid split: {error}.") from error
