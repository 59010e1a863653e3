"""A split: some rows, their targets, and the role of each row in each fold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ferdata.manifests.protocols import Metric, Protocol
from ferdata.splits.table import Table
from ferdata.splits.targets import Target
from ferdata.store import Array, Rows

ROLES = ("train", "val", "test")
TRAIN, VAL, TEST, UNUSED = 0, 1, 2, -1


@dataclass(frozen=True)
class Split:
    name: str
    tables: tuple[Table, ...]
    source: Array  # the table of each row
    rows: Rows  # within that table
    target: Target
    count: int  # of folds
    roles: Callable[
        [int], Array
    ]  # of every row, in one fold; computed on demand, as there can be thousands
    comparable: bool = False  # whether results belong beside those published under the name
    protocol: Protocol | None = None  # that chose the rows and targets
    seed: int | None = None
    notes: tuple[str, ...] = ()
    variant: bool = False  # whether its name says something that its protocol's does not

    @classmethod
    def of(cls, table: Table, rows: Rows, target: Target, **fields: Any) -> "Split":
        """A split of one table."""
        return cls(
            tables=(table,), source=np.zeros(len(rows), np.int8), rows=rows, target=target, **fields
        )

    @property
    def metric(self) -> Metric:
        """The protocol's own, or the usual one for the kind of target."""
        if self.protocol and self.protocol.metric:
            return self.protocol.metric
        usual = {
            "AU presence": Metric(name="f1"),
            "AU intensity": Metric(name="icc"),
            "continuous": Metric(name="rmse"),
        }
        return usual.get(self.target.kind, Metric())

    def as_variant(self, suffix: str) -> "Split":
        return replace(self, name=f"{self.name}-{suffix}", comparable=False, variant=True)

    def text(self, name: str) -> Array:
        """A text column for the split's rows; empty where a table lacks it."""
        texts = np.full(len(self.rows), "", object)
        for index, table in enumerate(self.tables):
            own = self.source == index
            if name == "dataset":
                texts[own] = table.dataset
            elif name in table.columns:
                texts[own] = table[name].array(self.rows[own])
        return texts


def tested_in(folds: Array, k: int) -> Callable[[int], Array]:
    """Roles from the fold that tests each row: `folds` has a row for each repeat of k folds."""
    return lambda fold: np.where(folds[fold // k] == fold % k, TEST, TRAIN).astype(np.int8)
