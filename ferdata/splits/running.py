"""Running a protocol on a file."""

import numpy as np

from ferdata import manifests
from ferdata.errors import FerdataError, PartialCopyError, require_flags
from ferdata.manifests import protocols as spec
from ferdata.splits.comparability import standing
from ferdata.splits.folds import Folds
from ferdata.splits.protocol_targets import class_column, needed, peaks, protocol_target
from ferdata.splits.roles import TEST, TRAIN, UNUSED, VAL, CrossValidation, ListedRoles, Roles
from ferdata.store import Array
from ferdata.table import Table
from ferdata.wording import some

_FRAMES_UP_TO_THE_PEAK = {"peak": 1, "last-three": 3}


def run_protocol[Data: Table](
    protocol: spec.Protocol, data: Data, allow_partial: bool
) -> Folds[Data]:
    require_flags(allow_partial=allow_partial)
    if isinstance(protocol.folds, spec.Across):
        raise FerdataError(f"{protocol.name} trains on one file and tests on another. Give both.")
    if protocol.dataset and [protocol.dataset] != data.datasets:
        raise FerdataError(
            f"{protocol.name} is a protocol of {protocol.dataset}, and this file holds {data.name}."
        )
    data.require_distinct()
    target = protocol_target(data, protocol)
    chosen = target.known() & _chosen_rows(data, protocol)
    if isinstance(protocol.folds, spec.Partitions):
        chosen &= _partition_roles(data, protocol.folds) != UNUSED
    if not chosen.any():
        raise FerdataError(f"No row of this copy of {data.name} belongs to {protocol.name}.")
    rows = data.with_target(target, protocol).take(chosen)
    roles = _roles(protocol, data, chosen)

    found = standing(protocol, data, rows, roles)
    if found.differences and not allow_partial:
        raise PartialCopyError(
            f"This copy differs from the one that {protocol.name} is for, so its results would "
            "not be comparable:\n"
            + "".join(f"  {line}\n" for line in found.differences)
            + "Convert the complete download, or go on with --allow-partial (allow_partial=True)."
        )
    return Folds(protocol.name, rows, roles, found.comparable, found.notes())


def protocols() -> list[spec.Protocol]:
    """Every protocol that comes with ferdata. Each has a `name`, a `title` and a `dataset`."""
    return [manifests.protocol(name) for name in manifests.protocol_names()]


def usual_protocol(data: Table, *, with_supplements: bool = False) -> str | None:
    """The one to suggest first, if the dataset has any."""
    manifest = manifests.find(data.name)
    if not manifest:
        return None
    for supplement in manifest.supplements.values() if with_supplements else ():
        if all(data.has(path.partition("/")[2]) for path in supplement.columns):
            return supplement.protocol
    return manifest.protocol or None


def _chosen_rows(table: Table, protocol: spec.Protocol) -> Array:
    rule, chosen = protocol.rows, np.ones(len(table), bool)
    labelled_by = np.arange(len(table))  # the row whose class each row takes
    if rule.frames != "all":
        labelled_by, frame = (
            peaks(table, class_column(table, protocol)),
            table.column("frame").values,
        )
        before_peak = frame[labelled_by] - frame
        chosen = (before_peak >= 0) & (before_peak < _FRAMES_UP_TO_THE_PEAK[rule.frames])
        if rule.first_frame_as_neutral:
            chosen |= frame == 1
        chosen &= labelled_by >= 0
    if rule.expressions:
        expression = needed(table, "expression").select(labelled_by)
        if unknown := sorted(set(rule.expressions) - set(expression.classes)):
            raise FerdataError(f"These are no expressions: {some(unknown)}.")
        chosen &= np.any([expression.equals(name) for name in rule.expressions], axis=0)
    for name in rule.without:
        flag = needed(table, name)
        if flag.values.ndim != 1 or flag.is_text:
            raise FerdataError(f"`{name}` is no flag: it needs one 0 or 1 for each row.")
        chosen &= flag.values != 1
    return chosen


def _partition_roles(table: Table, folds: spec.Partitions) -> Array:
    partition, roles = needed(table, "partition"), np.full(len(table), UNUSED, np.int8)
    for role, names in ((TRAIN, folds.train), (VAL, folds.val), (TEST, folds.test)):
        for name in names:
            roles[partition.equals(name)] = role
    return roles


def _roles(protocol: spec.Protocol, table: Table, chosen: Array) -> Roles:
    folds = protocol.folds
    if isinstance(folds, spec.Partitions):
        return ListedRoles(_partition_roles(table, folds)[chosen])
    if isinstance(folds, spec.TestOnly):
        return ListedRoles(np.full(chosen.sum(), TEST))
    subjects = table.take(chosen).require_subjects()
    if isinstance(folds, spec.SubjectGroups):
        fold_of = {name: fold for fold, group in enumerate(folds.test) for name in group}
        names = table.text("subject")[chosen][np.unique(subjects, return_index=True)[1]]
        tested_in = np.array([fold_of.get(name, -1) for name in names.tolist()])[subjects]
        return CrossValidation(tested_in[None], len(folds.test))
    if isinstance(folds, spec.SubjectPosition):
        # Positions are counted before any class is dropped, so that variants keep the same folds.
        counted = chosen | table.stored_target().usable()
        positions = table.take(counted).codes("subject")[chosen[counted]]
        return CrossValidation(positions[None] % folds.k, folds.k)
    return CrossValidation(subjects[None], int(subjects.max()) + 1)
