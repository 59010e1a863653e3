"""A baseline's predictions for every fold of a split."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from ferdata.baselines.features import FEATURES, PATCHES
from ferdata.baselines.features import features as compute
from ferdata.baselines.manifold import manifold_predict
from ferdata.baselines.models import fit_predict, fused
from ferdata.cells import write_csv
from ferdata.dataset import Dataset, DatasetLike, SplitLike, as_folds, resolve_split
from ferdata.errors import FerdataError, require_choice, require_flags
from ferdata.extras import require
from ferdata.output import OutputFile
from ferdata.paths import PathLike, as_path
from ferdata.progress import progress
from ferdata.randomness import RandomGenerator
from ferdata.splits import TEST, TRAIN, VAL, Fold, Folds, usual_protocol
from ferdata.store import Array, Rows
from ferdata.table import Target

_MOST_TRAINING_ROWS = 30_000  # of a classical model, whose features are all in memory

_Sides = list[tuple[Rows, Rows]]  # each fold's training rows, and those to predict


def baseline(
    folds: Folds[Dataset] | Fold[Dataset] | DatasetLike | Iterable[DatasetLike],
    features: str | None = None,
    out: PathLike | None = None,
    *,
    model: str | None = None,
    protocol: SplitLike | None = None,
    epochs: int | None = None,
    size: int | None = None,
    device: str | None = None,
    weights: PathLike | None = None,
    imbalance: str | None = None,
    save_weights: PathLike | None = None,
    with_val: bool = False,
    seed: int = 0,
    force: bool = False,
) -> dict[str, list[Any]]:
    """Train a classical model or a network on each fold, and return its predictions for `score`.

    Args:
        folds: A split, or one fold of it. Or a dataset or its path, or two.
        features: For a classical model: "hog" (the default), "lbp" or "gabor", or one of those
            with "-patches"; "shape", "appearance", or "fusion" of those two.
        out: Also write the predictions to this CSV.
        model: A network: "resnet18" or any other of timm's, "alexnet", "dlp-cnn", "scn", "drml"
            or "jaa-net". The arguments from `epochs` to `save_weights` are for these.
        protocol: For a dataset: a protocol's name or a split file; by default its first protocol.
        epochs: By default the method's own, like `size`.
        size: The side of the network's input.
        device: Such as "cpu"; by default a GPU, if there is one.
        weights: To start from: a name of timm's, a .safetensors file, or "none".
        imbalance: "none", "downsample", "upsample" or "weighted".
        save_weights: Write the trained network of a single fold to this .safetensors file.
        with_val: Also predict the validation rows.
        seed: Of the training; and it chooses a classical model's rows, where there are too many.
        force: Replace existing files.
    """
    require_flags(with_val=with_val)
    for_networks = (epochs, size, device, weights, imbalance, save_weights)
    if model is None and any(each is not None for each in for_networks):
        raise FerdataError(
            "Epochs, size, device, weights and imbalance are for a --model (model=)."
        )
    if model is not None and features is not None:
        raise FerdataError("Give --features for a classical model, or --model for a network.")
    if model is None:
        require_choice("features", features or "hog", [*FEATURES, "fusion"])
        require("sklearn", "baselines")  # now, and not after the features
    datasets, split = resolve_split(folds, protocol)
    if split is None:
        split = as_folds(default_protocol(datasets), datasets)
    inputs = [*split.inputs(), *([] if weights is None else [as_path(weights)])]
    output = None if out is None else OutputFile(out, [".csv"], inputs, force)
    roles = (TEST, VAL) if with_val else (TEST,)
    sides = _sides(split, roles, seed)
    if model is None:
        scores = _classical_scores(split, features or "hog", sides, seed)
    else:
        from ferdata import networks

        if save_weights is not None and len(split) > 1:
            raise FerdataError(
                f"{split.name} has {len(split)} folds. Give one, to save its weights."
            )
        saved = (
            None
            if save_weights is None
            else OutputFile(save_weights, [".safetensors"], inputs, force)
        )
        settings = networks.Settings(
            model=model,
            epochs=epochs,
            size=size,
            seed=seed,
            device=device,
            weights=None if weights is None else str(weights),
            imbalance=imbalance,
        )
        scores = np.vstack(list(networks.predict_folds(split, settings, roles, saved)))

    tested = np.concatenate([test for _, test in sides])
    keys = ["dataset", "id"] if len(split.data.files) > 1 else ["id"]
    columns: dict[str, list[Any]] = {name: split.data.text(name)[tested].tolist() for name in keys}
    if len(np.unique(tested)) < len(tested):
        sizes = [len(test) for _, test in sides]
        columns["fold"] = np.repeat(np.arange(len(split)), sizes).tolist()
    columns |= _prediction_columns(split.data.labels(), scores.astype(float))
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


def _sides(split: Folds[Dataset], predicted: Sequence[int], seed: int) -> _Sides:
    """Where there are too many rows, every fold prefers the same, so that few need features."""
    priority = RandomGenerator(seed).permutation(len(split.data))
    known, sides = split.data.labels().known(), []
    for fold, roles in enumerate(split.roles):
        train, *tests = (np.flatnonzero((roles == role) & known) for role in (TRAIN, *predicted))
        test = np.concatenate(tests)
        if not len(train):
            raise FerdataError(
                f"Fold {fold} of {split.name} has no labelled rows to train on. "
                "Use another protocol."
            )
        sides.append((np.sort(train[priority[train].argsort()[:_MOST_TRAINING_ROWS]]), test))
    return sides


def _classical_scores(split: Folds[Dataset], name: str, sides: _Sides, seed: int) -> Array:
    needed = np.unique(np.concatenate([rows for side in sides for rows in side]))
    names, target = ("shape", "appearance") if name == "fusion" else (name,), split.data.labels()
    tables = [_features(split.data.take(needed), each) for each in names]
    split.data.free_pages()
    subjects = split.data.codes("subject")
    subjects = np.where(subjects >= 0, subjects, len(subjects) + np.arange(len(subjects)))
    scores = [np.empty((0, len(target.classes)))]
    with progress("Training", len(sides), " folds") as bar:
        for train, test in sides:
            known, unknown = (
                [t[needed.searchsorted(rows)] for t in tables] for rows in (train, test)
            )
            if len(test) and name == "fusion":
                scores.append(fused(known, target.select(train), unknown, subjects[train]))
            elif len(test) and name in PATCHES:
                scores.append(manifold_predict(known[0], target.select(train), unknown[0], seed))
            elif len(test):
                scores.append(
                    fit_predict(known[0], target.select(train), unknown[0], name != "hog")
                )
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
