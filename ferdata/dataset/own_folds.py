"""Folds of a table that is no ferdata file."""

import os
from collections.abc import Sequence

from ferdata import splits
from ferdata.dataset.dataset import Dataset, as_dataset, fold_count
from ferdata.errors import FerdataError
from ferdata.own_data import TableLike
from ferdata.paths import as_path
from ferdata.store import is_hdf5


def folds(
    table: TableLike,
    k: int | None = None,
    *,
    loso: bool = False,
    repeats: int = 1,
    seed: int = 0,
    val: float | None = None,
    subject: str | None = None,
    target: str | Sequence[str] = (),
) -> splits.Folds[Dataset]:
    """Balanced folds that share no subject, of any table with a subject column.

    Args:
        table: A CSV, DataFrame or dict; or a ferdata file, as for `Dataset.folds`.
        k: The number of folds, 5 by default.
        loso: Leave one subject out, in place of `k`.
        repeats: Make this many different sets of k folds.
        seed: The same seed gives the same folds.
        val: Carve this share of each fold's training rows for validation.
        subject: The subject column, where its name is not a usual one.
        target: The column or columns to balance, where their names are not usual ones.
    """
    if isinstance(table, Dataset) or (
        isinstance(table, str | os.PathLike) and is_hdf5(as_path(table))
    ):
        if subject or target:
            raise FerdataError(
                "--subject and --target are for a table. For a ferdata file, use --protocol."
            )
        return as_dataset(table).folds(k, loso=loso, repeats=repeats, seed=seed, val=val)
    store, labels = splits.read_own_table(table, subject, target)
    made = splits.make_folds(Dataset((store,), target=labels), fold_count(k, loso), repeats, seed)
    return splits.with_validation(made, val, seed)
