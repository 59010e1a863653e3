"""An audit, and what can be done about it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from numbers import Real

import numpy as np

from ferdata import splits
from ferdata.auditing import findings
from ferdata.auditing.duplicates import THRESHOLD, find_duplicates, first_alike
from ferdata.auditing.findings import Finding, class_names, file_names
from ferdata.auditing.review import review_table
from ferdata.auditing.sides import Leak, Sides
from ferdata.cells import write_csv
from ferdata.dataset import Dataset, DatasetLike, SplitLike, resolve_split
from ferdata.errors import FerdataError
from ferdata.linking import linked
from ferdata.output import OutputFile
from ferdata.paths import PathLike
from ferdata.splits import ROLES, TEST, TRAIN, UNUSED, VAL, Fold, Folds, ListedRoles
from ferdata.store import Array, Rows
from ferdata.wording import counted, layout, some

_ROLES_OF_VIEWS = {2: [TRAIN, TEST], 3: [TRAIN, VAL, TEST]}


def audit(
    data: DatasetLike | Iterable[DatasetLike] | Folds[Dataset] | Fold[Dataset],
    folds: SplitLike | None = None,
    *,
    threshold: float = THRESHOLD,
) -> Audit:
    """Find duplicates and blank images, and the leaks of a split.

    Args:
        data: A dataset or its path, or several; or a split alone. Two or three views of one file
            are taken for train and test, or for train, val and test.
        folds: A split, one fold, a protocol's name or a split file; by default, the partitions.
        threshold: The least similarity, up to 1, of near duplicates.
    """
    if not isinstance(threshold, Real) or not 0 < threshold <= 1:
        raise FerdataError(f"The threshold is a similarity above 0 and up to 1, not {threshold!r}.")
    return Audit(*resolve_split(data, folds), threshold)


class Audit:
    """Printing it shows what was found.

    Attributes:
        findings: Each has a `kind`, a `dataset`, a `count`, a `message`, `examples`, and whether
            it is a `leak`.
        leaks: Whether any of them is a leak.
        checked: What the sides were compared by. If it is empty, no leak could have been found.
        verdict: Both in words.
        notes: What could not be checked.
    """

    def __init__(
        self,
        views: list[Dataset],
        folds: Folds[Dataset] | None,
        threshold: float = THRESHOLD,
        near: bool = True,
    ) -> None:
        if not all(map(len, views)):
            raise FerdataError("There are no samples to audit.")
        self.data = views[0] if len(views) == 1 else Dataset.joined(views)
        self._views, self._folds, self._near = views, folds, near
        self._samples = np.arange(len(self.data)) if folds is None else self._samples_of(folds)
        self._are_sides = folds is None and len(self.data.files) == 1 and len(views) > 1
        if self._are_sides and len(views) not in _ROLES_OF_VIEWS:
            raise FerdataError("Views of one file are audited as train and test, with any val.")
        self.duplicates = find_duplicates(self.data, threshold, near)
        self._sides = Sides(self.data, self.duplicates)

    def __dir__(self) -> list[str]:
        found = ["checked", "findings", "leaks", "notes", "verdict"]
        return [*found, "folds", "save_duplicates", "with_validation", "without_leaks"]

    def __repr__(self) -> str:
        fields = []
        for finding in self.findings:
            text = f"{finding.message}."
            if len(self.data.files) > 1 and finding.dataset:
                text = f"{finding.dataset}: {text}"
            if finding.kind != "missing classes":
                text += f" For example {some(finding.examples[:3])}."
            fields.append(("LEAK" if finding.leak else "found", text))
        fields += [("note", note) for note in self.notes]
        names, samples = ", ".join(file_names(self.data)), counted(len(self.data), "sample")
        return "\n".join([f"{names}: {samples}, by {self.against}", *layout(fields), self.verdict])

    @property
    def against(self) -> str:
        if self._folds is not None:
            return self._folds.name
        return "the views as sides" if self._are_sides else "the stored partitions"

    @cached_property
    def findings(self) -> list[Finding]:
        found: list[Finding] = []
        for number in range(len(self.data.files)):
            found += findings.of_sides(self.data, self._shared, number)
            found += findings.of_images(self.data, self.duplicates, number)
        # Files that are given without a split are taken for one another's test sets.
        found += findings.across_files(self.data, self.duplicates, leak=self._folds is None)
        if self._folds is not None:
            found += findings.of_classes(self._folds)
        return found

    @property
    def leaks(self) -> bool:
        return any(finding.leak for finding in self.findings)

    @cached_property
    def checked(self) -> list[str]:
        files = self.data.file_numbers()
        compared = set[tuple[int, int]]()  # the files of a judged side, and of one that is learnt
        for roles in self._all_roles():
            for judged, seen in Sides.COMPARED:
                ones, others = (np.unique(files[roles == role]).tolist() for role in (judged, seen))
                compared |= {(one, other) for one in ones for other in others}
        if self._folds is None:
            compared |= set(combinations(range(len(self.data.files)), 2))
        pairs = [(self.data.files[one], self.data.files[other]) for one, other in compared]
        with_images = [(a, b) for a, b in pairs if "none" not in (a.storage, b.storage)]
        kinds = {
            "subjects": any(a is b and "subject" in a.columns for a, b in pairs),
            "sequences": any(a is b and "sequence" in a.columns for a, b in pairs),
            # Two datasets hardly ever hold a picture as the very same file.
            "exact copies": any(a is b or self._near for a, b in with_images),
            "near copies": self._near and bool(with_images),
        }
        return [kind for kind, was_checked in kinds.items() if was_checked]

    @property
    def verdict(self) -> str:
        if not (self.checked or self.leaks):
            return "Nothing was checked for leaks: there are no two sides with subjects or images."
        kinds = {finding.kind for finding in self.findings if finding.leak}
        outcome = "The split leaks." if kinds else "No leak was found."
        if kinds == {"across files"}:
            outcome = "The files share images, which leak if one is trained on and another tested."
        bound = " Counts of near copies are a lower bound." if "near copies" in self.checked else ""
        return f"{outcome} Checked: {', '.join(self.checked)}.{bound}"

    @property
    def notes(self) -> list[str]:
        notes, files = [], self.data.file_numbers()
        for number, name in enumerate(file_names(self.data)):
            file, sides = self.data.files[number], set(self.sides[files == number].tolist())
            if file.storage == "none":
                notes.append(f"{name} holds labels only, so its images were not compared.")
            if "subject" not in file.columns:
                notes.append(
                    f"{name} has no subject ids: different photos of one person cannot be found."
                )
            if self._folds is None and len(sides & set(ROLES)) < 2:
                notes.append(
                    f"{name} has no two partitions, so no leak was sought within it. Give a "
                    "protocol or a split."
                )
        return notes

    @cached_property
    def sides(self) -> Array:
        """Each sample's role in words or, among several folds, the first fold that tests it."""
        sides = np.full(len(self.data), "", object)
        if self._folds is not None and len(self._folds) > 1:
            sides[self._samples] = "never tested"
            for number, roles in reversed(list(enumerate(self._folds.roles))):
                sides[self._samples[roles == TEST]] = f"fold {number}"
            return sides.astype(str)
        for roles in self._all_roles():
            for role, name in zip((TRAIN, VAL, TEST), ROLES, strict=True):
                sides[roles == role] = name
        return sides.astype(str)

    @cached_property
    def labels(self) -> Array:
        """Each sample's target in the split or, without a split, its main label; in words."""
        if self._folds is None:
            return class_names(self.data, with_action_units=True).astype(str)
        labels = np.full(len(self.data), "", object)
        labels[self._samples] = findings.in_words(self._folds.data.labels())
        return labels.astype(str)

    @cached_property
    def leaking(self) -> Array:
        """A mask of the samples that leak in any fold."""
        return np.any([np.zeros(len(self.data), bool), *self._shared.values()], axis=0)

    def save_duplicates(self, path: PathLike, *, force: bool = False) -> None:
        """Write a CSV with a row for each sample that has a duplicate.

        Args:
            path: A name that ends in .csv.
            force: Replace an existing file.
        """
        inputs = [file.path for file in self.data.files]
        inputs += self._folds.inputs() if self._folds else []
        table = review_table(self.data, self.duplicates, self.sides, self.labels, self.leaking)
        with OutputFile(path, [".csv"], inputs, force).open() as file:
            write_csv(file, [table])

    def leaked(self, roles: Array) -> Array:
        """Given their roles in one fold, a mask of the split's rows that leak."""
        return np.asarray(self._sides.leaked(self._by_sample(roles))[self._samples])

    def without_leaks(self) -> Folds[Dataset]:
        """The split without its leaked validation and test rows. It is not comparable."""
        folds = self._split("Leaked rows are removed from a split")
        roles = np.array([np.where(self.leaked(own), UNUSED, own) for own in folds.roles])
        if not (roles == TEST).any(1).all():
            raise FerdataError(
                f"Every test row of a fold of {folds.name} leaks. "
                "Make new folds with `ferdata folds`."
            )
        used = (roles != UNUSED).any(0)
        cleaned = replace(folds, data=folds.data.take(used), roles=ListedRoles(*roles[:, used]))
        return cleaned.as_variant("without-leaks")

    def with_validation(self, val: float, *, seed: int = 0) -> Folds[Dataset]:
        """The split with a validation set that shares no subject or near copy with training.

        Args:
            val: The share of each fold's training rows to take.
            seed: Chooses them.
        """
        folds = self._split("A validation set is carved from a split")
        subjects = self.data.codes("subject")
        known = np.flatnonzero(subjects >= 0)
        chains = self.duplicates.linked()
        groups = linked(len(chains), chains[known], chains[known[first_alike(subjects[known])]])
        return splits.with_validation(folds, val, seed, groups[chains][self._samples])

    def folds(
        self, k: int = 5, *, repeats: int = 1, seed: int = 0, val: float | None = None
    ) -> Folds[Dataset]:
        """Balanced folds that keep duplicates together, for a dataset without subjects.

        The rows and targets are those of the audited split, or else the file's labelled ones. One
        person may still be on both sides. The arguments are those of `Dataset.folds`.
        """
        if len(self._views) > 1 or self.data.has("subject") or not self.data.has_images:
            raise FerdataError(
                "These folds are for one file that has images and no subject ids. Use plain folds."
            )
        if self._folds is None:
            rows, samples = self.data.labelled(), np.flatnonzero(self.data.labels().usable())
        else:
            rows, samples = self._folds.data, self._samples
        groups = self.duplicates.linked()[samples]
        note = (
            "Duplicates stay together. These folds are not subject-exclusive: one person may be "
            "on both sides."
        )
        made = replace(splits.make_folds(rows, k, repeats, seed, groups), notes=(note,))
        return splits.with_validation(made.as_variant("duplicates-together"), val, seed, groups)

    @cached_property
    def _shared(self) -> dict[Leak, Array]:
        return self._sides.in_any(self._all_roles())

    def _split(self, purpose: str) -> Folds[Dataset]:
        if self._folds is None:
            raise FerdataError(f"{purpose}. Give a protocol or a split to audit.")
        return self._folds

    def _all_roles(self) -> Iterator[Array]:
        """The role of every sample, in each fold. Each file's partitions are a fold of its own."""
        if self._folds is not None:
            yield from map(self._by_sample, self._folds.roles)
        elif self._are_sides:
            yield np.repeat(_ROLES_OF_VIEWS[len(self._views)], [len(v) for v in self._views])
        else:
            partition, files = self.data.text_column("partition"), self.data.file_numbers()
            roles = np.select(
                [partition.equals(name) for name in ROLES], [TRAIN, VAL, TEST], UNUSED
            )
            yield from (np.where(files == n, roles, UNUSED) for n in range(len(self.data.files)))

    def _by_sample(self, roles: Array) -> Array:
        by_sample = np.full(len(self.data), UNUSED, np.int8)
        by_sample[self._samples] = roles
        return by_sample

    def _samples_of(self, folds: Folds[Dataset]) -> Rows:
        """Where each of a split's rows is among the audited samples."""
        samples = np.full(len(folds.data), -1)
        for theirs, wanted, wanted_rows in folds.data.parts():
            for file, positions, rows in self.data.parts():
                if file.metadata.checksum == theirs.metadata.checksum:
                    position_of_row = np.full(file.size, -1)
                    position_of_row[rows] = positions
                    samples[wanted] = position_of_row[wanted_rows]
        if (samples < 0).any():
            raise FerdataError(f"{folds.name} has samples that are not among those being audited.")
        return samples
