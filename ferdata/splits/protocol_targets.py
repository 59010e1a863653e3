"""The target that a protocol gives each row."""

from dataclasses import replace
from importlib import import_module

import numpy as np

from ferdata import manifests
from ferdata.errors import FerdataError
from ferdata.manifests import protocols as spec
from ferdata.store import Array, Column
from ferdata.table import Table, Target
from ferdata.wording import some


def protocol_target(table: Table, protocol: spec.Protocol) -> Target:
    """For every row, and missing where it has none."""
    match rule := protocol.target:
        case spec.Classes():
            return _classes(table, rule, protocol.rows)
        case spec.Votes():
            return _from_votes(table, rule, protocol.folds)
        case spec.Intensity():
            return _action_units(table, "au_intensity", rule.action_units)
        case spec.Presence(threshold=None):
            return _action_units(table, "au_presence", rule.action_units)
        case spec.Presence():
            levels = _action_units(table, "au_intensity", rule.action_units)
            present = np.where(levels.values < 0, -1, levels.values >= rule.threshold)
            return Target("AU presence", levels.classes, present.astype(np.int8))
        case spec.Dimensions():
            return Target.of_columns([needed(table, "valence"), needed(table, "arousal")])
    target = table.stored_target()
    if protocol.rows.frames != "all" and target.kind == "class":
        target = Target.of_columns([_peak_class(table, needed(table, table.main_labels[0]))])
    return target.with_classes(target.occurring())


def needed(table: Table, name: str) -> Column:
    """A column that a protocol cannot do without."""
    if table.has(name):
        return table.column(name)
    advice = f"It has {', '.join(table.stored_names)}."
    manifest = manifests.find(table.name)
    for supplement, facts in manifest.supplements.items() if manifest else ():
        if f"labels/{name}" in facts.columns:
            advice = f"Get it with `ferdata fetch {supplement}`, and convert the two together."
    raise FerdataError(f"This copy of {table.name} has no `{name}`. {advice}")


def peaks(table: Table, label: Column) -> Array:
    """For each row, the position of its sequence's last frame with a class other than neutral.

    It is -1 where the sequence has none.
    """
    _, sequence = np.unique(needed(table, "sequence").values, return_inverse=True)
    shows_a_class = label.present() & ~label.equals("neutral") & table.column("sequence").present()
    candidates = np.flatnonzero(shows_a_class)
    by_frame = candidates[needed(table, "frame").values[candidates].argsort(kind="stable")]
    last = np.full(len(table), -1)
    np.maximum.at(last, sequence[by_frame], np.arange(len(by_frame)))
    return np.asarray(np.append(by_frame, [-1])[last[sequence]])


def class_column(table: Table, protocol: spec.Protocol) -> Column:
    """The one that says where a sequence peaks."""
    if isinstance(protocol.target, spec.Classes):
        return needed(table, protocol.target.column)
    is_class = table.stored_target().kind == "class"
    return needed(table, table.main_labels[0] if is_class else "expression")


def _peak_class(table: Table, label: Column) -> Column:
    return replace(label, values=np.append(label.values, [-1])[peaks(table, label)])


def _classes(table: Table, rule: spec.Classes, rows: spec.RowRule) -> Target:
    column = needed(table, rule.column)
    if column.is_text:
        names, codes = np.unique(column.array(), return_inverse=True)
        column = replace(column, values=codes, attrs={"classes": names.tolist()})
    known = column.classes if column.values.ndim == 1 else ()
    if unknown := [name for name in rule.classes if name not in known]:
        raise FerdataError(
            f"`{rule.column}` has no class {some(unknown)}. It has {', '.join(known) or 'none'}."
        )
    if rows.frames != "all":
        column = _peak_class(table, column)
    target = Target.of_columns([column]).with_classes(rule.classes)
    if rows.first_frame_as_neutral:
        first = target.known() & (needed(table, "frame").values == 1)
        target.values[first] = rule.classes.index("neutral")
    return target


def _action_units(table: Table, name: str, units: tuple[int, ...]) -> Target:
    column = needed(table, name)
    stored = column.attrs["action_units"]
    if unknown := [unit for unit in units if unit not in stored]:
        raise FerdataError(
            f"{table.name} does not code AU {some(unknown)}. It codes {some(stored, 99)}."
        )
    return Target.of_columns([column]).with_classes([f"AU{unit}" for unit in units])


def _from_votes(table: Table, rule: spec.Votes, folds: spec.FoldRule) -> Target:
    manifest = manifests.find(table.name)
    if not manifest or not manifest.votes:
        raise FerdataError(f"{table.name} has no rules for making a target from votes.")
    rules = import_module(f"ferdata.adapters.{manifest.votes}")
    training = np.zeros(len(table), bool)
    for name in folds.train if isinstance(folds, spec.Partitions) else ["train"]:
        training |= needed(table, "partition").equals(name)
    target: Target = rules.target(needed(table, rule.column or rules.COLUMN), rule.rule, training)
    return target
