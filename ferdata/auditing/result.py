"""An audit, and what can be done about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ferdata import splits
from ferdata.auditing import findings
from ferdata.auditing.duplicates import THRESHOLD, find_twins
from ferdata.auditing.pool import Pool
from ferdata.auditing.sides import Sides
from ferdata.cells import number_cells, write_csv
from ferdata.dataset import Dataset, Folds
from ferdata.errors import FerdataError
from ferdata.output import PathLike, require_apart, whole_file
from ferdata.splits.linking import linked
from ferdata.splits.split import UNUSED
from ferdata.store import Array
from ferdata.wording import counted, layout, some


def audit(
    data: Dataset | Sequence[Dataset],
    folds: Folds | None = None,
    *,
    threshold: float = THRESHOLD,
    most: int | None = None,
) -> "Audit":
    """Find duplicates and blank images in some files, and leaks in their folds or, without any, their partitions.

    Args:
        threshold: The least similarity, up to 1, of near duplicates.
        most: Search for near duplicates only among this many images, chosen at random.
    """
    if not 0 < threshold <= 1:
        raise FerdataError(f"The threshold is a similarity above 0 and up to 1, not {threshold}.")
    return Audit(Pool([data] if isinstance(data, Dataset) else data), folds, threshold, most)


class Audit:
    """Printing it shows its `findings`. `leaks` says whether any of them is a leak."""

    def __init__(self, pool: Pool, folds: Folds | None, threshold: float, most: int | None) -> None:
        self.pool, self._folds = pool, folds
        self._samples = np.arange(pool.size) if folds is None else pool.samples_of(folds)
        self.twins = find_twins(pool, threshold, most)
        self._sides = Sides(pool, self.twins, self._all_roles())
        self.findings = [
            *findings.of_sides(pool, self._sides),
            *findings.of_images(pool, self.twins),
        ]
        self.findings += [] if folds is None else findings.of_classes(folds.split)
        self.leaks = any(finding.leak for finding in self.findings)
        self.notes = list(self._notes())

    def __repr__(self) -> str:
        against = "the released partitions" if self._folds is None else self._folds.name
        fields = [
            ("LEAK" if finding.leak else "found", f"{finding.message}." + _examples(finding))
            for finding in self.findings
        ]
        verdict = "The split leaks." if self.leaks else "No leak was found."
        heading = f"{', '.join(self.pool.names)}: {counted(self.pool.size, 'sample')}, checked against {against}"
        return "\n".join(
            [heading, *layout(fields + [("note", note) for note in self.notes]), verdict]
        )

    def save_duplicates(self, path: PathLike, *, force: bool = False) -> None:
        """Write a CSV with a row for each sample that has a twin."""
        pool, twins = self.pool, self.twins
        samples = np.flatnonzero(twins.near >= 0)
        samples = samples[twins.near[samples].argsort(kind="stable")]
        exact, near = number_cells(np.array([twins.exact[samples], twins.near[samples]]))
        names, ids = [pool.names[file] for file in pool.file[samples]], pool.ids[samples].tolist()
        require_apart(path := Path(path).expanduser(), [view.path for view in pool.views])
        with whole_file(path, force) as file:
            write_csv(
                file, [{"dataset": names, "id": ids, "exact_group": exact, "near_group": near}]
            )

    def leaked(self, fold: int) -> Array:
        """A mask over the split's rows: those that the fold validates or tests on, and that leak."""
        return np.asarray(self._sides.leaked(self._roles(fold))[self._samples])

    def without_leaks(self) -> Folds:
        """The folds with their leaked validation and test rows removed. It is not comparable with the original."""
        if self._folds is None:
            raise FerdataError(
                "Leaked rows are removed from a split. Give a protocol or a split to audit."
            )
        split = self._folds.split
        roles = np.array(
            [np.where(self.leaked(fold), UNUSED, split.roles(fold)) for fold in range(split.count)]
        )
        if not (roles == splits.TEST).any(1).all():
            raise FerdataError(
                f"Every test row of a fold of {split.name} leaks. Make new folds with `ferdata folds`."
            )
        used = (roles != UNUSED).any(0)
        cleaned = replace(
            split,
            source=split.source[used],
            rows=split.rows[used],
            target=split.target.select(used),
            roles=roles[:, used].__getitem__,
        )
        return Folds(cleaned.as_variant("without-leaks"), self._folds.selections, Dataset)

    def folds(
        self, k: int = 5, *, repeats: int = 1, seed: int = 0, val: float | None = None
    ) -> Folds:
        """Balanced folds that keep duplicates together, for a dataset without subjects.

        The rows and targets are those of the audited split, or else the file's. One person may still be on both sides.
        """
        view, *others = self.pool.views
        if others or "subject" in view.columns or view.storage == "none":
            raise FerdataError(
                "These folds are for one file that has images and no subject ids. Use plain folds."
            )
        table = view.selection.table()
        if self._folds is None:
            target, protocol = (
                view.selection.target or splits.stored_target(table),
                view.selection.protocol,
            )
        else:
            target, protocol = self._folds.split.target, self._folds.split.protocol
        twins = np.flatnonzero(self.twins.near >= 0)
        first = twins[np.unique(self.twins.near[twins], return_index=True)[1]]
        links = np.vstack(
            [np.column_stack([twins, first[self.twins.near[twins]]]), self.twins.pairs]
        )
        groups = linked(self.pool.size, *links.T)[self._samples]
        split = splits.make_folds(table, self._samples, target, protocol, k, repeats, seed, groups)
        note = "Duplicates stay together. These folds are not subject-exclusive: one person may be on both sides."
        split = replace(split, notes=(*split.notes, note)).as_variant("duplicates-together")
        return Folds(splits.with_validation(split, val, seed, groups), [view.selection], Dataset)

    def _all_roles(self) -> Iterator[Array]:
        if self._folds is not None:
            return map(self._roles, range(len(self._folds)))
        partition = self.pool.text("partition")
        return iter([np.select([partition == name for name in splits.ROLES], [0, 1, 2], UNUSED)])

    def _roles(self, fold: int) -> Array:
        assert self._folds is not None
        roles = np.full(self.pool.size, UNUSED, np.int8)
        roles[self._samples] = self._folds.split.roles(fold)
        return roles

    def _notes(self) -> Iterator[str]:
        for name, view in zip(self.pool.names, self.pool.views, strict=True):
            if view.storage == "none":
                yield f"{name} holds labels only, so its images were not compared."
            if "subject" not in view.columns:
                yield f"{name} has no subject ids: different photos of one person cannot be found."
            elif self._folds is None:
                yield f"{name} has no partitions. Give a protocol or a split to check its subjects."
        if self.twins.searched < self.twins.distinct:
            yield (
                f"Near duplicates and blank images were sought among {self.twins.searched:,} of "
                f"{self.twins.distinct:,} images; `ferdata audit` searches all."
            )


def _examples(finding: findings.Finding) -> str:
    return (
        "" if finding.kind == "missing classes" else f" For example {some(finding.examples[:3])}."
    )
