"""What is to be predicted for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ferdata.store import Array, Column

Kind = Literal[
    "class", "drawn class", "distribution", "AU presence", "AU intensity", "continuous", "none"
]
_BINS = 5


@dataclass(frozen=True, eq=False)
class Target:
    """`values` are codes from 0 into `classes`, or have a column for each of them."""

    kind: Kind
    classes: tuple[str, ...]
    values: Array
    likeliest: Array | None = None  # the one class of each row, where the values are weights

    @classmethod
    def none(cls, count: int) -> Target:
        return cls("none", (), np.zeros((count, 0), np.int8))

    @classmethod
    def of_columns(cls, columns: Sequence[Column]) -> Target:
        """From one column of classes or action units, or from any number of dimensions."""
        first = columns[0]
        label_type = first.attrs.get("label_type")
        if label_type in ("AU presence", "AU intensity") and first.values.dtype.kind != "f":
            return cls(label_type, first.classes, first.array())
        if first.values.ndim == 2:
            return cls("continuous", first.classes, first.array())
        if first.classes:
            return cls("class", first.classes, first.values.astype(np.int64))
        names = tuple(column.name for column in columns)
        return cls("continuous", names, np.column_stack([column.values for column in columns]))

    @classmethod
    def joined(cls, targets: Sequence[Target]) -> Target:
        """End to end. They have one kind and the same classes."""
        values = np.concatenate([target.values for target in targets])
        likeliest = [target.likeliest for target in targets if target.likeliest is not None]
        return replace(
            targets[0], values=values, likeliest=np.concatenate(likeliest) if likeliest else None
        )

    @property
    def codes(self) -> Array | None:
        """One class for each row, if the target has that."""
        return self.values if self.kind == "class" else self.likeliest

    def select(self, rows: Array) -> Target:
        likeliest = None if self.likeliest is None else self.likeliest[rows]
        return replace(self, values=self.values[rows], likeliest=likeliest)

    def known(self) -> Array:
        """Which rows have a target."""
        if self.codes is not None:
            return self.codes >= 0
        if self.kind == "continuous":
            return np.asarray(~np.isnan(self.values).all(1))
        return np.asarray((self.values >= 0).any(1))

    def usable(self) -> Array:
        """Which rows a split may hold: those with a target or, where there are no labels, all."""
        return np.ones(len(self.values), bool) if self.kind == "none" else self.known()

    def occurring(self) -> tuple[str, ...]:
        """The classes that some row has; of any other kind of target, all the columns."""
        if self.kind != "class":
            return self.classes
        return tuple(self.classes[code] for code in np.unique(self.values) if code >= 0)

    def value_range(self) -> tuple[Array, Array]:
        """Of each column of intensities or dimensions. A dimension spans -1 to 1 at least."""
        if self.kind == "AU intensity":
            return np.zeros(len(self.classes)), np.full(len(self.classes), 5)
        return np.nanmin(self.values, 0, initial=-1), np.nanmax(self.values, 0, initial=1)

    def with_classes(self, classes: Sequence[str]) -> Target:
        """The same labels under another list of names. A class that it lacks becomes unknown."""
        classes = tuple(classes)
        if classes == self.classes:
            return self
        if self.codes is None:
            columns = [self.classes.index(name) for name in classes]
            return Target(self.kind, classes, self.values[:, columns])
        new_codes = [classes.index(name) if name in classes else -1 for name in self.classes]
        return Target("class", classes, np.array([*new_codes, -1])[self.codes])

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
            bins = np.searchsorted(edges, values, side="right") - 1
            bins[np.isnan(values)] = -1
            names += [f"{name}>={edge:g}" for edge in edges]
            columns.append(bins[:, None] == np.arange(len(edges)))
        return names, np.hstack(columns)


def _bin_edges(values: Array) -> Array:
    """The least value of each of up to five bins, which are as equally full as ties allow."""
    ranked = np.sort(values[~np.isnan(values)])
    edges, start = [], 0
    while start < len(ranked):
        edges.append(ranked[start])
        bins_left = _BINS - len(edges) + 1
        # A value that most rows share fills one bin, and the rest must still get theirs.
        past_ties = int(np.searchsorted(ranked, ranked[start], side="right"))
        start = max(past_ties, start + (len(ranked) - start) // bins_left)
    return np.array(edges)
