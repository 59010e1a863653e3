"""Running a protocol on a table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ferdata.errors import FerdataError, PartialCopyError
from ferdata.manifests import protocols as spec
from ferdata.splits.expectations import differences
from ferdata.splits.split import TEST, TRAIN, UNUSED, VAL, Split, tested_in
from ferdata.splits.table import Table
from ferdata.splits.targets import protocol_target
from ferdata.store import Array, Rows


def run_protocol(protocol: spec.Protocol, table: Table, allow_partial: bool) -> Split:
    if isinstance(protocol.folds, spec.Across):
        raise FerdataError(f"{protocol.name} trains on one file and tests on another. Give both.")
    if protocol.dataset not in (None, table.dataset):
        raise FerdataError(
            f"{protocol.name} is a protocol of {protocol.dataset}, and this file holds {table.dataset}."
        )
    target = protocol_target(table, protocol)
    chosen = target.known() & _selected(table, protocol.rows)
    if isinstance(protocol.folds, spec.Partitions):
        chosen &= _partition_roles(table, protocol.folds) != UNUSED
    rows = np.flatnonzero(chosen)
    if not len(rows):
        raise FerdataError(f"No row of this copy of {table.dataset} belongs to {protocol.name}.")
    count, roles = _folds(table, rows, protocol)
    split = Split.of(
        table,
        rows,
        target.select(rows),
        name=protocol.name,
        count=count,
        roles=roles,
        protocol=protocol,
    )
    unexplained, explained = differences(protocol, split)
    if unexplained and not allow_partial:
        raise PartialCopyError(
            f"This copy's counts differ from those of {protocol.name}, so its results would not be comparable:\n"
            + "".join(f"  {line}\n" for line in unexplained)
            + "Convert the complete download, or go on with --allow-partial (allow_partial=True)."
        )
    shown = (
        unexplained
        if len(unexplained) <= 4
        else [*unexplained[:3], f"{len(unexplained) - 3} more differences"]
    )
    notes = [f"Not comparable with published results: {'; '.join(shown)}."] if unexplained else []
    return replace(split, comparable=not unexplained, notes=(*notes, *explained))


def _selected(table: Table, selection: spec.Selection) -> Array:
    chosen = np.ones(len(table), bool)
    if selection.frames != "all":
        frame = table["frame"].values
        _, sequence = np.unique(table["sequence"].values, return_inverse=True)
        peak = np.zeros(len(table), int)
        np.maximum.at(peak, sequence, np.where(table["expression"].values > 0, frame, 0))
        before_peak = peak[sequence] - frame
        chosen = (before_peak >= 0) & (before_peak < (3 if selection.frames == "last-three" else 1))
        chosen |= selection.first_frame_as_neutral & (frame == 1)
    if selection.expressions:
        expression = table["expression" if selection.frames == "all" else "sequence_expression"]
        if unknown := set(selection.expressions) - set(expression.classes):
            raise FerdataError(f"These are no expressions: {', '.join(sorted(unknown))}.")
        chosen &= np.any([expression.equals(name) for name in selection.expressions], axis=0)
    for flag in selection.without:
        if table[flag].values.ndim != 1:
            raise FerdataError(f"`{flag}` is no flag: it has several values for each row.")
        chosen &= table[flag].values != 1
    return chosen


def _partition_roles(table: Table, folds: spec.Partitions) -> Array:
    roles = np.full(len(table), UNUSED, np.int8)
    for role, names in ((TRAIN, folds.train), (VAL, folds.val), (TEST, folds.test)):
        for name in names:
            roles[table["partition"].equals(name)] = role
    return roles


def _folds(table: Table, rows: Rows, protocol: spec.Protocol) -> tuple[int, Callable[[int], Array]]:
    folds = protocol.folds
    if isinstance(folds, spec.Partitions):
        roles = _partition_roles(table, folds)[rows]
        return 1, lambda _: roles
    if isinstance(folds, spec.TestOnly):
        return 1, lambda _: np.full(len(rows), TEST, np.int8)
    names, subject = table.subjects
    if isinstance(folds, spec.SubjectGroups):
        group = {name: fold for fold, members in enumerate(folds.test) for name in members}
        count, tested = (
            len(folds.test),
            np.array([group.get(name, -1) for name in names])[subject[rows]],
        )
    elif isinstance(folds, spec.SubjectPosition):
        # Positions are counted before any class is dropped, so that variants keep the same folds.
        labelled = table["expression"].present() if "expression" in table.columns else slice(None)
        everyone = np.union1d(subject[labelled], subject[rows])
        count, tested = folds.k, np.searchsorted(everyone, subject[rows]) % folds.k
    else:
        distinct, tested = np.unique(subject[rows], return_inverse=True)
        count = len(distinct)
    return count, tested_in(tested[None], count)
