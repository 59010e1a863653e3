"""Training on one dataset and testing on another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ferdata import manifests
from ferdata.errors import FerdataError
from ferdata.manifests import protocols as spec
from ferdata.own_data import canonical
from ferdata.splits.folds import Folds
from ferdata.splits.roles import TEST, TRAIN, UNUSED, VAL, ListedRoles
from ferdata.splits.running import run_protocol
from ferdata.splits.subject_folds import make_folds
from ferdata.store import Array
from ferdata.table import Table, Target
from ferdata.wording import counted, some

_OWN_FOLDS = 5


@dataclass(frozen=True)
class _Side:
    """What one dataset offers."""

    rows: Table
    roles: Array
    chosen_by: str
    comparable: bool = False
    notes: tuple[str, ...] = ()


def run_across[Data: Table](
    protocol: spec.Protocol,
    datasets: list[Data],
    allow_partial: bool,
    keep_untrained: bool = False,
    classes: Sequence[str] | None = None,
) -> Folds[Data]:
    """Each file gives the rows and labels of its base protocol, over the classes that both have.

    Args:
        keep_untrained: Also keep classes without a training row, as a stored split may list them.
        classes: Exactly these, in this order. Both datasets must have them.
    """
    rule = protocol.folds
    if not isinstance(rule, spec.Across):
        raise FerdataError(
            f"{protocol.name} takes one file. To train on one and test on another, use "
            "cross-dataset."
        )
    names = [data.name for data in datasets]
    if classes is not None and manifests.is_from_a_paper(protocol.name):
        raise FerdataError(f"{protocol.name} fixes its classes. Use cross-dataset.")
    if len(datasets) == 2 and _are_the_same(*datasets) and not rule.train:
        return _within(protocol, rule, datasets[0], allow_partial, classes)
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
    if classes is not None:
        shared = _require_classes(classes, [side.rows for side in sides])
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


def _are_the_same(one: Table, other: Table) -> bool:
    checksums = ([file.metadata.checksum for file in each.files] for each in (one, other))
    return next(checksums) == next(checksums) and np.array_equal(one.rows(), other.rows())


def _within[Data: Table](
    protocol: spec.Protocol,
    rule: spec.Across,
    data: Data,
    allow_partial: bool,
    classes: Sequence[str] | None,
) -> Folds[Data]:
    """The diagonal of a matrix: the dataset's base protocol, its partitions, or subject folds."""
    base = rule.base.classes.get(data.name) or rule.base.action_units.get(data.name)
    if base:
        split = run_protocol(manifests.protocol(base), data, allow_partial)
    elif (roles := _partition_roles(rows := data.labelled(), TEST)) is not None:
        split = Folds("its partitions", rows, ListedRoles(roles))
    else:
        split = make_folds(rows, min(_OWN_FOLDS, rows.require_subjects().max() + 1), 1, 0)
    target = split.data.labels()
    if classes is not None:
        target = target.with_classes(_require_classes(classes, [split.data]))
    kept = target.known()
    return replace(
        split,
        name=protocol.name,
        data=split.data.with_target(target, split.protocol).take(kept),
        roles=ListedRoles(*(roles[kept] for roles in split.roles)),
        comparable=False,
        notes=(f"Trains and tests on {data.name}, by {split.name}.",),
        is_variant=True,
    )


def _require_classes(classes: Sequence[str], tables: Sequence[Table]) -> list[str]:
    if isinstance(classes, str) or not classes or len(set(map(canonical, classes))) < len(classes):
        raise FerdataError(f"classes is a list of different names, not {classes!r}.")
    for table in tables:
        own = {canonical(name): name for name in table.labels().classes}
        if lacking := [name for name in classes if canonical(name) not in own]:
            raise FerdataError(
                f"{table.name} has no class {some(lacking)}. It has {', '.join(own.values())}."
            )
    return [own[canonical(name)] for name in classes]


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
