"""Balanced subject-exclusive folds."""

from dataclasses import dataclass

import numpy as np

from ferdata.errors import FerdataError
from ferdata.manifests import Protocol
from ferdata.randomness import RandomGenerator
from ferdata.splits.search import assign
from ferdata.splits.split import TEST, Split, tested_in
from ferdata.splits.table import Table
from ferdata.splits.targets import Target
from ferdata.store import Array, Rows
from ferdata.wording import counted

_EFFORT = 300
_LABEL = 64  # the importance of one label; a fold's size has as much
_ATTEMPTS = 4


def group_counts(group: Array, strata: Array) -> Array:
    """For each group, how many of its rows have each label and, last, how many rows it has."""
    sizes = np.bincount(group)
    return np.stack(
        [*(np.bincount(group[label], minlength=len(sizes)) for label in strata.T), sizes], axis=1
    )


def subject_folds(
    subject: Array, target: Target, k: int | None, repeats: int, seed: int
) -> tuple[int, Array]:
    """The number of folds in a repeat, and the fold that tests each row in each repeat. No k leaves one out."""
    distinct, group = np.unique(subject, return_inverse=True)
    k = len(distinct) if k is None else k
    if not isinstance(k, int | np.integer) or not 2 <= k <= len(distinct):
        raise FerdataError(
            f"Cannot make {k} folds of {counted(len(distinct), 'subject')}: there must be at least 2 folds, "
            "and a subject for each."
        )
    if repeats < 1 or (repeats > 1 and k == len(distinct)):
        raise FerdataError(
            f"Cannot make {repeats} repeats: there is at least one, and only one way to leave one out."
        )
    if k == len(distinct):
        return k, group[None]
    counts, made = group_counts(group, target.strata()[1]), list[Array]()
    for _ in range(repeats):
        made.append(_different_folds(counts, k, made, seed))
    return k, np.array(made)[:, group]


def _different_folds(counts: Array, k: int, earlier: list[Array], seed: int) -> Array:
    """Earlier folds count as labels to spread out: left alone, the search would find the same optimum again."""
    spread = [folds[:, None] == np.arange(k) for folds in earlier]
    labels = counts.shape[1]
    for attempt in range(_ATTEMPTS):
        each = max(_LABEL * labels * 8**attempt // (4 * k * max(len(earlier), 1)), 1)
        importance = np.array([_LABEL] * labels + [each] * k * len(earlier))
        folds = assign(
            np.hstack([counts, *spread]),
            importance,
            [1] * k,
            RandomGenerator(seed, len(earlier), attempt),
            _EFFORT,
        )
        if all(len(np.unique(folds * k + other)) > k for other in earlier):
            return folds
    raise FerdataError(
        f"Found only {counted(len(earlier), 'different way')} to make {k} balanced folds of {len(counts)} subjects. "
        "Ask for fewer repeats."
    )


def make_folds(
    table: Table,
    rows: Rows | None,
    target: Target,
    protocol: Protocol | None,
    k: int | None,
    repeats: int,
    seed: int,
    groups: Array | None = None,
) -> Split:
    """`target` and `groups` (None for subjects) belong to `rows` (None for all), which `protocol` chose, if any."""
    rows = np.arange(len(table)) if rows is None else rows
    count, tested = subject_folds(
        table.subjects[1][rows] if groups is None else groups, target, k, repeats, seed
    )
    name = (
        "leave-one-subject-out"
        if k is None
        else f"{count}-fold" + (f"-x{repeats}" if repeats > 1 else "")
    )
    unknown = 0 if target.kind == "none" else int((~target.known()).sum())
    notes = [
        f"The target is missing on {counted(unknown, 'row')}. They are in the folds all the same."
    ] * bool(unknown)
    if protocol is None and len(rows) < len(table):
        notes.append(
            f"Left out {counted(len(table) - len(rows), 'row')} without a label. A protocol can choose other rows."
        )
    return Split.of(
        table,
        rows,
        target,
        name=name,
        count=count * repeats,
        roles=tested_in(tested, count),
        protocol=protocol,
        seed=seed,
        notes=tuple(notes),
    )


@dataclass(frozen=True)
class Balance:
    labels: list[str]
    counts: Array  # folds x labels, among the tested rows
    sizes: Array
    imbalance: (
        float | None
    )  # the mean of |k x a fold's share of a label - 1|; None for one fold or no labels


def balance(split: Split) -> Balance:
    labels, strata = split.target.strata()
    tested = (split.roles(fold) == TEST for fold in range(split.count))
    table = np.array([[*strata[rows].sum(0), rows.sum()] for rows in tested])
    counts, sizes = table[:, :-1], table[:, -1]
    occurring = counts[:, counts.any(0)]
    if split.count == 1 or not occurring.size:
        return Balance(labels, counts, sizes, None)
    return Balance(
        labels, counts, sizes, float(np.abs(split.count * occurring / occurring.sum(0) - 1).mean())
    )
