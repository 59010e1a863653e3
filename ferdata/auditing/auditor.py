"""An audit, and what can be done about it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from numbers import Real

import numpy as np

from ferdata import splits
from ferdata.auditing import findings
from ferdata.auditing.duplicates import THRESHOLD, find_duplicates
from ferdata.auditing.findings import Finding, file_names
from ferdata.auditing.sides import Sides
from ferdata.cells import number_cells, write_csv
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
        findings: Each has a `kind`, a `count`, a `message`, `examples`, and whether it is a `leak`.
        leaks: Whether any of them is a leak.
        notes: What could not be checked.
    """

    def __init__(
        self,
        views: list[Dataset],
        folds: Folds[Dataset] | None,
        threshold: float = THRESHOLD,
        search_limit: int | None = None,
    ) -> None:
        if not all(map(len, views)):
            raise FerdataError("There are no samples to audit.")
        self.data = views[0] if len(views) == 1 else Dataset.joined(views)
        self._views, self._folds = views, folds
        self._samples = np.arange(len(self.data)) if folds is None else self._samples_of(folds)
        self._are_sides = folds is None and len(self.data.files) == 1 and len(views) > 1
        if self._are_sides and len(views) not in _ROLES_OF_VIEWS:
            raise FerdataError("Views of one file are audited as train and test, with any val.")
        self.duplicates = find_duplicates(self.data, threshold, search_limit)
        self._sides = Sides(self.data, self.duplicates)

    def __dir__(self) -> list[str]:
        return ["findings", "folds", "leaks", "notes", "save_duplicates", "without_leaks"]

    def __repr__(self) -> str:
        against = "each other" if self._are_sides else "the released partitions"
        against = against if self._folds is None else self._folds.name
        fields = []
        for finding in self.findings:
            text = f"{finding.message}."
            if finding.kind != "missing classes":
                text += f" For example {some(finding.examples[:3])}."
            fields.append(("LEAK" if finding.leak else "found", text))
        fields += [("note", note) for note in self.notes]
        names, samples = ", ".join(file_names(self.data)), counted(len(self.data), "sample")
        verdict = "The split leaks." if self.leaks else "No leak was found."
        return "\n".join(
            [f"{names}: {samples}, checked against {against}", *layout(fields), verdict]
        )

    @cached_property
    def findings(self) -> list[Finding]:
        found = list(findings.of_sides(self.data, self._sides.in_any(self._all_roles())))
        found += findings.of_images(self.data, self.duplicates)
        if self._folds is not None:
            found += findings.of_classes(self._folds)
        return found

    @property
    def leaks(self) -> bool:
        return any(finding.leak for finding in self.findings)

    @property
    def notes(self) -> list[str]:
        notes = []
        for name, file in zip(file_names(self.data), self.data.files, strict=True):
            if file.storage == "none":
                notes.append(f"{name} holds labels only, so its images were not compared.")
            if "subject" not in file.columns:
                notes.append(
                    f"{name} has no subject ids: different photos of one person cannot be found."
                )
            elif self._folds is None and not self._are_sides and "partition" not in file.columns:
                notes.append(
                    f"{name} has no partitions. Give a protocol or a split to check its subjects."
                )
        if self.duplicates.searched < self.duplicates.distinct:
            notes.append(
                f"Near duplicates and blank images were sought among {self.duplicates.searched:,} "
                f"of {self.duplicates.distinct:,} images; `ferdata audit` searches all."
            )
        return notes

    def save_duplicates(self, path: PathLike, *, force: bool = False) -> None:
        """Write a CSV with a row for each sample that has a duplicate.

        Args:
            path: A name that ends in .csv.
            force: Replace an existing file.
        """
        inputs = [file.path for file in self.data.files]
        inputs += self._folds.inputs() if self._folds else []
        exact, near = self.duplicates.exact, self.duplicates.near
        samples = np.flatnonzero(near >= 0)
        samples = samples[near[samples].argsort(kind="stable")]
        columns = {
            "dataset": np.array(file_names(self.data))[self.data.file_numbers(samples)].tolist(),
            "id": self.data.take(samples).text("id").tolist(),
        }
        groups = number_cells(np.array([exact[samples], near[samples]]))
        columns["exact_group"], columns["near_group"] = groups
        with OutputFile(path, [".csv"], inputs, force).open() as file:
            write_csv(file, [columns])

    def leaked(self, roles: Array) -> Array:
        """Given their roles in one fold, a mask of the split's rows that leak."""
        return np.asarray(self._sides.leaked(self._by_sample(roles))[self._samples])

    def without_leaks(self) -> Folds[Dataset]:
        """The split without its leaked validation and test rows. It is not comparable."""
        folds = self._folds
        if folds is None:
            raise FerdataError(
                "Leaked rows are removed from a split. Give a protocol or a split to audit."
            )
        roles = np.array([np.where(self.leaked(own), UNUSED, own) for own in folds.roles])
        if not (roles == TEST).any(1).all():
            raise FerdataError(
                f"Every test row of a fold of {folds.name} leaks. "
                "Make new folds with `ferdata folds`."
            )
        used = (roles != UNUSED).any(0)
        cleaned = replace(folds, data=folds.data.take(used), roles=ListedRoles(*roles[:, used]))
        return cleaned.as_variant("without-leaks")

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
        near = self.duplicates.near
        members = np.flatnonzero(near >= 0)
        leaders = members[np.unique(near[members], return_index=True)[1]][near[members]]
        ones, others = np.vstack([np.column_stack([members, leaders]), self.duplicates.pairs]).T
        groups = linked(len(self.data), ones, others)[samples]
        note = (
            "Duplicates stay together. These folds are not subject-exclusive: one person may be "
            "on both sides."
        )
        made = replace(splits.make_folds(rows, k, repeats, seed, groups), notes=(note,))
        return splits.with_validation(made.as_variant("duplicates-together"), val, seed, groups)

    def _all_roles(self) -> Iterator[Array]:
        """The role of every sample, in each fold."""
        if self._folds is not None:
            yield from map(self._by_sample, self._folds.roles)
        elif self._are_sides:
            yield np.repeat(_ROLES_OF_VIEWS[len(self._views)], [len(v) for v in self._views])
        else:
            partition = self.data.text_column("partition")
            yield np.select([partition.equals(name) for name in ROLES], [TRAIN, VAL, TEST], UNUSED)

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
