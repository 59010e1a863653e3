"""A user's table as the columns of a file."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ferdata import delimited, manifests
from ferdata.errors import FerdataError
from ferdata.own_data import geometry, labels, roles
from ferdata.own_data.user_table import UserTable, canonical, is_number
from ferdata.store import Array, Column, text_array
from ferdata.table import Target
from ferdata.vocabulary import CODES, EXPRESSIONS, PARTITIONS
from ferdata.wording import some

# The format and the batches give these names a meaning of their own.
_RESERVED = (
    *("id", "image", "image_hash", "target", "dataset", "flipped", "split", "file", "subject"),
    *("sequence", "frame", "partition", "expression", "compound", "box", "landmarks"),
    *("native_code", "au_presence", "au_intensity", "licence", "citation"),
)
_LABEL_TYPES = {"AU presence": "au_presence", "AU intensity": "au_intensity"}


class OwnColumns:
    """Every column of a table but its ids and images, in the table's order of rows.

    Attributes:
        columns: By their stored names.
        main_labels: Those of them to learn from.
        taken: For each of them, the table's columns that it was made from.
    """

    def __init__(
        self,
        table: UserTable,
        named: Mapping[str, str | None],
        target: str | Sequence[str],
        origin: str,
        skip: Sequence[str],
    ) -> None:
        self._table, self._named, self._origin = table, named, origin
        self._unused = [name for name in table.columns if name not in skip]
        self.columns: dict[str, Column] = {}
        self.taken: dict[str, list[str]] = {}
        self._add_samples()
        self._add_geometry()
        self._add_action_units()
        self.main_labels = self._add_target(roles.target_columns(table, target))
        for name in labels.DIMENSIONS:
            if (column := table.find(name)) in self._unused:
                self._add_dimension(column)
        for column in list(self._unused):
            self._add_attribute(column)

    def summary(self) -> list[str]:
        return [f"{name} from {some(columns)}" for name, columns in self.taken.items()]

    def _add(self, path: str, values: Array, sources: Sequence[str], **attrs: Any) -> str:
        if not path.startswith("samples/"):
            attrs["origin"] = self._origin
        column = Column(path, values, attrs)
        if column.name in self.columns:
            both = [*self.taken[column.name][:1], *sources[:1]]
            raise FerdataError(
                f"{self._table.name} has the columns {' and '.join(both)}, which would both be "
                f"stored as {column.name}. Rename one."
            )
        self.columns[column.name], self.taken[column.name] = column, list(sources)
        self._unused = [name for name in self._unused if name not in sources]
        return column.name

    def _add_samples(self) -> None:
        table = self._table
        if column := roles.column_for("subject", table, self._named):
            self._add("samples/subject", roles.subjects_of(table, column), [column])
        if column := roles.column_for("sequence", table, self._named):
            self._add("samples/sequence", self._sequences(column), [column])
        if column := roles.column_for("frame", table, self._named):
            self._add_frames(column)
        if column := roles.column_for("partition", table, self._named):
            self._add_partitions(column)

    def _sequences(self, column: str) -> Array:
        names, codes = self._table.names(column, merge_numbers=True)
        sequences = text_array(names)[codes]
        if "subject" not in self.columns:
            return np.asarray(sequences)
        # Where each subject has a sequence 1, these are different sequences.
        subjects = self.columns["subject"].values
        with_subject = np.where(sequences == b"", b"", subjects + b"/" + sequences)
        shared = len(np.unique(with_subject)) > len(np.unique(sequences))
        return np.asarray(with_subject if shared else sequences)

    def _add_frames(self, column: str) -> None:
        if labels.holds_names(self._table, column) and not self._named.get("frame"):
            return  # such as the names of the frames' files
        frames = np.nan_to_num(self._table.numbers(column), nan=-1)
        if (odd := np.flatnonzero((frames % 1 != 0) | (frames < -1) | (frames >= 2**31))).size:
            raise self._table.error(int(odd[0]), f"{frames[odd[0]]:g} is no frame number.")
        self._add("samples/frame", frames.astype(np.int32), [column])

    def _add_partitions(self, column: str) -> None:
        names, codes = self._table.names(column)
        unknown = [name for name in names if name and name.lower() not in PARTITIONS]
        if not unknown:
            partitions = text_array(PARTITIONS.get(name.lower(), "") for name in names)
            self._add("samples/partition", partitions[codes], [column])
        elif self._named.get("partition") or len(unknown) < len(set(names) - {""}):
            row = int((codes == names.index(unknown[0])).argmax())
            raise self._table.error(row, f"{unknown[0]!r} is no partition. Use train, val or test.")

    def _add_geometry(self) -> None:
        sources: list[str] = []
        if landmarks := geometry.find_landmarks(self._table):
            sources, points = landmarks
            scheme = manifests.scheme_attributes(points.shape[1])
            self._add("geometry/landmarks", points.astype(np.float32), sources, **scheme)
        if boxes := geometry.find_boxes(self._table, sources):
            self._add("geometry/box", boxes[1].astype(np.float32), boxes[0])

    def _add_action_units(self) -> None:
        by_suffix: dict[str, dict[int, str]] = defaultdict(dict)
        for column in self._unused:
            if unit := roles.ACTION_UNIT.fullmatch(delimited.plain(column)):
                by_suffix[unit[2] or ""][int(unit[1])] = self._table.require(canonical(column))
        for by_unit in by_suffix.values():
            units, sources = zip(*sorted(by_unit.items()), strict=True)
            numbers = np.column_stack([self._table.numbers(column) for column in sources])
            coded = labels.action_units(numbers, sources)
            if coded is None:  # a detector's probabilities, or its intensities between the levels
                name, values, kind = "au_estimates", numbers.astype(np.float32), "dimensional"
            else:
                name, values, kind = _LABEL_TYPES[coded.kind], coded.values, coded.kind
            self._add(f"labels/{name}", values, sources, label_type=kind, action_units=units)
        if "au_intensity" in self.columns and "au_presence" not in self.columns:
            levels = self.columns["au_intensity"]
            attrs = {"label_type": "AU presence", "action_units": levels.attrs["action_units"]}
            presence = np.sign(levels.values)
            self._add("labels/au_presence", presence, self.taken["au_intensity"], **attrs)

    def _add_target(self, sources: list[str]) -> list[str]:
        """Return the stored names of the main label."""
        if not sources:
            return []
        for name in ("au_intensity", "au_presence", "au_estimates"):
            if set(sources) & set(self.taken.get(name, ())):
                return [name]
        names = [_stored_name(column) for column in sources]
        target = labels.target_of_columns(self._table, sources, names)
        if target.kind == "class":
            return [self._add_classes(target, sources[0])]
        if target.kind in _LABEL_TYPES:
            attrs = {"label_type": target.kind, "classes": target.classes}
            return [self._add("labels/label", target.values, sources, **attrs)]
        return [self._add_dimension(column) for column in sources]

    def _add_classes(self, target: Target, source: str) -> str:
        if not target.classes:
            raise FerdataError(f"{self._table.name} has no label in its column {source}.")
        if _are_expressions(target.classes):
            return self._add_expressions("expression", list(target.classes), target.values, source)
        name = "label" if delimited.plain(source) in _RESERVED else _stored_name(source)
        codes, classes = target.values.astype(np.int16), target.classes
        return self._add(f"labels/{name}", codes, [source], label_type="category", classes=classes)

    def _add_expressions(self, name: str, spellings: list[str], rows: Array, source: str) -> str:
        shared = [EXPRESSIONS.index(_shared_name(each)) if each else -1 for each in spellings]
        codes = np.array([*shared, -1], np.int8)[rows]
        attrs = {"label_type": "category", "classes": EXPRESSIONS}
        return self._add(f"labels/{name}", codes, [source], **attrs)

    def _add_dimension(self, column: str) -> str:
        values = self._table.numbers(column).astype(np.float32)
        path = f"labels/{_stored_name(column)}"
        return self._add(path, values, [column], label_type="dimensional")

    def _add_attribute(self, column: str) -> None:
        table, path = self._table, f"attributes/{_stored_name(column)}"
        if table.columns[column].dtype.kind == "T" and not _holds_only_numbers(table, column):
            names, codes = table.names(column, na_is_a_name=True)
            if _are_expressions(set(names) - {""}):  # such as a second rater's labels
                self._add_expressions(_stored_name(column), names, codes, column)
            else:
                self._add(path, text_array(names)[codes], [column])
        else:
            self._add(path, _narrowest(table.numbers(column)), [column])


def _shared_name(name: str) -> str:
    return canonical(name).replace("_", "-")


def _are_expressions(names: Collection[str]) -> bool:
    shared = set(map(_shared_name, names))
    return shared <= set(EXPRESSIONS) and not shared.isdisjoint(CODES)


def _stored_name(column: str) -> str:
    name = delimited.plain(column) or "column"
    return f"own_{name}" if name in _RESERVED or name.startswith("original_") else name


def _holds_only_numbers(table: UserTable, column: str) -> bool:
    """`007` is a code, and stays text."""
    cells = [cell for cell in table.names(column)[0] if cell]
    padded = any(cell[0] == "0" and cell[1:2].isdigit() for cell in cells)
    return all(map(is_number, cells)) and not padded


def _narrowest(numbers: Array) -> Array:
    """Integers only where no value would pass for the -1 that means missing."""
    known = numbers[~np.isnan(numbers)]
    if ((known % 1 == 0) & (known >= 0) & (known < 2**31)).all():
        return np.asarray(np.nan_to_num(numbers, nan=-1), np.int32)
    return numbers  # as doubles, which keep every digit of a timestamp
