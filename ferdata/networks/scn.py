"""The Self-Cure Network (Wang, Peng, Yang, Lu and Qiao, 2020), which doubts some of its labels."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler

from ferdata import augment
from ferdata.networks.backbone import Backbone
from ferdata.networks.method import Settings
from ferdata.table import Target

HIGH_SHARE, RANK_MARGIN, RELABELLING_MARGIN = 0.7, 0.15, 0.2
_EPOCHS_BEFORE_WEIGHTING = 3  # sooner, a whole class can lose its weight and never be learnt
_EPOCHS_BEFORE_RELABELLING = 10
_LEAST_NEWS = 0.1  # the weight of the latest epoch in a running mean


class SelfCureNetwork(Backbone):
    batch_size, kinds, smoothing = 64, ("class",), 0.0
    heads = ("head", "importance")
    beliefs: Tensor

    def __init__(self, target: Target, settings: Settings) -> None:
        super().__init__(target, settings, "resnet18")
        self.importance = nn.Sequential(nn.Linear(self.width, 1), nn.Sigmoid())
        self.register_buffer("beliefs", torch.zeros(len(target.values), self.outputs))

    def loss(self, batch: dict[str, Any], epoch: int) -> Tensor:
        features, rows = self.backbone(batch["image"]), batch["target"]
        logits, importance = self.head(features).float(), self.importance(features).float()
        labels = self.targets[rows]
        regularisation, low = rank_regularisation(importance[:, 0])
        if epoch < _EPOCHS_BEFORE_WEIGHTING:
            loss = self.usual_loss(logits, labels)
        else:
            loss = self.usual_loss(importance * logits, labels) + regularisation
        news = logits.detach().softmax(1)
        self.beliefs[rows] = self.beliefs[rows].lerp(news, max(1 / (epoch + 1), _LEAST_NEWS))
        if epoch >= _EPOCHS_BEFORE_RELABELLING:
            # It is for good, so one half-erased view is not enough: earlier epochs must agree.
            now, usually = (relabelled(each, labels) for each in (news, self.beliefs[rows]))
            self.targets[rows[low]] = torch.where(now == usually, now, labels)[low]
        return loss

    def training_recipe(self) -> list[augment.Transform]:
        erasing = augment.RandomErasing(0.5, (0.02, 0.25))
        return [augment.RandomHorizontalFlip(), erasing]

    def optimiser(self, steps: int) -> tuple[Optimizer, LRScheduler]:
        adam = torch.optim.Adam(self.parameters(), 0.001, weight_decay=1e-4, fused=True)
        return adam, LambdaLR(adam, lambda step: 0.9 ** (40 * step // steps))


def rank_regularisation(importance: Tensor) -> tuple[Tensor, Tensor]:
    """The loss that keeps a batch's two groups apart, and which samples are in the low one."""
    ranked, order = importance.sort(descending=True)
    high = max(int(HIGH_SHARE * len(ranked)), 1)
    return (RANK_MARGIN - (ranked[:high].mean() - ranked[high:].mean())).clamp(0), order[high:]


def relabelled(probabilities: Tensor, labels: Tensor) -> Tensor:
    highest, likeliest = probabilities.max(1)
    given = probabilities.gather(1, labels[:, None])[:, 0]
    return torch.where(highest - given > RELABELLING_MARGIN, likeliest, labels)
