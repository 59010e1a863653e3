"""Several datasets end to end, under the shared class codes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ferdata.dataset.base import Loadable, Sample
from ferdata.dataset.loader import Batch, Images, Loads
from ferdata.dataset.options import Loading
from ferdata.dataset.view import Dataset
from ferdata.errors import FerdataError
from ferdata.splits import Target
from ferdata.store import EXPRESSIONS, Array, Rows

if TYPE_CHECKING:
    import pandas as pd

_OWN_MEANING = ("native_code", "image_hash")


def concatenate(views: Iterable[Dataset]) -> "Combined":
    """Join views of several files. `target` is the shared expression code, and `dataset` says whose a sample is."""
    return Combined([_recoded(view) for view in views])


class Combined(Loadable):
    classes = EXPRESSIONS

    def __init__(self, views: list[Dataset]) -> None:
        if not views:
            raise FerdataError("There is nothing to concatenate.")
        self.views = views
        self._starts = np.cumsum([0, *map(len, views)])
        self._shared = [
            name for name in views[0].columns if len({_meaning(view, name) for view in views}) == 1
        ]
        self._shared = [name for name in self._shared if name not in _OWN_MEANING]

    def __reduce__(self) -> tuple[Any, ...]:
        return Combined, (self.views,)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.views))

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> Sample:
        return self.sample(range(len(self))[index])

    @property
    def columns(self) -> list[str]:
        """Those that every file has, with the same meaning."""
        return ["dataset", *self._shared]

    @cached_property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        joined = pd.concat(
            [view.table.assign(dataset=view.metadata.dataset) for view in self.views],
            ignore_index=True,
        )
        return joined[
            [
                name
                for name in dict.fromkeys(["dataset", "id", "subject", *self._shared])
                if name in joined
            ]
        ]

    def sample(self, index: int) -> Sample:
        part = int(np.searchsorted(self._starts, index, side="right")) - 1
        sample = self.views[part].sample(index - int(self._starts[part]))
        shared = {name: sample[name] for name in ("image", *self._shared) if name in sample}
        return shared | {"dataset": self.views[part].metadata.dataset}

    def loader(self, options: Loading) -> Loads:
        columns = (
            self.columns
            if options.columns is None
            else [name for name in options.columns if name != "image"]
        )
        if unknown := [name for name in columns if name not in self.columns]:
            raise FerdataError(
                f"The files do not share {unknown[0]!r}. They share {', '.join(self.columns)}."
            )
        # Grey if any is: otherwise colour would tell a model which dataset a face is from.
        colour = options.colour or min(view.metadata.colour for view in self.views)
        each = replace(
            options, colour=colour, columns=[name for name in columns if name != "dataset"]
        )
        names = (
            np.array([view.metadata.dataset for view in self.views])
            if "dataset" in columns
            else None
        )
        return _Loader([view.loader(each) for view in self.views], self._starts, names)

    def _clips(self, options: Loading) -> Rows:
        return np.concatenate(
            [view._clips(options) + at for view, at in zip(self.views, self._starts, strict=False)]
        )

    def _codes(self) -> Array:
        return np.concatenate([view.array("target") for view in self.views])


class _Loader:
    def __init__(self, loaders: list[Loads], starts: Array, names: Array | None) -> None:
        self._loaders, self._starts, self._names = loaders, starts, names
        self.threads = max(loader.threads for loader in loaders)
        self.decodes_in_place = any(loader.decodes_in_place for loader in loaders)
        shapes = [loader.shapes for loader in loaders if len(loader.shapes)] or [loaders[0].shapes]
        if len({each.shape[1] for each in shapes}) > 1:
            raise FerdataError(
                "Some of these files hold labels only, and cannot share a batch with the others."
            )
        self.shapes = np.concatenate(shapes)

    def load(self, positions: Rows, images: Images | None, chances: Array) -> Batch:
        part = np.searchsorted(self._starts, positions, side="right") - 1
        pieces = []
        for index in np.unique(part):
            own = np.flatnonzero(part == index)
            slots = None if images is None else [images[at] for at in own.tolist()]
            pieces.append(
                self._loaders[index].load(positions[own] - self._starts[index], slots, chances[own])
            )
        back = part.argsort(kind="stable").argsort()
        batch = {
            name: np.concatenate([piece[name] for piece in pieces])[back] for name in pieces[0]
        }
        return batch if self._names is None else batch | {"dataset": self._names[part]}


def _recoded(view: Dataset) -> Dataset:
    """The view with its classes, a split's or the stored ones, as a target in the shared codes."""
    target = view.selection.labels()
    if (
        target.kind != "class"
        or not set(target.classes) <= set(EXPRESSIONS)
        or not target.known().all()
    ):
        raise FerdataError(
            f"Not every sample of this view of {view.metadata.dataset} has one expression class, so it cannot be "
            "concatenated. Take its rows from a split with classes, such as `ds.split(...)[0].train`."
        )
    codes = np.array([EXPRESSIONS.index(name) for name in target.classes], np.int64)[target.values]
    return Dataset(
        replace(view.selection, target=Target("class", EXPRESSIONS, codes), protocol=None)
    )


def _meaning(view: Dataset, name: str) -> object:
    if name == "target" or name not in view.columns:
        return name == "target"
    column = view.selection.column(name)
    return (
        column.values.shape[1:],
        column.values.dtype.kind,
        column.classes,
        tuple(column.attrs.get("action_units", ())),
    )
