"""Training on one dataset and testing on another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ferdata import manifests
from ferdata.errors import FerdataError
from ferdata.manifests import protocols as spec
from ferdata.splits.folds import Folds
from ferdata.splits.roles import TEST, TRAIN, UNUSED, VAL, ListedRoles
from ferdata.splits.running import run_protocol
from ferdata.store import Array
from ferdata.table import Table, Target
from ferdata.wording import counted


@dataclass(frozen=True)
class _Side:
    """What one dataset offers."""

    rows: Table
    roles: Array
    chosen_by: str
    comparable: bool = False
    notes: tuple[str, ...] = ()


def run_across[Data: Table](
    protocol: spec.Protocol, datasets: list[Data], allow_partial: bool, keep_untrained: bool = False
) -> Folds[Data]:
    """Each file gives the rows and labels of its base protocol, over the classes that both have.

    Args:
        keep_untrained: Also keep classes without a training row, as a stored split may list them.
    """
    rule = protocol.folds
    if not isinstance(rule, spec.Across):
        raise FerdataError(
            f"{protocol.name} takes one file. To train on one and test on another, use "
            "cross-dataset."
        )
    names = [data.name for data in datasets]
    trained = names.index(rule.train) if rule.train in names else 0
    by_classes = _shares_classes(protocol, rule, datasets)
    sides = [
        _side(data, rule, by_classes, index == trained, allow_partial)
        for index, data in enumerate(datasets)
    ]
    learnt = sides[trained].rows.take(sides[trained].roles == TRAIN).labels()
    tested = sides[1 - trained].rows.labels()
    available = learnt.classes if keep_untrained else learnt.occurring()
    shared = [c for c in rule.classes or learnt.classes if c in available and c in tested.classes]
    if not shared or learnt.kind != tested.kind or learnt.likeliest is not None:
        raise FerdataError(
            f"{' and '.join(names)} share no class or action unit under {protocol.name}."
        )

    parts, roles = [], []
    notes = [f"Trains on {names[trained]} and tests on {names[1 - trained]}."]
    for name, side in zip(names, sides, strict=True):
        target = side.rows.labels().with_classes(shared)
        parts.append(side.rows.with_target(target).take(target.known()))
        roles.append(side.roles[target.known()])
        if not len(parts[-1]):
            raise FerdataError(f"{name} has no row of the shared classes, {', '.join(shared)}.")
        dropped = ", ".join(c for c in side.rows.labels().classes if c not in shared) or "nothing"
        lost = counted(len(side.rows) - len(parts[-1]), "row")
        notes += [f"{name} ({side.chosen_by}): dropped {dropped} ({lost}).", *side.notes]
    target = Target.joined([part.labels() for part in parts])
    data = type(datasets[0]).joined(parts).with_target(target, protocol)
    comparable = manifests.is_from_a_paper(protocol.name) and all(s.comparable for s in sides)
    if not manifests.is_from_a_paper(protocol.name):
        notes.append("Not comparable with published results: the protocol is not a paper's.")
    return Folds(protocol.name, data, ListedRoles(np.concatenate(roles)), comparable, tuple(notes))


def _shares_classes(protocol: spec.Protocol, rule: spec.Across, datasets: Sequence[Table]) -> bool:
    """Classes if both have them, or else action units."""
    names = [data.name for data in datasets]
    members = [name for data in datasets for name in data.datasets]
    if len(names) == 2 and len(set(members)) == len(members) and rule.train in (None, *names):
        any_file = not manifests.is_from_a_paper(protocol.name)
        if all(
            data.name in rule.base.classes or (any_file and data.labels().kind == "class")
            for data in datasets
        ):
            return True
        if all(
            data.name in rule.base.action_units or (any_file and data.has("au_presence"))
            for data in datasets
        ):
            return False
    raise FerdataError(
        f"{protocol.name} takes two datasets that share classes or action units, "
        f"not {' and '.join(names)}. `ferdata protocols {protocol.name}` says which."
    )


def _side(
    data: Table, rule: spec.Across, by_classes: bool, trains: bool, allow_partial: bool
) -> _Side:
    """A dataset with one split of its own keeps to its side of it. Any other gives all its rows."""
    base = (rule.base.classes if by_classes else rule.base.action_units).get(data.name)
    if base:
        folds = run_protocol(manifests.protocol(base), data, allow_partial)
        rows, roles = folds.data, folds.roles[0] if len(folds) == 1 else None
        chosen_by, comparable, notes = f"rows of {base}", folds.comparable, folds.notes
    else:
        data.require_distinct()
        if not by_classes:
            data = data.with_target(Target.of_columns([data.column("au_presence")]))
        rows, comparable, notes = data.labelled(), False, ()
        roles = _partition_roles(rows, TRAIN if trains else TEST)
        chosen_by = "all labelled rows" if roles is None else "by its partitions"
    if roles is None:
        roles = np.full(len(rows), TRAIN if trains else TEST)
    offered = np.isin(roles, [TRAIN, VAL] if trains else [TEST])
    return _Side(rows.take(offered), roles[offered], chosen_by, comparable, notes)


def _partition_roles(table: Table, needed: int) -> Array | None:
    partition = table.text_column("partition")
    roles = np.select(
        [partition.equals(name) for name in ("train", "val", "test")], [TRAIN, VAL, TEST], UNUSED
    )
    return roles if (roles == needed).any() else None
