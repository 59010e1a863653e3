"""A baseline's predictions for every fold of a split."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.special import expit

from ferdata.baselines.features import FEATURES
from ferdata.baselines.features import features as compute
from ferdata.baselines.models import fit_predict
from ferdata.cells import write_csv
from ferdata.dataset import Dataset, DatasetLike, SplitLike, as_folds, resolve_split
from ferdata.errors import FerdataError, require_choice
from ferdata.extras import require
from ferdata.output import OutputFile
from ferdata.paths import PathLike
from ferdata.progress import progress
from ferdata.randomness import RandomGenerator
from ferdata.splits import TEST, TRAIN, Fold, Folds, usual_protocol
from ferdata.store import Array, Rows
from ferdata.table import Target

_MOST_TRAINING_ROWS = 30_000  # liblinear needs 16 bytes for each feature of each

_Sides = list[tuple[Rows, Rows]]  # each fold's training and test rows


def baseline(
    folds: Folds[Dataset] | Fold[Dataset] | DatasetLike | Iterable[DatasetLike],
    features: str = "hog",
    out: PathLike | None = None,
    *,
    protocol: SplitLike | None = None,
    seed: int = 0,
    force: bool = False,
) -> dict[str, list[Any]]:
    """Train a classical model on each fold, and return its predictions for `score`.

    Args:
        folds: A split, or one fold of it. Or a dataset or its path, or two.
        features: "hog", "lbp", "gabor", "shape", "appearance", or "fusion" of the last two.
        out: Also write the predictions to this CSV.
        protocol: For a dataset: a protocol's name or a split file; by default its first protocol.
        seed: Chooses the training rows, where there are too many.
        force: Replace an existing file.
    """
    require_choice("features", features, [*FEATURES, "fusion"])
    require("sklearn", "baselines")  # now, and not after the features
    datasets, split = resolve_split(folds, protocol)
    if split is None:
        split = as_folds(default_protocol(datasets), datasets)
    output = None if out is None else OutputFile(out, [".csv"], split.inputs(), force)
    sides = _sides(split, seed)
    names = ("shape", "appearance") if features == "fusion" else (features,)
    scores = np.mean([_scores(split, name, sides) for name in names], axis=0)

    tested = np.concatenate([test for _, test in sides])
    keys = ["dataset", "id"] if len(split.data.files) > 1 else ["id"]
    columns: dict[str, list[Any]] = {name: split.data.text(name)[tested].tolist() for name in keys}
    if len(np.unique(tested)) < len(tested):
        sizes = [len(test) for _, test in sides]
        columns["fold"] = np.repeat(np.arange(len(split)), sizes).tolist()
    columns |= _prediction_columns(split.data.labels(), scores)
    if output:
        with output.open() as file:
            write_csv(file, [columns])
    return columns


def default_protocol(datasets: list[Dataset]) -> str:
    protocol = usual_protocol(datasets[0]) if len(datasets) == 1 else "cross-dataset"
    if protocol is None:
        raise FerdataError(
            f"{datasets[0].name} has no published protocol. Give a split, as from `ferdata folds`."
        )
    return protocol


def _sides(split: Folds[Dataset], seed: int) -> _Sides:
    """Where there are too many rows, every fold prefers the same, so that few need features."""
    priority = RandomGenerator(seed).permutation(len(split.data))
    known, sides = split.data.labels().known(), []
    for fold, roles in enumerate(split.roles):
        train, test = (np.flatnonzero((roles == role) & known) for role in (TRAIN, TEST))
        if not len(train):
            raise FerdataError(
                f"Fold {fold} of {split.name} has no labelled rows to train on. "
                "Use another protocol."
            )
        sides.append((np.sort(train[priority[train].argsort()[:_MOST_TRAINING_ROWS]]), test))
    return sides


def _scores(split: Folds[Dataset], name: str, sides: _Sides) -> Array:
    needed = np.unique(np.concatenate([rows for side in sides for rows in side]))
    table, target = _features(split.data.take(needed), name), split.data.labels()
    scores = [np.empty((0, len(target.classes)))]
    with progress("Training", len(sides), " folds") as bar:
        for train, test in sides:
            if len(test):
                known, unknown = (table[np.searchsorted(needed, rows)] for rows in (train, test))
                scores.append(fit_predict(known, target.select(train), unknown, name != "hog"))
            bar.update()
    return np.concatenate(scores)


def _features(data: Dataset, name: str) -> Array:
    # Less itself, a first frame is all zeros, which would give its class away.
    from_neutral = data.labels().codes is None or not _has_first_frames(data)
    files = data.file_numbers()
    blocks = {
        number: compute(data.in_one_file(number), name, from_neutral=from_neutral)
        for number in np.unique(files).tolist()
    }
    if len({block.shape[1] for block in blocks.values()}) > 1:
        raise FerdataError(
            f"The files' landmarks differ, so their {name} features do. Use hog, lbp or gabor."
        )
    if len(blocks) == 1:
        return blocks.popitem()[1]
    return np.asarray(np.concatenate(list(blocks.values()))[files.argsort(kind="stable").argsort()])


def _has_first_frames(data: Dataset) -> bool:
    return any(
        "frame" in file.columns and (file.columns["frame"].values[rows] <= 1).any()
        for file, _, rows in data.parts()
    )


def _prediction_columns(target: Target, scores: Array) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    if target.kind == "AU presence":
        scores = expit(scores)
    elif target.codes is None:
        scores = scores.clip(*target.value_range())
    scores = scores.round(6)
    if target.codes is not None:
        columns["prediction"] = np.array(target.classes)[scores.argmax(1)].tolist()
    columns.update(zip(target.classes, scores.T.tolist(), strict=True))
    return columns
