"""A network's scores on every fold of a split."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import timm
import torch

from ferdata.bridges.torch.loader import usable_device
from ferdata.dataset import Dataset
from ferdata.errors import FerdataError, require_choice, require_whole
from ferdata.networks.alexnet import AlexNet
from ferdata.networks.backbone import Backbone
from ferdata.networks.checkpoints import Checkpoints
from ferdata.networks.dlp_cnn import LocalityPreservingCnn
from ferdata.networks.drml import RegionNetwork
from ferdata.networks.jaa_net import JaaNet
from ferdata.networks.method import CLASS_KINDS, Method, Settings
from ferdata.networks.scn import SelfCureNetwork
from ferdata.networks.training import Trainer
from ferdata.networks.weights import load_weights, weights_as_bytes
from ferdata.output import OutputFile
from ferdata.splits import ROLES, Fold, Folds
from ferdata.store import Array

METHODS: dict[str, type[Method]] = {
    "alexnet": AlexNet,
    "dlp-cnn": LocalityPreservingCnn,
    "scn": SelfCureNetwork,
    "drml": RegionNetwork,
    "jaa-net": JaaNet,
}
IMBALANCE = ("none", "downsample", "upsample", "weighted")
_MOST_OF_A_CLASS = 15_000  # when downsampling, as in AffectNet's paper


def predict_folds(
    split: Folds[Dataset], settings: Settings, roles: Sequence[int], weights_out: OutputFile | None
) -> Iterator[Array]:
    """For each fold in turn, the scores of its rows of these roles, role after role."""
    _require_fit(split, settings)
    weights_file = Path(settings.weights or "")
    changed = weights_file.stat().st_mtime_ns if weights_file.is_file() else None
    checkpoints = Checkpoints(split, replace(settings, device=None), (roles, changed))
    for fold in split:
        name = f"Fold {fold.number + split.first_number}"
        if weights_out or (scores := checkpoints.load(name)) is None:
            trainer = trained(fold, settings, checkpoints, name)
            views = [view for role in roles if len(view := getattr(fold, ROLES[role]))]
            empty = np.empty((0, len(split.classes)), np.float32)
            scores = torch.from_numpy(np.vstack([empty, *map(trainer.scores, views)]))
            checkpoints.save(name, scores)
            if weights_out:
                weights_out.write(weights_as_bytes(trainer.method.cpu()))
        yield scores.numpy()
    checkpoints.remove()


def trained(
    fold: Fold[Dataset], settings: Settings, checkpoints: Checkpoints, name: str
) -> Trainer:
    kind = METHODS.get(settings.model, Backbone)
    imbalance = settings.imbalance or (kind.imbalance if _has_classes(fold.folds) else "none")
    train = fold.train
    if imbalance == "downsample":
        train = fold.downsampled(_MOST_OF_A_CLASS, seed=settings.seed)
    elif imbalance == "upsample":
        train = fold.upsampled(seed=settings.seed)
    if kind.needs_landmarks and not train.has("landmarks"):
        raise FerdataError(f"{settings.model} learns from landmarks, which {train.name} lacks.")
    device = settings.device or torch.accelerator.current_accelerator(check_available=True) or "cpu"
    torch.manual_seed(settings.seed)
    method = kind(train.labels(), settings)
    if imbalance == "weighted":
        method.class_weights = torch.tensor(fold.class_weights()).float()
    if settings.weights and Path(settings.weights).is_file():
        load_weights(method, Path(settings.weights))
    trainer = Trainer(method, train, usable_device(device), settings.seed)
    trainer.fit(fold.val, fold.folds.metric.name, checkpoints, name)
    return trainer


def _has_classes(split: Folds[Dataset]) -> bool:
    return split.data.labels().kind in CLASS_KINDS


def _require_fit(split: Folds[Dataset], settings: Settings) -> None:
    model, target = settings.model, split.data.labels()
    if model not in METHODS and not (isinstance(model, str) and timm.is_model(model)):
        raise FerdataError(
            f"There is no model named {model!r}. Choose from resnet18, {', '.join(METHODS)}, or "
            "any of timm's."
        )
    kind = METHODS.get(model, Backbone)
    if target.kind not in kind.kinds:
        raise FerdataError(
            f"{model} learns targets of the kind {' or '.join(kind.kinds)}, and those of "
            f"{split.name} are {target.kind}."
        )
    if not split.data.has_images:
        raise FerdataError(f"{split.data.name} holds labels only, and a network needs images.")
    for name, least in {"epochs": 1, "size": 16, "seed": 0}.items():
        if getattr(settings, name) is not None:
            require_whole(name, getattr(settings, name), least)
    require_choice("imbalance", settings.imbalance or "none", IMBALANCE)
    if settings.imbalance not in (None, "none") and not _has_classes(split):
        raise FerdataError("--imbalance is for targets of classes.")
    is_file = Path(settings.weights or "").is_file()
    if settings.weights not in (None, "none") and not (is_file or issubclass(kind, Backbone)):
        raise FerdataError(f"{settings.weights} is no file, and no hub has weights for {model}.")
