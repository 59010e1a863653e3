"""A baseline's predictions for every fold of a split."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from ferdata.baselines.features import features as compute
from ferdata.baselines.models import fit_predict
from ferdata.cells import write_csv
from ferdata.dataset import Dataset, Folds
from ferdata.errors import FerdataError
from ferdata.output import PathLike, require_apart, require_free, whole_file
from ferdata.randomness import RandomGenerator
from ferdata.splits import TEST, TRAIN, Split
from ferdata.store import Array, Rows
from ferdata.work import progress

_MOST_TRAINING_ROWS = 30_000  # all of FER2013's; liblinear needs 16 bytes for each feature of each


def baseline(
    folds: Folds,
    features: str = "hog",
    out: PathLike | None = None,
    *,
    seed: int = 0,
    force: bool = False,
) -> dict[str, list[Any]]:
    """Train on each fold, and return the columns of a predictions table for its test rows; `out` also gets it as CSV.

    `features` is hog, lbp, gabor, shape, appearance, or fusion of the last two.
    """
    if out is not None:
        out = Path(out).expanduser()
        require_apart(out, [selection.store.path for selection in folds.selections])
        require_free(out, force)
    split, priority = folds.split, RandomGenerator(seed).permutation(len(folds.split.rows))
    sides = [_sides(split, fold, priority) for fold in range(split.count)]
    needed = np.unique(np.concatenate([rows for side in sides for rows in side]))
    names = ("shape", "appearance") if features == "fusion" else (features,)
    scores = np.mean([_scores(folds, name, needed, sides) for name in names], axis=0)
    tested = np.concatenate([test for _, test in sides])
    columns: dict[str, list[Any]] = {
        name: split.text(name)[tested].tolist() for name in ("dataset", "id")[-len(split.tables) :]
    }
    if len(np.unique(tested)) < len(tested):
        columns["fold"] = np.repeat(
            np.arange(split.count), [len(test) for _, test in sides]
        ).tolist()
    if split.target.kind == "AU presence":
        scores = expit(scores)
    elif split.target.codes is None:
        scores = scores.clip(*((0, 5) if split.target.kind == "AU intensity" else (-1, 1)))
    columns |= zip(split.target.classes, scores.T.round(6).tolist(), strict=True)
    if out is not None:
        with whole_file(Path(out), force) as file:
            write_csv(file, [columns])
    return columns


def _sides(split: Split, fold: int, priority: Rows) -> tuple[Rows, Rows]:
    """A fold's labelled training and test rows. Every fold prefers the same rows, so that few need features."""
    roles, known = split.roles(fold), split.target.known()
    train, test = (np.flatnonzero((roles == role) & known) for role in (TRAIN, TEST))
    if not len(train):
        raise FerdataError(
            f"Fold {fold} of {split.name} has no labelled rows to train on. Use another protocol."
        )
    return np.sort(train[priority[train].argsort()[:_MOST_TRAINING_ROWS]]), test


def _scores(folds: Folds, name: str, needed: Rows, sides: list[tuple[Rows, Rows]]) -> Array:
    split, table = folds.split, None
    for source, selection in enumerate(folds.selections):
        own = split.source[needed] == source
        block = compute(Dataset(selection.take(split.rows[needed[own]])), name)
        if table is not None and table.shape[1] != block.shape[1]:
            raise FerdataError(
                f"The two files' landmarks differ, so their {name} features do. Use hog, lbp or gabor."
            )
        table = np.empty((len(needed), block.shape[1]), np.float32) if table is None else table
        table[own] = block
    assert table is not None
    scores = [np.empty((0, len(split.target.classes)))]
    with progress("Training", len(sides), " folds") as bar:
        for train, test in sides:
            if len(test):
                rows = [table[np.searchsorted(needed, each)] for each in (train, test)]
                scores.append(
                    fit_predict(
                        rows[0], split.target.select(train), rows[1], standardise=name != "hog"
                    )
                )
            bar.update()
    return np.concatenate(scores)
