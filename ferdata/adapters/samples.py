"""What an adapter returns, with the means to fill it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ferdata import limits
from ferdata.adapters.parsing import BAD_CONTENT, conflict, read_labels, unreadable
from ferdata.archives import Member
from ferdata.store import Array, text_array
from ferdata.wording import natural


class Samples:
    """A table with a row for each id, in their natural order, and where each row's image is."""

    def __init__(self, ids: Iterable[str], *, ordered: bool = False) -> None:
        self.ids = list(ids) if ordered else sorted(set(ids), key=natural)
        self.columns: dict[str, Array] = {}  # by path; the manifest has their attributes
        self.attributes: dict[str, dict[str, Any]] = {}  # what this copy changes in those
        self.excluded: dict[str, str] = {}
        self.notes: list[str] = []
        self.is_repackaged = False  # whether this copy of an official release was altered
        # The images are in one of these three.
        self.files: dict[Member, int] = {}
        self.videos: dict[Member, range] = {}
        self.pixels: Array | None = None

    @cached_property
    def row(self) -> dict[str, int]:
        return {id_: row for row, id_ in enumerate(self.ids)}

    def add(self, path: str, dtype: DTypeLike, *shape: int) -> Array:
        """A new column, with every value missing."""
        missing = np.nan if np.dtype(dtype).kind == "f" else -1
        self.columns[path] = np.full((len(self.ids), *shape), missing, dtype)
        return self.columns[path]

    def add_text(self, path: str, of_id: Callable[[str], str]) -> None:
        self.columns[path] = text_array(map(of_id, self.ids))

    def add_files(self, members: Iterable[Member], id_of: Callable[[Member], str]) -> None:
        """Give rows their image files. An image without a row is excluded."""
        for member in members:
            if (id_ := id_of(member)) in self.row:
                self.files[member] = self.row[id_]
            else:
                self.excluded.setdefault(id_, "the label is missing")

    def fill(
        self,
        members: Sequence[Member],
        id_of: Callable[[Member], str],
        parse: Callable[[bytes, Member], Sequence[Any]],
        *columns: Array,
    ) -> None:
        """Read one file a sample; `parse` gives a value for each column. Copies must agree."""
        rows = {
            member: row for member in members if (row := self.row.get(id_of(member))) is not None
        }
        first: list[Member | None] = [None] * len(self.ids)
        for member, data in read_labels(rows, limits.ANNOTATION_BYTES):
            row = rows[member]
            earlier = [column[row].tobytes() for column in columns] if first[row] else None
            try:
                for column, value in zip(columns, parse(data, member), strict=True):
                    column[row] = value
            except BAD_CONTENT as error:
                raise unreadable(member, data, error) from error
            if (other := first[row]) and earlier != [column[row].tobytes() for column in columns]:
                raise conflict(other, member)
            first[row] = member
