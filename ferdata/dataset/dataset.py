"""A ferdata file, a view of some of its samples, or several of those end to end."""

import html
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np

from ferdata import manifests, splits
from ferdata.augment import Transform
from ferdata.augment.recipe import Normalise
from ferdata.dataset import indexing, sequences
from ferdata.dataset.description import describe, joint_metadata
from ferdata.errors import ArgumentError, FerdataError, require_flags
from ferdata.images import data_uri
from ferdata.loading import Batches, Epochs, ImageFunction, LoadOptions, framing_of
from ferdata.loading.frames import face_squares
from ferdata.loading.whole import column_array, sample_at
from ferdata.paths import PathLike, as_path
from ferdata.splits import Fold, Folds
from ferdata.store import Array, Metadata, open_store
from ferdata.table import Table
from ferdata.wording import counted

if TYPE_CHECKING:
    import pandas as pd

Sample = dict[str, Any]
_FACES_SHOWN = 8


class Dataset(Table):
    """Samples with their labels.

    A number gives a sample, as a dict whose image is as it is stored. A slice, a mask or a list of
    numbers gives a view, which is a `Dataset` too. A pandas mask is matched by its index.
    """

    def __dir__(self) -> list[str]:
        return [name for name in vars(Dataset) if not name.startswith("_")]

    def __repr__(self) -> str:
        return describe(self)

    def _repr_html_(self) -> str:
        """In a notebook: the summary and a few faces."""
        images = []
        if self.has_images and len(self):
            shown = self[np.unique(np.linspace(0, len(self) - 1, _FACES_SHOWN).astype(np.intp))]
            faces = shown.array("image", size=96, colour="rgb")
            for face, id_ in zip(faces, shown.array("id").tolist(), strict=True):
                source, title = data_uri(face), html.escape(id_)
                images.append(f'<img src="{source}" title="{title}" style="display:inline">')
        return f"<pre>{html.escape(repr(self))}</pre><div>{' '.join(images)}</div>"

    def __fspath__(self) -> str:
        """A whole file can stand wherever its path does."""
        if self.chosen is not None or len(self.files) > 1:
            raise ArgumentError("This takes a whole file, and not a view of some rows.")
        return str(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Sample]:
        return (sample_at(self, position) for position in range(len(self)))

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Sample: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | Array | pd.Series[Any]) -> Self: ...
    def __getitem__(self, key: Any) -> Sample | Self:
        if isinstance(key, int | np.integer) and not isinstance(key, bool):
            return sample_at(self, int(indexing.positions_of(self, [key])[0]))
        return self.take(indexing.positions_of(self, key))

    def close(self) -> None:
        """Let go of the file, for this dataset and all its views. Only Windows ever needs it."""
        self.frame_caches.clear()
        for file in self.files:
            file.close()

    @property
    def path(self) -> Path:
        """Of its one file."""
        return self.only_file("`path`").path

    @property
    def metadata(self) -> Metadata:
        """The dataset, release, licence, citation, completeness, fingerprint, counts and notes."""
        return joint_metadata(self)

    @property
    def storage(self) -> str:
        """Either "array", "encoded", "none" for labels alone, or "mixed" over several files."""
        kinds = {file.storage for file in self.files}
        return kinds.pop() if len(kinds) == 1 else "mixed"

    @property
    def excluded(self) -> dict[str, str]:
        """The samples that were left out of the file, each with its reason."""
        return {id_: why for file in self.files for id_, why in file.excluded().items()}

    @property
    def columns(self) -> list[str]:
        """The names that `array` and `batches` take, besides "image"."""
        return self.column_names

    @property
    def label(self) -> str:
        """The column to learn from: a split's `target`, or else the file's main label."""
        return "target" if "target" in self.column_names else (*self.main_labels, "id")[0]

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the codes or columns of `label`: one for each output of a network."""
        if self.target is not None:
            return self.target.classes
        stored = self.whole_files().stored_target()
        return (
            stored.classes[: stored.values.max() + 1] if stored.kind == "class" else stored.classes
        )

    @property
    def action_units(self) -> tuple[int, ...]:
        """The number of each column of `au_presence` and `au_intensity`."""
        if not self.has("au_presence"):
            return ()
        return tuple(self.facts("au_presence").attrs["action_units"])

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each sample, with the columns that hold one value each."""
        from ferdata.dataset.data_frame import data_frame

        return data_frame(self)

    def attributes(self, name: str) -> dict[str, Any]:
        """What is recorded of a column: its description, label type, origin, classes or scheme."""
        if name == "target" and name in self.column_names:
            return {"classes": list(self.classes)}
        return dict(self.facts(name).attrs)

    def select(self, ids: Iterable[str], datasets: Iterable[str] | None = None) -> Self:
        """A view of some samples, in the order given.

        Args:
            ids: Their ids. An unknown one is an error.
            datasets: The dataset of each, where the files of a concatenation share ids.
        """
        return self.take(indexing.positions_of_ids(self, ids, datasets))

    def array(
        self,
        name: str,
        *,
        size: int | None = None,
        crop: str | None = None,
        colour: str | None = None,
        threads: int | None = None,
    ) -> Array:
        """A copy of a whole column, in this view's order.

        Args:
            name: One of `columns`, or "image".
            size: As in `batches`, like the other three. Landmarks and boxes follow.
        """
        options = LoadOptions(
            size=size, crop=crop, colour=colour, threads=threads, columns=[name], cache=False
        )
        return column_array(self, name, options)

    def batches(
        self,
        batch_size: int,
        *,
        size: int | None = None,
        crop: str | None = None,
        colour: str | None = None,
        columns: Sequence[str] | None = None,
        shuffle: bool = False,
        balanced: bool = False,
        seed: int | None = None,
        epoch: int = 0,
        random_crop: int | None = None,
        flip: bool | float = False,
        augment: Sequence[Transform] | Transform | None = None,
        transform: ImageFunction | None = None,
        normalise: Normalise | None = None,
        clip: int | None = None,
        clip_stride: int | Literal["whole"] | None = None,
        shard: tuple[int, int] = (0, 1),
        drop_last: bool = False,
        threads: int | None = None,
        cache: bool | None = None,
    ) -> Batches:
        """Dicts of NumPy arrays: `image` (N x H x W x C) and the columns. They are yours to keep.

        Args:
            batch_size: N.
            size: Resize to this square, keeping the aspect ratio. Landmarks and boxes follow.
            crop: "face", "aligned" or "arcface"; by default the centre square.
            colour: "grey" or "rgb"; by default the file's own.
            columns: Only these, besides the image.
            shuffle: Take the samples in a new order in each epoch.
            balanced: Shuffle, and take every class equally often.
            seed: Fixes the order and the augmentation. Without one, each call draws afresh.
            epoch: The first epoch. Each loop over the result runs the next.
            random_crop: Short for `RandomCrop` with this size, before `augment`.
            flip: Short for `RandomHorizontalFlip`, before `augment`: True, or a probability.
            augment: Transforms from `ferdata.augment`.
            transform: Any function of one uint8 H x W x C image, after `augment`.
            normalise: "imagenet" or (mean, std). Images are then float32, and otherwise uint8.
            clip: Give clips of this many frames, N x T x ...
            clip_stride: Frames from one clip to the next, or "whole" for one clip a sequence.
            shard: This process's (rank, number of ranks). To shuffle, they need one `seed`.
            drop_last: Leave out a last batch that is not full.
            threads: The cores to use, by default all; 0 loads in the caller's thread.
            cache: Keep the decoded images for later epochs; by default, if memory allows.
        """
        options = LoadOptions(
            size=size,
            crop=crop,
            colour=colour,
            columns=columns,
            shuffle=shuffle,
            balanced=balanced,
            seed=seed,
            epoch=epoch,
            random_crop=random_crop,
            flip=flip,
            augment=augment,
            transform=transform,
            normalise=normalise,
            clip=clip,
            clip_stride=clip_stride,
            shard=shard,
            drop_last=drop_last,
            threads=threads,
            cache=cache,
        )
        return Batches(Epochs(self, batch_size, options))

    def croppable(self, crop: str = "aligned") -> Array:
        """A mask of the samples that have the geometry for a `crop`."""
        framing = framing_of(self, None, crop, None)
        if framing.crop == "none":
            return np.ones(len(self), bool)
        return ~np.isnan(face_squares(self, framing)[:, 0])

    def first_frames(self) -> Self:
        """For each sample, the first frame of its sequence, such as the person's neutral face."""
        return sequences.first_frames(self)

    def sequences(self) -> Self:
        """All the file's frames of these samples' sequences, in order.

        A frame keeps its own target. One without a label gets that of its sequence's last sample.
        """
        return sequences.whole_sequences(self)

    def sequence(self, index: int) -> Self:
        """`sequences` of the one sample at an `index`."""
        return self[[index]].sequences()

    def split(
        self,
        protocol: PathLike,
        other: Dataset | PathLike | None = None,
        *,
        classes: Sequence[str] | None = None,
        val: float | None = None,
        seed: int = 0,
        allow_partial: bool = False,
    ) -> Folds[Dataset]:
        """The folds of a protocol.

        Args:
            protocol: A name from `ferdata.protocols()`, or a TOML file of your own.
            other: For a protocol across datasets, the second one. "cross-dataset" tests on it.
                It may be this dataset, for the diagonal of a matrix.
            classes: For "cross-dataset": exactly these, in this order.
            val: Carve this share of each fold's training rows for validation.
            seed: Chooses the validation rows.
            allow_partial: Accept a copy that is not the paper's. It is marked as not comparable.

        Raises:
            PartialCopyError: The copy's counts or labels are not those that the protocol is for.
        """
        rule = manifests.protocol(protocol)
        made: Folds[Dataset]
        if other is None and classes is not None:
            raise FerdataError('classes is for "cross-dataset", with a second dataset.')
        if other is None:
            made = splits.run_protocol(rule, self, allow_partial)
        else:
            made = splits.run_across(
                rule, [self, as_dataset(other)], allow_partial, classes=classes
            )
        return splits.with_validation(replace(made, read_from=(as_path(protocol),)), val, seed)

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
    ) -> Folds[Dataset]:
        """Balanced folds that share no subject.

        Args:
            k: The number of folds, 5 by default.
            loso: Leave one subject out, in place of `k`.
            repeats: Make this many different sets of k folds.
            seed: The same seed gives the same folds.
            val: Carve this share of each fold's training rows for validation.
            protocol: Take its rows and targets; by default, this view's rows that have a label.
            allow_partial: As in `split`.
        """
        count, rows = fold_count(k, loso), self.labelled()
        rows.require_subjects()  # that there are none matters more than what else is wrong
        if protocol is not None:
            rows = splits.run_protocol(manifests.protocol(protocol), self, allow_partial).data
        made: Folds[Dataset] = splits.make_folds(rows, count, repeats, seed)
        if protocol is None and len(rows) < len(self):
            left_out = counted(len(self) - len(rows), "row")
            note = f"Left out {left_out} without a label. A protocol can choose other rows."
            made = replace(made, notes=(note,))
        return splits.with_validation(made, val, seed)

    def load_split(
        self,
        path: PathLike,
        other: Dataset | PathLike | None = None,
        *,
        protocol: PathLike | None = None,
    ) -> Folds[Dataset]:
        """The folds in a split file.

        Args:
            path: One that ferdata saved, or a CSV of your own.
            other: For a split across datasets, the second one.
            protocol: Gives a split of your own its targets and metric.
        """
        datasets = [self] if other is None else [self, as_dataset(other)]
        rule = None if protocol is None else manifests.protocol(protocol)
        return splits.load_split(as_path(path), datasets, rule)


def open(path: PathLike) -> Dataset:
    """Open a ferdata file. It is mapped into memory, not read, and need not be closed.

    Args:
        path: A file from `convert`, `create` or `attach`.
    """
    data = Dataset((open_store(as_path(path)),))
    # Several main labels, such as valence and arousal, need one column that holds them all.
    return data.with_target(data.stored_target()) if len(data.main_labels) > 1 else data


def as_dataset(given: object) -> Dataset:
    if isinstance(given, Dataset):
        return given
    if isinstance(given, Fold | Folds):
        raise ArgumentError(
            "This takes a dataset, and a split has several. Choose one, such as folds[0].train."
        )
    if not isinstance(given, str | os.PathLike):
        raise ArgumentError(f"This takes a dataset or its path, not a {type(given).__name__}.")
    return open(given)


def fold_count(k: int | None, loso: bool) -> int | None:
    """None leaves one subject out."""
    require_flags(loso=loso)
    if loso and k is not None:
        raise FerdataError("Ask for k folds or for leave-one-subject-out, not for both.")
    if loso:
        return None
    return 5 if k is None else k
