"""Reading a split: one that ferdata saved, or a user's own CSV."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ferdata import delimited, manifests
from ferdata.errors import FerdataError
from ferdata.manifests import Protocol
from ferdata.own_data import UserTable
from ferdata.own_data.reading import read_mapping
from ferdata.splits.across import run_across
from ferdata.splits.contradictions import require_same_labels
from ferdata.splits.folds import Folds
from ferdata.splits.role_columns import read_roles
from ferdata.splits.roles import TRAIN, VAL, Roles
from ferdata.splits.running import run_protocol
from ferdata.splits.saving import SPLIT_VERSION
from ferdata.store import Rows
from ferdata.table import Table
from ferdata.wording import counted, some


@dataclass
class _Header:
    """What a split file says of itself. A user's own says nothing."""

    name: str = ""
    protocol: str = ""
    definition: Protocol | None = None
    comparable: bool | None = None
    seed: int | None = None
    fingerprint: str = ""


def load_split[Data: Table](
    path: Path, datasets: list[Data], protocol: Protocol | None
) -> Folds[Data]:
    """Roles come from the file; targets from its protocol, the one given, or the stored labels."""
    header, table = _read_json(path) if path.suffix.lower() == ".json" else _read_csv(path)
    _require_fingerprints(path, header, datasets)
    used, roles = read_roles(table)
    base = _base(datasets, _protocol(path, header, protocol), table, used, roles)
    source = datasets[0] if base is None else base.data
    positions = _positions(table, source, "in the file" if base is None else base.name)
    saved_by_ferdata = header.comparable is not None
    require_same_labels(table, source.take(positions), numbers_too=saved_by_ferdata)

    data, notes = source.take(positions[used]), list(base.notes if base else ())
    # The classes are those of the listed rows.
    if data.target is None or len(datasets) > 1 or header.name == "cross-dataset":
        target = data.labels()
        data = data.with_target(target.with_classes(target.occurring()), data.protocol)
    labelled, offered = (int(each.labels().usable().sum()) for each in (data, source))
    if labelled < len(data):
        notes.append(
            f"{counted(len(data) - labelled, 'listed row')} without a label: they are audited, "
            "and left out of training and scoring. A protocol can give them targets."
        )
    if labelled < offered:
        if header.comparable and base:
            _require_whole(path, data, base)
        notes.append(f"{path.name} lists only {labelled:,} of the {offered:,} rows with a target.")
    # Whatever the file claims, it is the protocol's split only while its folds are the protocol's.
    if base and labelled == offered and _same_folds(roles, base.roles, positions[used]):
        name, comparable = base.name, base.comparable
    else:
        name, comparable = header.name or path.stem, False
    is_variant = bool(header.name) and name != (base.name if base else "")
    return Folds(name, data, roles, comparable, tuple(notes), header.seed, is_variant, 0, (path,))


def _require_fingerprints[Data: Table](path: Path, header: _Header, datasets: list[Data]) -> None:
    recorded = header.fingerprint.split()
    files = [file for data in datasets for file in data.files]
    if recorded and any(file.metadata.fingerprint not in recorded for file in files):
        raise FerdataError(
            f"{path} was made for other samples or labels: its fingerprint is not this file's. "
            "Compare the two copies with `ferdata info`, or make the split again."
        )


def _protocol(path: Path, header: _Header, given: Protocol | None) -> Protocol | None:
    own = header.definition
    if header.protocol in manifests.protocol_names():
        own = manifests.protocol(header.protocol)
    elif own and own.name.strip().lower() in manifests.protocol_names():
        raise FerdataError(f"{path} defines a protocol of its own under a published one's name.")
    if own and given and own != given:
        raise FerdataError(f"{path} belongs to the protocol {own.name}, not to {given.name}.")
    if header.protocol and not (own or given):
        raise FerdataError(
            f"{path} names the protocol {header.protocol!r}, which is unknown here. "
            "Give its file with --protocol."
        )
    return own or given


def _base[Data: Table](
    datasets: list[Data], protocol: Protocol | None, table: UserTable, used: Rows, roles: Roles
) -> Folds[Data] | None:
    """The protocol's own split, whose rows the file may list."""
    if len(datasets) == 1:
        return run_protocol(protocol, datasets[0], allow_partial=True) if protocol else None
    # The file, not the order of the arguments, says which dataset trains.
    trained = table.text(table.require("dataset"))[used][roles[0] == TRAIN][:1].tolist()
    ordered = sorted(datasets, key=lambda data: data.datasets != trained)
    protocol = protocol or manifests.protocol("cross-dataset")
    return run_across(protocol, ordered, allow_partial=True, keep_untrained=True)


def _positions(table: UserTable, data: Table, where: str) -> Rows:
    """Where each listed sample is in the data."""
    data.require_distinct()
    ids, column = table.ids(table.require("id")), table.find("dataset")
    positions = data.find(ids, table.ids(column) if column and len(data.files) > 1 else None)
    if unknown := [ids[row] for row in np.flatnonzero(positions < 0)]:
        where = where if where == "in the file" else f"among the rows of {where}"
        raise FerdataError(
            f"{table.name} lists ids that are not {where}: {some(unknown)}. "
            f"Ids look like {some(data.text('id')[:1])}."
        )
    if (repeated := np.flatnonzero(np.bincount(positions) > 1)).size:
        raise FerdataError(
            f"{table.name} lists some samples more than once: {some(data.text('id')[repeated])}."
        )
    return positions


def _require_whole[Data: Table](path: Path, listed: Table, base: Folds[Data]) -> None:
    """A split that was saved as comparable had every row, but for any that a copy may lack."""
    absent = set(base.data.text("id").tolist()) - set(listed.text("id").tolist())
    for expected in base.protocol.expected if base.protocol else ():
        absent -= set(expected.may_lack)
    if absent and base.comparable:
        raise FerdataError(
            f"{path} was saved as the whole of {base.name}, and lacks "
            f"{counted(len(absent), 'row')} of it: it is cut short. Write it again or, if you "
            "took them out, set its `comparable` to false."
        )


def _same_folds(loaded: Roles, published: Roles, positions: Rows) -> bool:
    """Validating on some training rows does not change a fold."""
    if len(loaded) != len(published):
        return False
    for own, theirs in zip(loaded, published, strict=True):
        carved = (own == VAL) & (theirs[positions] == TRAIN)
        if not ((own == theirs[positions]) | carved).all():
            return False
    return True


def _read_csv(path: Path) -> tuple[_Header, UserTable]:
    table = UserTable.read(path, lambda names: "id" in names and len(names) > 1, "an `id` column")

    def stated(name: str) -> str:
        """The one value that a column has, in every row or in only one."""
        column = table.find(name)
        values = set(table.names(column)[0]) - {""} if column else set()
        if len(values) > 1:
            raise FerdataError(f"{path} joins different splits: its {name} is {some(values)}.")
        return values.pop() if values else ""

    header = _Header(stated("variant"), stated("protocol"))
    if comparable := stated("comparable"):
        header.comparable = comparable.lower() == "true"
    if column := table.find("definition"):
        for cell in table.columns[column][np.strings.startswith(table.columns[column], "{")][:1]:
            header.definition = _decoded(cell, Protocol, path)
    return header, table


def _read_json(path: Path) -> tuple[_Header, UserTable]:
    text = delimited.read_text(path)
    document = _decoded(text, dict[str, msgspec.Raw], path)
    if _decoded(document.get("split_version", "1"), int, path) > SPLIT_VERSION:
        raise FerdataError(f"{path} was written by a newer ferdata. Upgrade ferdata.")
    model = dict[str, list[str | int | float | None]]
    columns = _decoded(document.get("columns", "{}"), model, path)
    if not columns.get("id") or len(set(map(len, columns.values()))) != 1:
        raise FerdataError(f"{path} is not a valid split: it needs ids, and columns of one length.")
    return _decoded(text, _Header, path), UserTable(read_mapping(columns), path)


def _decoded(data: Any, model: Any, path: Path) -> Any:
    try:
        return msgspec.json.decode(data, type=model)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FerdataError(f"{path} is not a valid split: {error}.") from error
