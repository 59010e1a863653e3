"""Whatever stands for a dataset or a split where a function takes one."""

import os
from collections.abc import Iterable, Sequence

from ferdata import manifests
from ferdata.dataset.dataset import Dataset, as_dataset
from ferdata.errors import ArgumentError, FerdataError
from ferdata.paths import PathLike, as_path
from ferdata.splits import Fold, Folds

type DatasetLike = Dataset | PathLike
type SplitLike = Folds[Dataset] | Fold[Dataset] | PathLike

__all__ = ["DatasetLike", "SplitLike", "as_dataset", "as_datasets", "as_folds", "resolve_split"]


def as_datasets(given: DatasetLike | Iterable[DatasetLike]) -> list[Dataset]:
    if isinstance(given, str | os.PathLike | Folds) or not isinstance(given, Iterable):
        return [as_dataset(given)]
    datasets = [as_dataset(each) for each in given]
    if not datasets:
        raise FerdataError("There is no dataset in this list.")
    return datasets


def as_folds(split: SplitLike, datasets: Sequence[Dataset]) -> Folds[Dataset]:
    """From folds, one fold, a protocol's name or file, or a split file.

    A partial copy is marked as not comparable, and not refused.
    """
    if isinstance(split, Folds):
        return split
    if isinstance(split, Fold):
        return split.folds.only(split.number)
    if isinstance(split, Dataset) or not isinstance(split, str | os.PathLike):
        raise ArgumentError(
            "A split is folds, one fold, a protocol's name or a split file, "
            f"not a {type(split).__name__}."
        )
    if len(datasets) > 2:
        raise FerdataError("A split is of one file, or of two across datasets.")
    first, *other = datasets
    if as_path(split).suffix.lower() in (".csv", ".tsv", ".json"):
        return first.load_split(split, *other)
    return first.split(split, *other, allow_partial=True)


def resolve_split(
    data: DatasetLike | Iterable[DatasetLike] | Folds[Dataset] | Fold[Dataset],
    split: SplitLike | None,
) -> tuple[list[Dataset], Folds[Dataset] | None]:
    """For functions that take some datasets with an optional split, or a split alone."""
    if isinstance(data, Folds | Fold):
        if split is not None:
            raise ArgumentError("Give the split once: alone, or after its dataset.")
        folds = as_folds(data, [])
        files = range(len(folds.data.files))
        return [folds.data.in_one_file(number).whole_files() for number in files], folds
    if isinstance(data, str) and data in manifests.protocol_names():
        raise ArgumentError(f"{data} is a protocol. Give its dataset first, and then its name.")
    datasets = as_datasets(data)
    return datasets, None if split is None else as_folds(split, datasets)
