"""A split: some rows, their targets, and the role of each row in each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, overload

import numpy as np

from ferdata.errors import ArgumentError, FerdataError, RowError
from ferdata.manifests.protocols import Across, Metric, Protocol
from ferdata.own_data import TableLike
from ferdata.paths import PathLike
from ferdata.splits import imbalance, retargeting, saving
from ferdata.splits.balance import Balance, balance_of, describe
from ferdata.splits.roles import ROLES, TEST, TRAIN, UNUSED, VAL, ListedRoles, Roles
from ferdata.store import Array
from ferdata.table import Table, Target
from ferdata.wording import counted

_USUAL_METRICS = {
    "AU presence": Metric(name="f1"),
    "AU intensity": Metric(name="icc"),
    "continuous": Metric(name="rmse"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Folds[Data: Table](Sequence["Fold[Data]"]):
    """The folds of a split. Printing it shows their sizes and balance.

    Attributes:
        name: The protocol's, or one such as `5-fold`.
        data: All the rows of the split, as a view with their targets.
        comparable: Whether results belong beside those published under the name.
        notes: What was left out, and why it is not comparable.
    """

    name: str
    data: Data
    roles: Roles
    comparable: bool = False
    notes: tuple[str, ...] = ()
    seed: int | None = None
    is_variant: bool = False  # whether its name says something that its protocol's does not
    first_number: int = 0  # of its first fold, where it is one fold of a larger split
    read_from: tuple[Path, ...] = ()
    true_target: Target | None = None  # where the training rows have been given others

    def __dir__(self) -> list[str]:
        return ["balance", "classes", "comparable", "data", "metric", "name", "notes", "save"]

    def __repr__(self) -> str:
        return describe(self.summary())

    def __len__(self) -> int:
        return len(self.roles)

    @overload
    def __getitem__(self, index: int) -> Fold[Data]: ...
    @overload
    def __getitem__(self, index: slice) -> list[Fold[Data]]: ...
    def __getitem__(self, index: Any) -> Fold[Data] | list[Fold[Data]]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        if not isinstance(index, int | np.integer):
            raise ArgumentError(f"A fold is chosen by its number, as in folds[0], not {index!r}.")
        if not -len(self) <= index < len(self):
            raise RowError(f"{self.name} has {counted(len(self), 'fold')}, numbered from 0.")
        number = int(index) % len(self)
        roles = np.where(self.data.labels().usable(), self.roles[number], UNUSED)
        train, val, test = (self.view(roles == role) for role in (TRAIN, VAL, TEST))
        return Fold(train, val, test, self.classes, self.name, self.comparable, self, number)

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the target's codes or columns."""
        return self.data.labels().classes

    @property
    def metric(self) -> Metric:
        """The protocol's own, or the usual one for the kind of target."""
        if self.protocol and self.protocol.metric:
            return self.protocol.metric
        return _USUAL_METRICS.get(self.data.labels().kind, Metric())

    def balance(self) -> Balance:
        """How many rows of each label each fold tests, and the imbalance of that."""
        return balance_of(self.data.labels(), self.roles)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the split.

        Args:
            path: A name that ends in .csv or .json.
            force: Replace an existing file.
        """
        if self.true_target is not None:
            raise FerdataError("A split file holds no targets of your own. Save the fold's split.")
        header = saving.Header(
            self.name, self.comparable, self.seed, self.metric, self.notes, self.is_variant
        )
        saving.save_split(header, self.data, self.roles, path, self.inputs(), force)

    @property
    def protocol(self) -> Protocol | None:
        """The one that chose the rows and targets."""
        return self.data.protocol

    def inputs(self) -> list[Path]:
        return [*(file.path for file in self.data.files), *self.read_from]

    def as_variant(self, suffix: str) -> Self:
        return replace(self, name=f"{self.name}-{suffix}", comparable=False, is_variant=True)

    def only(self, number: int) -> Self:
        """One of the folds, as a split of its own."""
        if len(self) == 1:
            return self
        roles = self.roles[number]
        used = roles != UNUSED
        alone = replace(
            self, data=self.data.take(used), roles=ListedRoles(roles[used]), first_number=number
        )
        return alone.as_variant(f"fold-{number}")

    def summary(self) -> dict[str, Any]:
        balance, folds = self.balance(), []
        for sizes, counts in zip(self.roles.sizes().tolist(), balance.counts.tolist(), strict=True):
            tested = dict(zip(balance.labels, counts, strict=True))
            folds.append({**dict(zip(ROLES, sizes, strict=True)), "tested": tested})
        return {
            "name": self.name,
            "protocol": self.protocol.name if self.protocol else None,
            "comparable": self.comparable,
            "samples": len(self.data),
            "metric": self.metric,
            "seed": self.seed,
            "imbalance": balance.imbalance,
            "folds": folds,
            "notes": self.notes,
        }

    def view(self, positions: Array) -> Data:
        """Some rows of one role, by their positions or by a mask."""
        view = self.data.take(positions)
        if not (self.protocol and isinstance(self.protocol.folds, Across)):
            return view
        # Across datasets each role is of one file, and keeps all of that file's columns.
        files = np.unique(view.file_numbers()).tolist() or [0]
        if len(files) > 1:
            raise FerdataError(f"One role of {self.name} holds rows of both datasets.")
        return view.in_one_file(files[0])


@dataclass(frozen=True, eq=False, repr=False)
class Fold[Data: Table]:
    """Three views, whose samples have a `target`. Weights and resampling see `train` only.

    Attributes:
        classes: The names of the target's codes or columns.
        protocol: The name of the split.
        comparable: Whether the split's results belong beside the published ones.
        folds: The split that it is part of.
        number: Its place in that split, from 0.
    """

    train: Data
    val: Data
    test: Data
    classes: tuple[str, ...]
    protocol: str
    comparable: bool
    folds: Folds[Data]
    number: int

    def __repr__(self) -> str:
        sizes = f"{len(self.train):,} train, {len(self.val):,} val, {len(self.test):,} test"
        return f"<fold of {self.protocol}: {sizes}>"

    def with_targets(self, table: TableLike) -> Fold[Data]:
        """The fold with other targets on its training rows. Its score says so.

        Args:
            table: A CSV, DataFrame or dict with `id`, and either `target` with class names or a
                column for each class, unit or dimension. Rows that it lacks keep their targets.
        """
        split, training = self._alone()
        target = retargeting.with_given(split.data, training, table)
        return _retargeted(split, target, "own-targets", "The training targets were replaced.")

    def with_label_noise(self, share: float, *, seed: int = 0) -> Fold[Data]:
        """The fold with wrong classes on some of its training rows. Its score says so.

        Args:
            share: The probability with which each becomes one of the other classes.
            seed: Chooses the rows and their classes.
        """
        split, training = self._alone()
        target = retargeting.with_noise(split.data, training, share, seed)
        note = f"The training labels have {100 * share:g}% noise, from seed {seed}."
        return _retargeted(split, target, f"noise-{share:g}", note)

    def _alone(self) -> tuple[Folds[Data], Array]:
        split = self.folds.only(self.number)
        return split, np.flatnonzero((split.roles[0] == TRAIN) & split.data.labels().known())

    def class_weights(self) -> Array:
        """Inverse frequencies, under which every class weighs the same in a loss."""
        return imbalance.class_weights(self.train.labels())

    def au_weights(self) -> Array:
        """The inverse of each action unit's positive rate, scaled to sum to the number of units."""
        return imbalance.au_weights(self.train.labels())

    def downsampled(self, most: int | None = None, *, seed: int = 0) -> Data:
        """The training rows, with fewer of the common classes.

        Args:
            most: The rows to keep of each class; by default, as many as the smallest has.
            seed: Chooses them.
        """
        return self.train.take(imbalance.downsampled(self.train.labels(), most, seed))

    def upsampled(self, *, seed: int = 0) -> Data:
        """The training rows, with each class repeated up to the size of the largest.

        Args:
            seed: Chooses the rows that come once more than the rest of their class.
        """
        return self.train.take(imbalance.upsampled(self.train.labels(), seed))


def _retargeted[Data: Table](
    split: Folds[Data], target: Target, name: str, note: str
) -> Fold[Data]:
    changed = replace(
        split,
        data=split.data.with_target(target, split.protocol),
        notes=(*split.notes, note),
        true_target=split.true_target or split.data.labels(),
    )
    return changed.as_variant(name)[0]
