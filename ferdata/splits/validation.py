"""Carving a validation set out of each fold's training rows."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ferdata.errors import FerdataError
from ferdata.randomness import RandomGenerator
from ferdata.splits.folds import group_counts
from ferdata.splits.linking import linked
from ferdata.splits.search import assign
from ferdata.splits.split import TRAIN, VAL, Split
from ferdata.splits.table import Table
from ferdata.store import Array, Rows

_PARTS = 1000
_EFFORT = 60  # shared among the folds


def with_validation(
    split: Split, fraction: float | None, seed: int, groups: Array | None = None
) -> Split:
    """Rows of one of the `groups` stay on one side; by default, those of one subject or one image."""
    if fraction is None:
        return split
    if not 0 < fraction < 1:
        raise FerdataError(
            f"The validation share is a fraction between 0 and 1, such as 0.1, not {fraction}."
        )
    first = split.roles(0)
    if (first == VAL).any():
        raise FerdataError(f"{split.name} has a published validation set already. Leave out --val.")
    if not (first == TRAIN).any():
        raise FerdataError(f"{split.name} has no training rows to carve a validation set from.")
    source = split.source[first == TRAIN][0]
    if groups is None:
        groups = np.zeros(len(split.rows), np.intp)
        groups[split.source == source] = _inseparable(
            split.tables[source], split.rows[split.source == source]
        )
    strata, held = split.target.strata()[1], min(max(round(fraction * _PARTS), 1), _PARTS - 1)

    @lru_cache(128)
    def roles(fold: int) -> Array:
        carved = split.roles(fold).copy()
        training = np.flatnonzero(carved == TRAIN)
        distinct, group = np.unique(groups[training], return_inverse=True)
        if len(distinct) < 2:
            raise FerdataError(
                f"Fold {fold} trains on one subject or image, which cannot also validate."
            )
        counts = group_counts(group, strata[training])
        # The size counts as much as all labels together: it is what was asked for.
        importance = np.array([1] * strata.shape[1] + [max(strata.shape[1], 1)])
        bins = assign(
            counts,
            importance,
            [_PARTS - held, held],
            RandomGenerator(seed, fold),
            _EFFORT // split.count + 1,
        )
        carved[training[bins[group] == 1]] = VAL
        return carved

    roles(0)
    return replace(split, roles=roles, seed=seed)


def _inseparable(table: Table, rows: Rows) -> Array:
    """A number for each row, equal for rows of one subject and for exact copies of an image."""
    if "subject" in table.columns:
        groups = table.subjects[1][rows]
    else:
        groups = np.unique(table["id"].values[rows], return_inverse=True)[1]
    if "image_hash" not in table.columns:
        return groups
    _, first, image = np.unique(
        table["image_hash"].values[rows], return_index=True, return_inverse=True
    )
    return linked(groups.max() + 1, groups, groups[first][image])[groups]
