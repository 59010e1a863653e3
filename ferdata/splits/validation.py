"""Carving a validation set out of each fold's training rows."""

from dataclasses import replace
from numbers import Real

import numpy as np

from ferdata.errors import FerdataError, require_whole
from ferdata.linking import linked
from ferdata.randomness import RandomGenerator
from ferdata.splits.folds import Folds
from ferdata.splits.roles import TRAIN, VAL, Roles
from ferdata.splits.search import assign
from ferdata.splits.subject_folds import group_counts
from ferdata.store import Array, Rows
from ferdata.table import Table

_PARTS = 1000
_EFFORT = 60  # shared among the folds


def with_validation[Data: Table](
    folds: Folds[Data], fraction: float | None, seed: int, groups: Array | None = None
) -> Folds[Data]:
    """Rows of one of the `groups`, by default of one subject, stay on one side."""
    require_whole("A seed", seed, 0)
    if fraction is None:
        return folds
    if not isinstance(fraction, Real) or not 0 < fraction < 1:
        raise FerdataError(
            f"The validation share is a fraction between 0 and 1, such as 0.1, not {fraction!r}."
        )
    if (folds.roles[0] == VAL).any():
        raise FerdataError(f"{folds.name} has a published validation set already. Leave out --val.")
    if not (folds.roles[0] == TRAIN).any():
        raise FerdataError(f"{folds.name} has no training rows to carve a validation set from.")
    groups = _subjects_or_rows(folds.data) if groups is None else groups
    roles = _WithValidation(folds.roles, folds.data, groups, fraction, seed)
    roles[0]  # a fault shows now, and not in the loop over the folds
    return replace(folds, roles=roles, seed=seed)


class _WithValidation(Roles):
    """The choice depends on ids and labels alone, so that every copy of a dataset gives the same.

    Only then do exact copies of an image, which a file of labels cannot tell, move to one side.
    """

    def __init__(self, base: Roles, data: Table, groups: Array, fraction: float, seed: int) -> None:
        self._base, self._groups, self._seed = base, groups, seed
        self._strata = data.labels().strata()[1]
        self._images = _first_copies(data)
        self._held = min(max(round(fraction * _PARTS), 1), _PARTS - 1)
        self._carved: dict[int, Array] = {}  # as bits, which is enough for thousands of folds

    def __len__(self) -> int:
        return len(self._base)

    def __getitem__(self, fold: int) -> Array:
        roles = self._base[fold].copy()
        training = np.flatnonzero(roles == TRAIN)
        if fold not in self._carved:
            self._carved[fold] = np.packbits(self._carve(fold, training))
        roles[training[np.unpackbits(self._carved[fold], count=len(training)) == 1]] = VAL
        return roles

    def _carve(self, fold: int, training: Rows) -> Array:
        """A mask of the training rows that validate."""
        distinct, group = np.unique(self._groups[training], return_inverse=True)
        _, first, image = np.unique(self._images[training], return_index=True, return_inverse=True)
        leader = linked(len(distinct), group, group[first][image])
        if len(np.unique(leader)) < 2:
            raise FerdataError(
                f"Fold {fold} trains on one subject or image, which cannot also validate."
            )
        labels = self._strata.shape[1]
        # The size counts as much as all labels together: it is what was asked for.
        importance = np.array([1] * labels + [max(labels, 1)])
        sides = assign(
            group_counts(group, self._strata[training]),
            importance,
            [_PARTS - self._held, self._held],
            RandomGenerator(self._seed, fold),
            _EFFORT // len(self) + 1,
        )
        validates = sides[leader] == 1
        if validates.all() or not validates.any():  # the copies emptied a side
            validates = leader == leader.max()
        return np.asarray(validates[group])


def _subjects_or_rows(table: Table) -> Array:
    groups = table.codes("subject")
    if (groups < 0).any():
        _, by_id = np.unique(table.column("id").values, return_inverse=True)
        groups = np.where(groups < 0, groups.max() + 1 + by_id, groups)
    return groups


def _first_copies(table: Table) -> Array:
    """For each row, the first one with exactly its image."""
    hashes = table.text_column("image_hash")
    _, first, inverse = np.unique(hashes.values, return_index=True, return_inverse=True)
    return np.where(hashes.present(), first[inverse], np.arange(len(table)))
