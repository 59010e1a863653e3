"""The columns that splits are made from. No pixels are needed."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ferdata.errors import FerdataError
from ferdata.store import Array, Column
from ferdata.wording import natural


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, Column]
    dataset: str
    release: str = ""
    fingerprint: str = ""
    licence: str = ""
    excluded: Container[str] = ()  # the ids that the conversion or a view left out

    def __len__(self) -> int:
        return len(self.columns["id"].values)

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            advice = (
                "Get the votes with `ferdata fetch ferplus`, and convert them together with fer2013.csv."
                if name.endswith("votes")
                else "Convert a download that has it."
            )
            raise FerdataError(f"This copy of {self.dataset} has no `{name}`. {advice}")
        return self.columns[name]

    @cached_property
    def subjects(self) -> tuple[list[str], Array]:
        """The subjects' names in order, and each row's place among them."""
        if "subject" not in self.columns:
            raise FerdataError(
                f"{self.dataset} has no subject ids: its images were gathered from the web, and nobody recorded "
                "who is in them. One person may appear many times, so no fold can be shown to be "
                "subject-exclusive. Use one of its protocols (`ferdata protocols`), with --val for a validation "
                "set, or keep its duplicates together with `ferdata folds --by-duplicates`."
            )
        return numbered(self.columns["subject"].array())


def numbered(values: Array) -> tuple[list[str], Array]:
    """The distinct values as text in natural order, and the index of each value among them."""
    distinct, inverse = np.unique(values, return_inverse=True)
    names = [str(value) for value in distinct.tolist()]
    order = sorted(range(len(names)), key=lambda index: natural(names[index]))
    return [names[index] for index in order], np.argsort(order)[inverse]
