"""What `ferdata.open` returns, and the ways of getting one."""

from ferdata.dataset.arguments import (
    DatasetLike,
    SplitLike,
    as_dataset,
    as_datasets,
    as_folds,
    resolve_split,
)
from ferdata.dataset.dataset import Dataset, open
from ferdata.dataset.joining import concatenate
from ferdata.dataset.own_folds import folds

__all__ = [
    "Dataset",
    "DatasetLike",
    "SplitLike",
    "as_dataset",
    "as_datasets",
    "as_folds",
    "concatenate",
    "folds",
    "open",
    "resolve_split",
]
