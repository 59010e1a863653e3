"""What an audit has to say."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ferdata.auditing.duplicates import Duplicates
from ferdata.auditing.sides import Leak
from ferdata.dataset import Dataset
from ferdata.splits import ROLES, TEST, TRAIN, Folds
from ferdata.store import Array
from ferdata.table import Table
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
    """One thing that an audit found. docs/auditing.md lists the kinds."""

    kind: str
    leak: bool
    count: int
    message: str
    examples: list[str]


def file_names(data: Table) -> list[str]:
    """Each file's dataset or, where two files hold the same, its path."""
    datasets = [file.metadata.dataset for file in data.files]
    return [
        name if datasets.count(name) == 1 else str(file.path)
        for name, file in zip(datasets, data.files, strict=True)
    ]


def of_images(data: Table, duplicates: Duplicates) -> Iterator[Finding]:
    exact, near = duplicates.exact, duplicates.near
    if groups := int(exact.max()) + 1:
        surplus = int((exact >= 0).sum()) - groups
        message = f"{counted(surplus, 'surplus exact duplicate')}, in {counted(groups, 'group')}"
        yield _finding("exact duplicates", False, data, exact >= 0, message, surplus)
    if len(duplicates.pairs):
        paired = np.isin(near, near[duplicates.pairs])
        message = (
            f"{counted(int(paired.sum()), 'sample')} with a near duplicate, "
            f"in {counted(len(np.unique(near[paired])), 'group')}"
        )
        yield _finding("near duplicates", False, data, paired, message)
    if (conflicting := conflicts(data, duplicates)).any():
        groups = len(np.unique(near[conflicting]))
        message = f"{counted(groups, 'group')} of duplicates whose labels conflict"
        yield _finding("label conflicts", False, data, conflicting, message)
    if duplicates.blank.any():
        message = counted(int(duplicates.blank.sum()), "blank image")
        yield _finding("blank images", False, data, duplicates.blank, message)
    names, file = file_names(data), data.file_numbers()
    for earlier, later in combinations(range(len(names)), 2):
        if (shared := duplicates.touching(file == earlier) & (file == later)).any():
            message = (
                f"{counted(int(shared.sum()), 'sample')} of {names[later]} with a duplicate in "
                f"{names[earlier]}"
            )
            yield _finding("across files", False, data, shared, message)


def of_sides(data: Table, shared: dict[Leak, Array]) -> Iterator[Finding]:
    by_subject = np.zeros(len(data), bool)
    for (kind, role, other), samples in shared.items():
        count = counted(samples.sum(), f"{ROLES[role]} sample")
        message = f"{count} {_SHARED[kind]} {ROLES[other]}"
        if kind == "subject":
            by_subject |= samples
            subjects = np.unique(data.text("subject")[samples]).tolist()
            message += f" ({counted(len(subjects), 'subject')}: {some(subjects)})"
        yield _finding(f"{kind} leak", True, data, samples, message)
    sequences_leak = any(kind == "sequence" for kind, _, _ in shared)
    if by_subject.any() and not sequences_leak and data.text_column("sequence").present().any():
        message = (
            "The split holds out sequences but not subjects. That is no compromise: a person's "
            "other sequences mostly carry other labels, so a model that keys on identity can "
            "score far below chance"
        )
        yield _finding("sequences held out, not subjects", True, data, by_subject, message)


def of_classes(folds: Folds[Dataset]) -> Iterator[Finding]:
    labels, strata = folds.data.labels().strata()
    subjects = folds.data.codes("subject")
    for role in (TRAIN, TEST):
        missing = []
        for fold, roles in enumerate(folds.roles, folds.first_number):
            own = subjects[roles == role]
            # One person cannot be expected to show every class.
            if len(own) and (own[0] < 0 or (own != own[0]).any()):
                for label in np.flatnonzero(~strata[roles == role].any(0)):
                    missing.append(f"{labels[label]} in fold {fold}")
        if missing:
            message = f"Classes missing from {ROLES[role]}: {some(missing)}"
            yield Finding("missing classes", False, len(missing), message, missing[:_EXAMPLES])


def class_names(data: Table) -> Array:
    """Each sample's main label, where that is a class; otherwise empty."""
    names = np.full(len(data), "", object)
    for number in range(len(data.files)):
        target = data.in_one_file(number).stored_target()
        if target.kind == "class":
            own = data.file_numbers() == number
            names[own] = np.array([*target.classes, ""], object)[target.values]
    return names


def conflicts(data: Table, duplicates: Duplicates) -> Array:
    """A mask of the labelled duplicates whose group has several classes of one main label."""
    grouped = np.flatnonzero(duplicates.near >= 0)
    names = class_names(data.take(grouped))
    label_of_file = ["+".join(file.metadata.main_labels) for file in data.files]
    labels = [label_of_file[number] for number in data.file_numbers(grouped)]
    keys = list(zip(duplicates.near[grouped].tolist(), labels, strict=True))
    classes: dict[tuple[int, str], set[str]] = {key: set() for key in keys}
    for key, name in zip(keys, names, strict=True):
        classes[key] |= {name} - {""}
    mask = np.zeros(len(data), bool)
    mask[grouped] = (names != "") & np.array([len(classes[key]) > 1 for key in keys], bool)
    return mask


def _finding(
    kind: str, leak: bool, data: Table, samples: Array, message: str, count: int | None = None
) -> Finding:
    shown = data.take(np.flatnonzero(samples)[:_EXAMPLES])
    examples = shown.text("id").tolist()
    if len(data.files) > 1:
        names = [file_names(data)[number] for number in shown.file_numbers()]
        examples = [f"{name}: {id_}" for name, id_ in zip(names, examples, strict=True)]
    return Finding(kind, leak, int(samples.sum() if count is None else count), message, examples)
