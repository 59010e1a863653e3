"""What an audit has to say."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, compress

import numpy as np

from ferdata.auditing.duplicates import Duplicates
from ferdata.auditing.sides import Leak
from ferdata.dataset import Dataset
from ferdata.splits import ROLES, TEST, TRAIN, Folds
from ferdata.store import Array
from ferdata.table import Table, Target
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
    dataset: str = ""  # whose samples they are; empty for what concerns several files


def file_names(data: Table) -> list[str]:
    """Each file's dataset, with a number where several files hold the same."""
    datasets = [file.metadata.dataset for file in data.files]
    return [
        name if datasets.count(name) == 1 else f"{name} #{datasets[: number + 1].count(name)}"
        for number, name in enumerate(datasets)
    ]


def of_images(data: Table, duplicates: Duplicates, number: int) -> Iterator[Finding]:
    """Within one of the files."""
    own, near = data.file_numbers() == number, duplicates.near
    found = partial(_finding, data=data, leak=False, number=number)
    originals = duplicates.original[own & (duplicates.exact >= 0) & (near >= 0)]
    repeated = np.flatnonzero(np.bincount(originals) > 1)
    if groups := len(repeated):
        copies = np.isin(duplicates.original, repeated)
        surplus = int(copies.sum()) - groups
        message = f"{counted(surplus, 'surplus exact duplicate')}, in {counted(groups, 'group')}"
        yield replace(found("exact duplicates", copies, message), count=surplus)
    if len(pairs := duplicates.pairs[own[duplicates.pairs].all(1)]):
        paired = np.isin(near, near[pairs])
        message = (
            f"{counted(int(paired.sum()), 'sample')} with a near duplicate, "
            f"in {counted(len(np.unique(near[paired])), 'group')}"
        )
        yield found("near duplicates", paired, message)
    if (conflicting := conflicts(data, duplicates) & own).any():
        groups = len(np.unique(near[conflicting]))
        message = f"{counted(groups, 'group')} of duplicates whose labels conflict"
        yield found("label conflicts", conflicting, message)
    if (blank := duplicates.blank & own).any():
        yield found("blank images", blank, counted(int(blank.sum()), "blank image"))


def across_files(data: Table, duplicates: Duplicates, leak: bool) -> Iterator[Finding]:
    names, file = file_names(data), data.file_numbers()
    for earlier, later in combinations(range(len(names)), 2):
        if (shared := duplicates.touching(file == earlier) & (file == later)).any():
            message = (
                f"{counted(int(shared.sum()), 'sample')} of {names[later]} with a duplicate in "
                f"{names[earlier]}"
            )
            yield _finding("across files", shared, message, data, leak)


def of_sides(data: Table, shared: dict[Leak, Array], number: int) -> Iterator[Finding]:
    """The leaks of one of the files' samples."""
    own, by_subject = data.file_numbers() == number, np.zeros(len(data), bool)
    shared = {leak: samples & own for leak, samples in shared.items() if (samples & own).any()}
    found = partial(_finding, data=data, leak=True, number=number)
    for (kind, role, other), samples in shared.items():
        count = counted(int(samples.sum()), f"{ROLES[role]} sample")
        message = f"{count} {_SHARED[kind]} {ROLES[other]}"
        if kind == "subject":
            by_subject |= samples
            subjects = np.unique(data.text("subject")[samples]).tolist()
            message += f" ({counted(len(subjects), 'subject')}: {some(subjects)})"
        yield found(f"{kind} leak", samples, message)
    sequences_leak = any(kind == "sequence" for kind, _, _ in shared)
    if by_subject.any() and not sequences_leak and "sequence" in data.files[number].columns:
        message = (
            "The split holds out sequences but not subjects. That is no compromise: a person's "
            "other sequences mostly carry other labels, so a model that keys on identity can "
            "score far below chance"
        )
        yield found("sequences held out, not subjects", by_subject, message)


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


def class_names(data: Table, *, with_action_units: bool = False) -> Array:
    """Each sample's main label, where that is a class; otherwise empty."""
    names = np.full(len(data), "", object)
    for number in range(len(data.files)):
        target = data.in_one_file(number).stored_target()
        if target.kind == "class" or with_action_units:
            names[data.file_numbers() == number] = in_words(target)
    return names


def in_words(target: Target) -> Array:
    """Each row's class, or its present action units; empty for a target of another kind."""
    if target.codes is not None:
        return np.asarray(np.array([*target.classes, ""], object)[target.codes])
    if not target.kind.startswith("AU"):
        return np.full(len(target.values), "", object)
    mixes, rows = np.unique(target.values > 0, axis=0, return_inverse=True)
    names = [" + ".join(compress(target.classes, mix)) or "no action unit" for mix in mixes]
    return np.where(target.known(), np.array(names, object)[rows], "")


def conflicts(data: Table, duplicates: Duplicates) -> Array:
    """A mask of the labelled duplicates whose group has several classes."""
    grouped = np.flatnonzero(duplicates.near >= 0)
    names = class_names(data.take(grouped))
    groups = duplicates.near[grouped].tolist()
    classes: dict[int, set[str]] = defaultdict(set)
    for group, name in zip(groups, names, strict=True):
        classes[group] |= {name} - {""}
    mask = np.zeros(len(data), bool)
    mask[grouped] = (names != "") & np.array([len(classes[group]) > 1 for group in groups], bool)
    return mask


def _finding(
    kind: str, samples: Array, message: str, data: Table, leak: bool, number: int | None = None
) -> Finding:
    examples = data.take(np.flatnonzero(samples)[:_EXAMPLES]).text("id").tolist()
    dataset = "" if number is None else file_names(data)[number]
    return Finding(kind, leak, int(samples.sum()), message, examples, dataset)
