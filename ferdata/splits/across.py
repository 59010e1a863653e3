"""Training on one dataset and testing on another."""

import numpy as np

from ferdata import manifests
from ferdata.errors import FerdataError
from ferdata.manifests.protocols import Across, Protocol
from ferdata.splits.protocols import run_protocol
from ferdata.splits.split import TEST, TRAIN, UNUSED, VAL, Split
from ferdata.splits.table import Table
from ferdata.splits.targets import Target
from ferdata.store import Array
from ferdata.wording import counted


def run_across(protocol: Protocol, tables: list[Table], allow_partial: bool) -> Split:
    """Each file gives the rows and labels of its base protocol; only what both label is kept."""
    folds = protocol.folds
    if not isinstance(folds, Across):
        raise FerdataError(
            f"{protocol.name} takes one file. To train on one and test on another, use cross-dataset."
        )
    names = [table.dataset for table in tables]
    base = _base_protocols(protocol.name, folds, names)
    trained = names.index(folds.train) if folds.train else 0
    whole = [
        run_protocol(manifests.protocol(base[table.dataset]), table, allow_partial)
        for table in tables
    ]
    first, second = (split.target for split in whole)
    wanted = folds.classes or whole[trained].target.classes
    shared = tuple(name for name in wanted if name in first.classes and name in second.classes)
    if not shared or first.kind != second.kind or first.label is not None:
        raise FerdataError(
            f"{' and '.join(names)} share no class or action unit under {protocol.name}."
        )

    rows, roles, values = [], [], []
    notes = [f"Trains on {names[trained]} and tests on {names[1 - trained]}."]
    for index, split in enumerate(whole):
        own_roles, target = (
            _roles(split, trains=index == trained),
            _restricted(split.target, shared),
        )
        offered = own_roles != UNUSED
        kept = offered & target.known()
        rows.append(split.rows[kept])
        roles.append(own_roles[kept])
        values.append(target.values[kept])
        dropped = (
            ", ".join(name for name in split.target.classes if name not in shared) or "nothing"
        )
        lost = counted(int((offered & ~kept).sum()), "row")
        notes += [
            f"{names[index]} (rows of {split.name}): dropped {dropped} ({lost}).",
            *split.notes,
        ]
    all_roles = np.concatenate(roles)
    return Split(
        name=protocol.name,
        tables=tuple(tables),
        source=np.repeat([0, 1], [len(own) for own in rows]),
        rows=np.concatenate(rows),
        target=Target(first.kind, shared, np.concatenate(values)),
        count=1,
        roles=lambda _: all_roles,
        comparable=all(split.comparable for split in whole),
        protocol=protocol,
        notes=tuple(notes),
    )


def _base_protocols(name: str, folds: Across, datasets: list[str]) -> dict[str, str]:
    """The protocol of each dataset: one of classes if both have them, or else one of action units."""
    bases = [base for base in (folds.base.classes, folds.base.action_units) if base]
    if len(datasets) == len(set(datasets)) == 2 and folds.train in (None, *datasets):
        for base in bases:
            if set(datasets) <= set(base):
                return base
    choices = "; or ".join(", ".join(base) for base in bases)
    raise FerdataError(
        f"{name} takes two datasets that share classes or action units ({choices}), not {', '.join(datasets)}."
    )


def _roles(split: Split, trains: bool) -> Array:
    """A dataset with one published split keeps to its side of it; one that is cross-validated gives all rows."""
    roles = split.roles(0)
    if split.count > 1:
        return np.full_like(roles, TRAIN if trains else TEST)
    return np.where(np.isin(roles, [TRAIN, VAL] if trains else [TEST]), roles, UNUSED)


def _restricted(target: Target, shared: tuple[str, ...]) -> Target:
    if target.kind != "class":
        return Target(
            target.kind, shared, target.values[:, [target.classes.index(name) for name in shared]]
        )
    codes = np.array([shared.index(name) if name in shared else -1 for name in target.classes])
    return Target("class", shared, codes[target.values])
