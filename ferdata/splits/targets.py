"""What is to be predicted for each row."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ferdata.errors import FerdataError
from ferdata.manifests import protocols as spec
from ferdata.splits import votes
from ferdata.splits.table import Table
from ferdata.store import Array
from ferdata.wording import some

Kind = Literal[
    "class", "drawn class", "distribution", "AU presence", "AU intensity", "continuous", "none"
]
_BINS = 5


@dataclass(frozen=True)
class Target:
    """`values` are codes from 0 into `classes`, or have a column for each of them."""

    kind: Kind
    classes: tuple[str, ...]
    values: Array
    label: Array | None = None  # the one class of each row, where the values are weights

    def select(self, rows: Array) -> "Target":
        return replace(
            self, values=self.values[rows], label=None if self.label is None else self.label[rows]
        )

    def known(self) -> Array:
        """Which rows have a target."""
        if self.codes is not None:
            return self.codes >= 0
        return np.asarray(
            (~np.isnan(self.values) if self.kind == "continuous" else self.values >= 0).any(1)
        )

    @property
    def codes(self) -> Array | None:
        return self.values if self.kind == "class" else self.label

    def strata(self) -> tuple[list[str], Array]:
        """The labels to balance, and which of them each row has."""
        if self.codes is not None:
            return list(self.classes), self.codes[:, None] == np.arange(len(self.classes))
        if self.kind == "AU intensity":
            names = [f"{name}>={level}" for level in (1, 3) for name in self.classes]
            return names, np.hstack([self.values >= 1, self.values >= 3])
        if self.kind != "continuous":
            return list(self.classes), self.values > 0
        names, columns = [], []
        for name, values in zip(self.classes, self.values.T, strict=True):
            edges = _bin_edges(values)
            bins = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right") - 1)
            names += [f"{name}>={edge:g}" for edge in edges]
            columns.append(bins[:, None] == np.arange(len(edges)))
        return names, np.hstack(columns)


def _bin_edges(values: Array) -> Array:
    """The least value of each of up to five bins, which are as equally full as ties allow."""
    ranked = np.sort(values[~np.isnan(values)])
    edges, start = [], 0
    while start < len(ranked):
        edges.append(ranked[start])
        # A value that most rows share fills one bin, and the rest must still get theirs.
        past_ties = int(np.searchsorted(ranked, ranked[start], side="right"))
        start = max(past_ties, start + (len(ranked) - start) // (_BINS - len(edges) + 1))
    return np.array(edges)


def no_target(count: int) -> Target:
    return Target("none", (), np.zeros((count, 0), np.int8))


def stored_target(table: Table, among: Array | slice = slice(None)) -> Target:
    """Every row's main label, over the classes that occur `among` some rows."""
    for name in ("expression", "compound"):
        if name in table.columns:
            column = table[name]
            present = np.unique(column.values[among])
            return _classes(
                table, name, tuple(column.classes[code] for code in present if code >= 0)
            )
    if "au_presence" in table.columns:
        return _units(
            table, "au_presence", table["au_presence"].attrs["action_units"], "AU presence"
        )
    return no_target(len(table))


def protocol_target(table: Table, protocol: spec.Protocol) -> Target:
    """The target of every row, missing where it has none."""
    match wanted := protocol.target:
        case spec.Classes():
            return _classes(table, wanted.column, wanted.classes, protocol.rows)
        case spec.Votes():
            return _voted(table, wanted, protocol.folds)
        case spec.Intensity():
            return _units(table, "au_intensity", wanted.action_units, "AU intensity")
        case spec.Presence(threshold=None):
            return _units(table, "au_presence", wanted.action_units, "AU presence")
        case spec.Presence():
            levels = _units(table, "au_intensity", wanted.action_units, "AU presence")
            return replace(
                levels,
                values=np.where(levels.values < 0, -1, levels.values >= wanted.threshold).astype(
                    np.int8
                ),
            )
        case spec.Dimensions():
            names = ("valence", "arousal")
            return Target(
                "continuous", names, np.stack([table[name].values for name in names], axis=1)
            )
    return stored_target(table)


def _classes(
    table: Table, name: str, classes: tuple[str, ...], rows: spec.Selection | None = None
) -> Target:
    of_sequence = rows is not None and rows.frames != "all" and name == "expression"
    column = table["sequence_expression" if of_sequence else name]
    if unknown := [c for c in classes if c not in column.classes]:
        raise FerdataError(
            f"`{name}` has no class {some(unknown)}. It has {', '.join(column.classes) or 'none'}."
        )
    codes = np.array([*(classes.index(c) if c in classes else -1 for c in column.classes), -1])[
        column.values
    ]
    if rows and rows.first_frame_as_neutral:
        codes[(codes >= 0) & (table["frame"].values == 1)] = classes.index("neutral")
    return Target("class", classes, codes)


def _units(table: Table, name: str, units: tuple[int, ...], kind: Kind) -> Target:
    stored = table[name].attrs["action_units"]
    if unknown := [unit for unit in units if unit not in stored]:
        raise FerdataError(
            f"{table.dataset} does not code AU {some(unknown)}. It codes {some(stored, 99)}."
        )
    return Target(
        kind,
        tuple(f"AU{u}" for u in units),
        table[name].values[:, [stored.index(u) for u in units]],
    )


def _voted(table: Table, wanted: spec.Votes, folds: spec.Folds) -> Target:
    column = table[wanted.column]
    if len(column.classes) != votes.EMOTIONS + 2 or column.values.ndim != 2:
        raise FerdataError(
            f"`{wanted.column}` does not hold FER+ votes. Use votes or trainer_votes."
        )
    weights = votes.vote_targets(column.values, "majority")
    training = np.zeros(len(table), bool)
    if wanted.rule != "majority":
        for name in folds.train if isinstance(folds, spec.Partitions) else ["train"]:
            training |= table["partition"].equals(name)
        weights[training] = votes.vote_targets(column.values[training], wanted.rule)
    kept, classes = weights.any(1), column.classes[: votes.EMOTIONS]
    label = np.where(kept, weights.argmax(1), -1)
    if wanted.rule == "majority":
        return Target("class", classes, label)
    weights[kept & training] = votes.as_trained(weights[kept & training], wanted.rule)
    weights[~training] = weights[~training] > 0
    return Target(
        "drawn class" if wanted.rule == "probability" else "distribution", classes, weights, label
    )
