"""A ferdata file, or a view of some of its samples."""

import html
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ferdata import manifests, splits
from ferdata.dataset.base import Loadable, Sample
from ferdata.dataset.description import describe
from ferdata.dataset.folds import Folds
from ferdata.dataset.loader import Loader
from ferdata.dataset.options import Loading
from ferdata.dataset.sampling import clips
from ferdata.dataset.selection import Selection
from ferdata.errors import FerdataError, ImageError
from ferdata.images import Framing, data_uri, decode
from ferdata.output import PathLike
from ferdata.store import Array, Metadata, Rows, Store
from ferdata.wording import some

if TYPE_CHECKING:
    import pandas as pd

_BATCH_SIZE, _FACES_SHOWN = 64, 8


def open(path: PathLike) -> "Dataset":
    """Open a ferdata file. It is mapped into memory, not read, and needs no closing."""
    return Dataset(Selection(Store(Path(path).expanduser())))


class Dataset(Loadable):
    """Samples in row order. A number gives a sample; a mask, slice or list gives a view like this one."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection

    @property
    def _store(self) -> Store:
        self.selection.store.require_unchanged()
        return self.selection.store

    def __reduce__(self) -> tuple[Any, ...]:
        return Dataset, (self.selection,)

    def __repr__(self) -> str:
        return describe(self.selection)

    def _repr_html_(self) -> str:
        """In a notebook: the summary and a few faces."""
        chosen = self[
            np.unique(np.linspace(0, len(self) - 1, min(len(self), _FACES_SHOWN)).astype(np.intp))
        ]
        faces = list(chosen.array("image", size=96, colour="rgb") if self.storage != "none" else ())
        images = (
            f'<img src="{data_uri(face)}" title="{html.escape(id_)}" style="display:inline;margin:2px">'
            for face, id_ in zip(faces, chosen.array("id").tolist(), strict=False)
        )
        return f"<pre>{html.escape(repr(self))}</pre><div>{''.join(images)}</div>"

    def __len__(self) -> int:
        return len(self.selection)

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Sample: ...
    @overload
    def __getitem__(self, key: "slice | Sequence[int] | Array | pd.Series[Any]") -> "Dataset": ...
    def __getitem__(self, key: Any) -> "Sample | Dataset":
        if isinstance(key, int | np.integer):
            return self.sample(range(len(self))[int(key)])
        return Dataset(self.selection.take(self.selection.positions(key)))

    @property
    def path(self) -> Path:
        return self._store.path

    @property
    def metadata(self) -> Metadata:
        """The file's dataset, release, licence, citation, completeness, fingerprint, counts and notes."""
        return self._store.metadata

    @property
    def storage(self) -> str:
        """Either "array", "encoded", or "none" for a file of labels."""
        return self._store.storage

    @property
    def excluded(self) -> dict[str, str]:
        """The samples that the conversion left out, each with its reason."""
        return self._store.excluded()

    @property
    def columns(self) -> list[str]:
        return self.selection.names()

    @property
    def action_units(self) -> tuple[int, ...]:
        """The number of each column of `au_presence` and `au_intensity`."""
        column = self._store.columns.get("au_presence")
        return tuple(column.attrs["action_units"]) if column else ()

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each sample, with the columns that hold one value each."""
        from ferdata.dataset.table import data_frame

        return data_frame(self.selection)

    def array(self, name: str, **framing: Any) -> Array:
        """A copy of a column in row order or, for "image", of all the images.

        With `size`, `crop` or `colour`, images and geometry are as in `batches`.
        """
        store = self._store
        if name != "image" and not framing:
            return self.selection.values(name, np.arange(len(self)))
        store.shapes(self.selection.rows())  # refuses a file of labels
        whole, done = np.empty((0, 0, 0, 0), np.uint8), 0
        for batch in self.batches(_BATCH_SIZE, columns=[name], **framing):
            whole = (
                whole if done else np.empty((len(self), *batch[name].shape[1:]), batch[name].dtype)
            )
            whole[done : done + _BATCH_SIZE] = batch[name]
            done += _BATCH_SIZE
        return whole

    def attributes(self, name: str) -> dict[str, Any]:
        """What is recorded of a column: its description, label type, origin, classes or scheme."""
        return dict(self.selection.column(name).attrs)

    def loader(self, options: Loading) -> Loader:
        return Loader(self.selection, options)

    def croppable(self, crop: str = "aligned") -> Array:
        """A mask of the samples that have the geometry for a crop."""
        geometry = self._store.geometry("landmarks"), self._store.geometry("box")
        squares = Framing.of(None, crop, "rgb").face_squares(*geometry, self.selection.rows())
        return np.ones(len(self), bool) if squares is None else ~np.isnan(squares[:, 0])

    def first_frames(self) -> "Dataset":
        """For each sample, frame 1 of its sequence: in CK+, the same person's neutral face."""
        sequence, frame = (self.selection.column(name).values for name in ("sequence", "frame"))
        _, starts, own = np.unique(sequence, return_index=True, return_inverse=True)
        first = starts[own[self.selection.rows()]]
        if (lacking := frame[first] != 1).any():
            names = np.unique(self.array("sequence")[lacking]).tolist()
            raise FerdataError(
                f"This copy lacks the first frame of {some(names)}. Convert the full download."
            )
        return Dataset(Selection(self._store, first))

    def sequence(self, index: int) -> "Dataset":
        """All the file's frames of one sample's sequence, in order."""
        sequence = self.selection.column("sequence").values
        own = sequence[self.selection.rows(self.selection.positions([index]))]
        return Dataset(Selection(self._store, np.flatnonzero(sequence == own)))

    def sequences(self) -> "Dataset":
        """All the file's frames of these samples' sequences, each with the target of its sequence's last sample."""
        _, sequence = np.unique(self.selection.column("sequence").values, return_inverse=True)
        rows, positions = np.unique(self.selection.rows(), return_index=True)
        last = np.full(sequence.max() + 1, -1)
        np.maximum.at(last, sequence[rows], np.arange(len(rows)))
        frames = np.flatnonzero(last[sequence] >= 0)
        return Dataset(
            replace(self.selection.take(positions[last[sequence[frames]]]), chosen=frames)
        )

    def split(
        self,
        protocol: PathLike,
        other: "Dataset | None" = None,
        *,
        val: float | None = None,
        seed: int = 0,
        allow_partial: bool = False,
    ) -> Folds:
        """The folds of a paper's protocol, by its name or from a TOML file of your own.

        Args:
            other: For a protocol across datasets, the second one. "cross-dataset" tests on it.
            val: Carve this share of each fold's training rows for validation, by `seed`.
            allow_partial: Accept a copy whose counts are not the paper's. It is marked as not comparable.
        """
        spec, table = manifests.protocol(protocol), self.selection.table()
        if other is None:
            split = splits.run_protocol(spec, table, allow_partial)
        else:
            split = splits.run_across(spec, [table, other.selection.table()], allow_partial)
        return self._folds(splits.with_validation(split, val, seed), other)

    def folds(
        self,
        k: int | None = None,
        *,
        loso: bool = False,
        repeats: int = 1,
        seed: int = 0,
        val: float | None = None,
        protocol: PathLike | None = None,
        allow_partial: bool = False,
    ) -> Folds:
        """Balanced folds that share no subject: `k` of them (5 by default), or with `loso` one a subject.

        The rows and targets are the `protocol`'s, or else those of this view that have a label.
        """
        if loso and k is not None:
            raise FerdataError("Ask for k folds or for leave-one-subject-out, not for both.")
        table = self.selection.table()
        table.subjects  # noqa: B018  # that there are none matters more than what else is wrong
        if protocol is None:
            target = self.selection.target or splits.stored_target(table)
            rows, spec = (
                np.flatnonzero(target.known() | ~target.known().any()),
                self.selection.protocol,
            )
            target = target.select(rows)
        else:
            base = splits.run_protocol(manifests.protocol(protocol), table, allow_partial)
            rows, target, spec = base.rows, base.target, base.protocol
        split = splits.make_folds(
            table, rows, target, spec, None if loso else 5 if k is None else k, repeats, seed
        )
        return self._folds(splits.with_validation(split, val, seed), None)

    def load_split(
        self, path: PathLike, other: "Dataset | None" = None, *, protocol: PathLike | None = None
    ) -> Folds:
        """The folds in a saved split, or in a CSV of your own, whose targets `protocol` may name."""
        tables = [each.selection.table() for each in (self, other) if each is not None]
        spec = None if protocol is None else manifests.protocol(protocol)
        return self._folds(splits.load_split(Path(path).expanduser(), tables, spec), other)

    def _folds(self, split: splits.Split, other: "Dataset | None") -> Folds:
        selections = {
            each.metadata.dataset: each.selection for each in (self, other) if each is not None
        }
        return Folds(split, [selections[table.dataset] for table in split.tables], Dataset)

    def _clips(self, options: Loading) -> Rows:
        return clips(self.selection, options)

    def _codes(self) -> Array | None:
        return self.selection.labels().codes

    def sample(self, index: int) -> Sample:
        position, store = np.array([index]), self._store
        values = {name: self.selection.values(name, position)[0] for name in self.selection.names()}
        sample = {
            name: str(value) if isinstance(value, str) else value for name, value in values.items()
        }
        if store.storage == "none":
            return sample
        rows = self.selection.rows(position)
        (source,) = store.sources(rows)
        try:
            return {
                "image": np.array(source if isinstance(source, np.ndarray) else decode(source))
            } | sample
        except ImageError as error:
            raise store.damaged(int(rows[0]), error) from error
