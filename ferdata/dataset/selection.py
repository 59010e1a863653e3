"""Some rows of a file, with their targets: the state behind every view."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ferdata.errors import FerdataError
from ferdata.manifests import Protocol
from ferdata.splits import Table, Target, stored_target
from ferdata.store import Array, Column, Rows, Store


@dataclass(frozen=True)
class Selection:
    store: Store
    chosen: Rows | None = None  # None for all, which keeps a pickle small
    target: Target | None = None
    protocol: Protocol | None = None  # that the target comes from

    def __len__(self) -> int:
        return self.store.size if self.chosen is None else len(self.chosen)

    def rows(self, positions: Rows | None = None) -> Rows:
        """The file's rows at some positions in the selection, by default at all."""
        if positions is None:
            return np.arange(len(self)) if self.chosen is None else self.chosen
        return positions if self.chosen is None else self.chosen[positions]

    def take(self, positions: Rows) -> "Selection":
        return replace(
            self, chosen=self.rows(positions), target=self.target and self.target.select(positions)
        )

    def names(self) -> list[str]:
        own = [] if self.target is None or self.target.kind == "none" else ["target"]
        return [*self.store.columns, *own]

    def column(self, name: str) -> Column:
        if name not in self.store.columns:
            advice = (
                " A target comes with a split: see `split` and `folds`." if name == "target" else ""
            )
            raise FerdataError(
                f"There is no column {name!r}. There are {', '.join(self.names())}.{advice}"
            )
        return self.store.columns[name]

    def values(self, name: str, positions: Rows) -> Array:
        if name == "target" and self.target:
            return self.target.values[positions]
        return self.column(name).array(self.rows(positions))

    def labels(self) -> Target:
        """The split's target or, outside a split, the main stored label."""
        if self.target:
            return self.target
        for name in ("expression", "compound"):
            if column := self.store.columns.get(name):
                return Target("class", column.classes, column.values[self.rows()])
        return stored_target(self.table())

    def table(self) -> Table:
        """What splits are made from."""
        store, columns = self.store, self.store.columns
        store.require_unchanged()
        if self.chosen is not None:
            columns = {
                n: c.select(self.chosen)
                for n, c in columns.items()
                if not c.path.startswith("geometry/")
            }
        about = store.metadata
        return Table(
            columns, about.dataset, about.release, about.fingerprint, about.licence, _LeftOut(self)
        )

    def positions(self, key: Any) -> Rows:
        """From a slice, a mask or a list of positions. A missing value in a mask counts as false."""
        if isinstance(key, slice):
            return np.arange(*key.indices(len(self)))
        if str(getattr(key, "dtype", "")) in ("boolean", "bool[pyarrow]"):
            key = key.to_numpy(dtype=bool, na_value=False)
        values = np.asarray(key)
        if values.ndim != 1 or (values.size and values.dtype.kind not in "biu"):
            advice = (
                f" For a column, use ds.array({key!r}) or ds.table." if isinstance(key, str) else ""
            )
            raise TypeError(f"Index with a number, a slice, a mask or a list of numbers.{advice}")
        if values.dtype == bool:
            if len(values) != len(self):
                raise IndexError(f"The mask has {len(values):,} values for {len(self):,} samples.")
            return np.flatnonzero(values)
        if values.size and not -len(self) <= int(values.min()) <= int(values.max()) < len(self):
            raise IndexError(f"An index is out of range for {len(self):,} samples.")
        return values.astype(np.intp) % max(len(self), 1)


@dataclass(frozen=True)
class _LeftOut:
    selection: Selection

    def __contains__(self, id_: object) -> bool:
        store = self.selection.store
        rows = np.flatnonzero(store.columns["id"].equals(str(id_)))
        return not np.isin(rows, self.selection.rows()).all() or id_ in store.excluded()
