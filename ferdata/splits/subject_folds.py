"""Balanced subject-exclusive folds."""

import numpy as np

from ferdata.errors import FerdataError, require_whole
from ferdata.randomness import RandomGenerator
from ferdata.splits.folds import Folds
from ferdata.splits.roles import CrossValidation
from ferdata.splits.search import assign
from ferdata.store import Array
from ferdata.table import Table, Target
from ferdata.wording import counted

_EFFORT = 300
_LABEL_IMPORTANCE = 64  # a fold's size has as much as one label
_ATTEMPTS = 4


def make_folds[Data: Table](
    data: Data, k: int | None, repeats: int, seed: int, groups: Array | None = None
) -> Folds[Data]:
    """Folds of all the rows of `data`, which keep `groups`, by default subjects, together.

    Without a `k`, each fold leaves one out.
    """
    groups = data.require_subjects() if groups is None else groups
    data.require_distinct()
    roles = balanced_roles(groups, data.labels(), k, repeats, seed)
    name = "leave-one-subject-out" if k is None else f"{k}-fold"
    if repeats > 1:
        name += f"-x{repeats}"
    return Folds(name, data, roles, seed=seed)


def balanced_roles(
    groups: Array, target: Target, k: int | None, repeats: int, seed: int
) -> CrossValidation:
    require_whole("A seed", seed, 0)
    distinct, group = np.unique(groups, return_inverse=True)
    k = len(distinct) if k is None else k
    if not isinstance(k, int | np.integer) or not 2 <= k <= len(distinct):
        raise FerdataError(
            f"Cannot make {k!r} folds of {counted(len(distinct), 'subject')}: there must be at "
            "least 2 folds, and a subject for each."
        )
    if not isinstance(repeats, int | np.integer) or repeats < 1:
        raise FerdataError(f"Cannot make {repeats!r} repeats: there is at least one.")
    if k == len(distinct):
        if repeats > 1:
            raise FerdataError("Cannot make repeats: there is only one way to leave one out.")
        return CrossValidation(group[None], k)
    counts, made = group_counts(group, target.strata()[1]), list[Array]()
    for _ in range(repeats):
        made.append(_different_folds(counts, k, made, seed))
    return CrossValidation(np.array(made)[:, group], k)


def group_counts(group: Array, strata: Array) -> Array:
    """For each group, how many of its rows have each label and, last, how many rows it has."""
    sizes = np.bincount(group)
    counts = [np.bincount(group[has_label], minlength=len(sizes)) for has_label in strata.T]
    return np.column_stack([*counts, sizes])


def _different_folds(counts: Array, k: int, earlier: list[Array], seed: int) -> Array:
    """Left alone, the search would find the same optimum again.

    So being in an earlier fold counts as one more label to spread out.
    """
    in_earlier_fold = [folds[:, None] == np.arange(k) for folds in earlier]
    labels, earlier_folds = counts.shape[1], k * len(earlier)
    for attempt in range(_ATTEMPTS):
        # Together they start with a quarter of the real labels' weight, and gain eightfold on
        # each attempt that only finds an earlier result.
        together = _LABEL_IMPORTANCE * labels * 8**attempt
        each = max(together // (4 * max(earlier_folds, k)), 1)
        importance = np.array([_LABEL_IMPORTANCE] * labels + [each] * earlier_folds)
        random = RandomGenerator(seed, len(earlier), attempt)
        folds = assign(np.hstack([counts, *in_earlier_fold]), importance, [1] * k, random, _EFFORT)
        if not any(_same_division(folds, other, k) for other in earlier):
            return folds
    raise FerdataError(
        f"Found only {counted(len(earlier), 'different way')} to make {k} balanced folds of "
        f"{len(counts)} subjects. Ask for fewer repeats."
    )


def _same_division(one: Array, other: Array, k: int) -> bool:
    """Whatever the folds' numbers."""
    return len(np.unique(one * k + other)) == k
