"""What an audit has to say."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ferdata.auditing.duplicates import Twins
from ferdata.auditing.pool import Pool
from ferdata.auditing.sides import Sides
from ferdata.splits import ROLES, TEST, TRAIN, Split
from ferdata.store import Array
from ferdata.wording import counted, some

_EXAMPLES = 5
_SHARED = {
    "subject": "of a subject who is also in",
    "sequence": "of a sequence that is also in",
    "exact": "with an exact copy in",
    "near": "with a near copy, but no exact one, in",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    leak: bool
    count: int
    message: str
    examples: list[str]


def of_images(pool: Pool, twins: Twins) -> Iterator[Finding]:
    copies = np.count_nonzero(twins.exact >= 0) - (twins.exact.max() + 1)
    if copies:
        message = f"{counted(copies, 'surplus exact duplicate')}, in {counted(twins.exact.max() + 1, 'group')}"
        yield _finding("exact duplicates", False, pool, twins.exact >= 0, message, copies)
    if len(twins.pairs):
        near = np.isin(twins.near, twins.near[twins.pairs])
        message = f"{counted(near.sum(), 'sample')} with a near duplicate, in {counted(len(set(twins.near[near])), 'group')}"
        yield _finding("near duplicates", False, pool, near, message)
    if (conflicting := conflicts(pool, twins)).any():
        groups = counted(len(set(twins.near[conflicting])), "group")
        yield _finding(
            "label conflicts", False, pool, conflicting, f"{groups} of twins whose labels conflict"
        )
    if twins.blank.any():
        yield _finding(
            "blank images", False, pool, twins.blank, counted(twins.blank.sum(), "blank image")
        )
    for one, other in permutations(range(len(pool.views)), 2) if twins.near.max() >= 0 else ():
        if (
            one > other
            and (shared := twins.touching(pool.file == other) & (pool.file == one)).any()
        ):
            message = f"{counted(shared.sum(), 'sample')} of {pool.names[one]} with a twin in {pool.names[other]}"
            yield _finding("across files", False, pool, shared, message)


def of_sides(pool: Pool, sides: Sides) -> Iterator[Finding]:
    for (kind, role, other), samples in sides.shared.items():
        message = (
            f"{counted(samples.sum(), ROLES[role] + ' sample')} {_SHARED[kind]} {ROLES[other]}"
        )
        if kind == "subject":
            subjects = np.unique(pool.text("subject")[samples]).tolist()
            message += f" ({counted(len(subjects), 'subject')}: {some(subjects)})"
        yield _finding(f"{kind} leak", True, pool, samples, message)
    kinds = {kind for kind, _, _ in sides.shared}
    if "subject" in kinds and "sequence" not in kinds and pool.codes("sequence").max() >= 0:
        samples = np.any(
            [mask for (kind, _, _), mask in sides.shared.items() if kind == "subject"], axis=0
        )
        message = (
            "The split holds out sequences but not subjects. That is no compromise: a person's other sequences "
            "mostly carry other labels, so a model that keys on identity can score far below chance"
        )
        yield _finding("sequences held out, not subjects", True, pool, samples, message)


def of_classes(split: Split) -> Iterator[Finding]:
    labels, strata = split.target.strata()
    subject = split.text("subject")
    for role in (TRAIN, TEST):
        missing = []
        for fold in range(split.count):
            rows = split.roles(fold) == role
            # One person cannot be expected to show every class.
            if rows.any() and not (subject[rows][0] and (subject[rows] == subject[rows][0]).all()):
                missing += [
                    f"{labels[index]} in fold {fold}"
                    for index in np.flatnonzero(~strata[rows].any(0))
                ]
        if missing:
            message = f"Classes missing from {ROLES[role]}: {some(missing)}"
            yield Finding("missing classes", False, len(missing), message, missing[:_EXAMPLES])


def conflicts(pool: Pool, twins: Twins) -> Array:
    """A mask of the labelled twins whose group has more than one expression, or more than one compound class."""
    mask = np.zeros(pool.size, bool)
    for name in ("expression", "compound"):
        codes = np.concatenate(
            [v.array(name) if name in v.columns else np.full(len(v), -1) for v in pool.views]
        )
        labelled = (twins.near >= 0) & (codes >= 0)
        groups, labels = np.unique(
            np.unique([twins.near[labelled], codes[labelled]], axis=1)[0], return_counts=True
        )
        mask |= labelled & np.isin(twins.near, groups[labels > 1])
    return mask


def _finding(
    kind: str, leak: bool, pool: Pool, samples: Array, message: str, count: int | None = None
) -> Finding:
    examples = [pool.describe(sample) for sample in np.flatnonzero(samples)[:_EXAMPLES]]
    return Finding(kind, leak, int(samples.sum() if count is None else count), message, examples)
