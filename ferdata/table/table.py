"""The rows and labels behind every dataset. `ferdata.Dataset` adds what users call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ferdata.errors import FerdataError
from ferdata.manifests import Protocol
from ferdata.store import Array, Column, Rows, Store, text_array
from ferdata.table.target import Target
from ferdata.wording import counted, natural, some

_MEANINGFUL_IN_ONE_FILE = ("native_code", "image_hash")


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Some rows of some files, in any order, with the target that a split gave them.

    A *row* counts through the files, laid end to end. A *position* counts through this table.
    """

    files: tuple[Store, ...]
    chosen: Rows | None = None  # None for all the rows, which keeps a pickle small
    target: Target | None = None
    protocol: Protocol | None = None  # that the target comes from
    is_joined: bool = False  # whether it has the column `dataset`

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.files, self.chosen, self.target, self.protocol, self.is_joined)

    def __len__(self) -> int:
        return int(self._starts[-1]) if self.chosen is None else len(self.chosen)

    @classmethod
    def joined(cls, tables: Sequence[Table], target: Target | None = None) -> Self:
        """End to end. A file that several of them hold counts once."""
        files: dict[tuple[object, str], Store] = {}
        starts: dict[tuple[object, str], int] = {}
        rows = []
        for table in tables:
            own = np.empty(len(table), np.intp)
            for file, positions, file_rows in table.parts():
                key = file.path, file.metadata.checksum
                starts.setdefault(key, sum(each.size for each in files.values()))
                files.setdefault(key, file)
                own[positions] = starts[key] + file_rows
            rows.append(own)
        return cls(tuple(files.values()), np.concatenate(rows), target, is_joined=True)

    @cached_property
    def frame_caches(self) -> dict[Any, Any]:
        """Where loaders keep decoded images, for as long as this view lives."""
        return {}

    # Rows

    @cached_property
    def _starts(self) -> Rows:
        return np.cumsum([0, *(file.size for file in self.files)])

    def rows(self, positions: Rows | None = None) -> Rows:
        """The rows at some positions, by default at all."""
        if positions is None:
            return np.arange(len(self)) if self.chosen is None else self.chosen
        return positions if self.chosen is None else self.chosen[positions]

    def file_numbers(self, positions: Rows | None = None) -> Rows:
        return np.searchsorted(self._starts, self.rows(positions), side="right") - 1

    def parts(self, positions: Rows | None = None) -> Iterator[tuple[Store, Rows, Rows]]:
        """Each file, which of the `positions` lie in it, and their rows within it."""
        rows = self.rows(positions)
        for number, file in enumerate(self.files):
            file.require_readable()
            if len(self.files) == 1:
                yield file, np.arange(len(rows)), rows
            else:
                start, end = self._starts[number : number + 2]
                own = np.flatnonzero((start <= rows) & (rows < end))
                yield file, own, rows[own] - start

    def take(self, positions: Array) -> Self:
        """By positions, or by a mask."""
        positions = np.flatnonzero(positions) if positions.dtype == bool else positions
        target = None if self.target is None else self.target.select(positions)
        return replace(self, chosen=self.rows(positions), target=target)

    def whole_files(self) -> Self:
        """All the rows, with no target."""
        return replace(self, chosen=None, target=None, protocol=None)

    def in_one_file(self, number: int) -> Self:
        """The part that lies in one of the files, with all of that file's columns."""
        part = self.take(self.file_numbers() == number)
        rows = part.rows() - self._starts[number]
        return replace(part, files=(self.files[number],), chosen=rows, is_joined=False)

    def only_file(self, purpose: str) -> Store:
        if len(self.files) > 1:
            raise FerdataError(f"{purpose} needs the rows of one file, not of {self.name}.")
        self.files[0].require_readable()
        return self.files[0]

    def sources(self, positions: Rows) -> list[Any]:
        """Each image as it is stored, pixels or a file's bytes, without a copy."""
        sources: list[Any] = [None] * len(positions)
        for file, own, rows in self.parts(positions):
            for index, source in zip(own.tolist(), file.sources(rows), strict=True):
                sources[index] = source
        return sources

    def free_pages(self) -> None:
        for file in self.files:
            file.free_pages()

    def repeated_ids(self) -> list[str]:
        if self.chosen is None and len(self.files) == 1:
            return []
        # Two files of one dataset hold the same samples.
        keys = self.rows() if len(self.datasets) == len(self.files) else self.codes("id")
        repeated = np.bincount(keys)[keys] > 1
        return list(dict.fromkeys(self.take(repeated).text("id").tolist()))

    def require_distinct(self) -> None:
        """A sample that comes twice could stand on both sides of a split."""
        if ids := self.repeated_ids():
            raise FerdataError(
                f"This view repeats {counted(len(ids), 'sample')} ({some(ids)}). "
                "Split first, and repeat training rows afterwards."
            )

    def find(self, ids: Sequence[str], datasets: Sequence[str] | None = None) -> Rows:
        """The position of each id, or -1. Letter case counts only where it tells two ids apart."""
        own = self.text("id").tolist()
        if datasets is not None:
            own = [f"{name}: {id_}" for name, id_ in zip(self.text("dataset"), own, strict=True)]
            ids = [f"{name}: {id_}" for name, id_ in zip(datasets, ids, strict=True)]
        elif len(self.datasets) > 1 and len(set(own)) < len(np.unique(self.codes("id"))):
            raise FerdataError(
                f"Some ids occur in several of {self.name}, so each needs its `dataset` beside it."
            )
        position = {id_: index for index, id_ in enumerate(own)}
        found = np.array([position.get(id_, -1) for id_ in ids], np.intp)
        if (found < 0).any():
            position = {id_.casefold(): index for id_, index in position.items()}
            for index in np.flatnonzero(found < 0).tolist():
                found[index] = position.get(ids[index].casefold(), -1)
        return found

    # Columns

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(file.metadata.dataset for file in self.files))

    @property
    def name(self) -> str:
        return " and ".join(self.datasets)

    @property
    def has_images(self) -> bool:
        return all(file.storage != "none" for file in self.files)

    @cached_property
    def stored_names(self) -> list[str]:
        """The columns that every file has, with the same meaning."""
        first, *others = self.files
        first.require_readable()
        if not self.is_joined:
            return list(first.columns)
        shared = ["dataset"]
        for name, column in first.columns.items():
            same = all(_same_meaning(column, file.columns.get(name)) for file in others)
            if same and name not in _MEANINGFUL_IN_ONE_FILE:
                shared.append(name)
        return shared

    @property
    def column_names(self) -> list[str]:
        if self.target is None or self.target.kind == "none":
            return list(self.stored_names)
        return [*self.stored_names, "target"]

    def has(self, name: str) -> bool:
        return name in self.stored_names

    def column(self, name: str, positions: Rows | None = None) -> Column:
        """A stored column, at some positions or at all. It may be the file's own memory."""
        self.files[0].require_readable()
        if not self.has(name):
            advice = " A target comes with a split." if name == "target" else ""
            raise FerdataError(
                f"{self.name} has no column {name!r}. "
                f"It has {', '.join(self.stored_names)}.{advice}"
            )
        if name == "dataset":
            return self._dataset_column(positions)
        if len(self.files) == 1:
            column = self.files[0].columns[name]
            whole = positions is None and self.chosen is None
            return column if whole else column.select(self.rows(positions))
        parts = list(self.parts(positions))
        values = np.concatenate([file.columns[name].values[rows] for file, _, rows in parts])
        order = np.concatenate([own for _, own, _ in parts]).argsort()
        return replace(self.files[0].columns[name], values=values[order])

    def facts(self, name: str) -> Column:
        """A column without its rows, for its type and attributes."""
        return self.column(name, np.arange(0))

    def text_column(self, name: str) -> Column:
        """Unlike `column`, empty in the rows of a file that lacks it."""
        if name == "dataset":
            return self._dataset_column(None)
        if self.has(name):
            return self.column(name)
        texts = np.zeros(len(self), "S1")
        for file, positions, rows in self.parts():
            if name in file.columns:
                own = file.columns[name].values[rows]
                texts = texts.astype(np.result_type(texts, own))
                texts[positions] = own
        return Column(f"samples/{name}", texts)

    def _dataset_column(self, positions: Rows | None) -> Column:
        names = text_array(file.metadata.dataset for file in self.files)
        return Column("samples/dataset", names[self.file_numbers(positions)])

    def text(self, name: str) -> Array:
        return self.text_column(name).array()

    def codes(self, name: str) -> Array:
        """A number for each value of a text column, in natural order; -1 where there is none.

        Datasets never share a number: subject `S01` of one is not `S01` of another.
        """
        column, codes = self.text_column(name), np.full(len(self), -1)
        for dataset in self.datasets:
            own = column.present()
            if len(self.datasets) > 1:
                own &= self.text_column("dataset").equals(dataset)
            codes[own] = codes.max(initial=-1) + 1 + numbered(column.values[own])[1]
        return codes

    def require_subjects(self) -> Array:
        """A number for each row's subject."""
        for file in self.files:
            file.require_readable()
            if "subject" not in file.columns:
                raise FerdataError(
                    f"{file.metadata.dataset} has no subject ids: nobody recorded who is in its "
                    "images. One person may appear many times, so no fold can be shown to be "
                    "subject-exclusive. Use one of its protocols (`ferdata protocols`), with "
                    "--val for a validation set, or keep its duplicates together with "
                    "`ferdata folds --by-duplicates`."
                )
        subjects = self.codes("subject")
        if (subjects < 0).any():
            ids = self.text("id")[subjects < 0].tolist()
            raise FerdataError(
                f"The subject is missing for {some(ids)}, so they could leak into any fold. "
                "Leave them out with ds[ds.table.subject.notna()]."
            )
        return subjects

    # Labels

    def with_target(self, target: Target, protocol: Protocol | None = None) -> Self:
        return replace(self, target=target, protocol=protocol)

    @property
    def main_labels(self) -> list[str]:
        """The stored columns to learn from, as the files name them; none if they disagree."""
        names = self.files[0].metadata.main_labels
        agreed = all(file.metadata.main_labels == names for file in self.files)
        return names if agreed and all(map(self.has, names)) else []

    def stored_target(self) -> Target:
        """The main label, in its stored codes."""
        if not self.main_labels:
            return Target.none(len(self))
        return Target.of_columns([self.column(name) for name in self.main_labels])

    def labels(self) -> Target:
        """The split's target or, outside a split, the main label."""
        return self.stored_target() if self.target is None else self.target

    def labelled(self) -> Self:
        """The rows that have a label, with that as their target, over the classes that occur."""
        target = self.target
        if target is None:
            target = self.stored_target()
            target = target.with_classes(target.occurring())
        return replace(self, target=target).take(target.usable())


def numbered(values: Array) -> tuple[list[str], Array]:
    """The distinct values as text in natural order, and the index of each value among them."""
    distinct, inverse = np.unique(values, return_inverse=True)
    names = [v.decode() if isinstance(v, bytes) else str(v) for v in distinct.tolist()]
    order = sorted(range(len(names)), key=lambda index: natural(names[index]))
    return [names[index] for index in order], np.argsort(order)[inverse]


def _same_meaning(one: Column, other: Column | None) -> bool:
    return (
        other is not None
        and one.values.shape[1:] == other.values.shape[1:]
        and one.values.dtype.kind == other.values.dtype.kind
        and one.classes == other.classes
    )
