"""The deep locality-preserving CNN (Li, Deng and Du, 2017), whose features an SVM classifies."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from ferdata.linear import linear_svm
from ferdata.networks.layers import flat_width
from ferdata.networks.method import Method, Settings
from ferdata.table import Target

NEIGHBOURS, STRENGTH = 20, 0.003
_FEATURES, _MOST_SVM_ROWS = 2000, 30_000


class LocalityPreservingCnn(Method):
    size, epochs, batch_size, kinds = 100, 104, 64, ("class",)  # on RAF-DB, 20,000 steps

    def __init__(self, target: Target, settings: Settings) -> None:
        super().__init__(target, settings)
        layers: list[nn.Module] = []
        channels = 3
        for widths in (64,), (96,), (128, 128), (256, 256):
            for width in widths:
                layers += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU()]
                channels = width
            layers.append(nn.MaxPool2d(2))
        convolutions = nn.Sequential(*layers[:-1], nn.Flatten())
        dense = nn.Linear(flat_width(convolutions, self.size), _FEATURES)
        self.features = nn.Sequential(convolutions, dense, nn.ReLU())
        self.head = nn.Linear(_FEATURES, self.outputs)
        self.initialise()

    def forward(self, images: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.features(images))
        return outputs

    def loss(self, batch: dict[str, Any], epoch: int) -> Tensor:
        features, labels = self.features(batch["image"]), self.targets[batch["target"]]
        locality = locality_preserving_loss(features.float(), labels, NEIGHBOURS)
        return self.usual_loss(self.head(features).float(), labels) + STRENGTH * locality

    def optimiser(self, steps: int) -> tuple[Optimizer, LRScheduler]:
        return self.stepped_sgd(0.01, 0.5 * steps, 0.1)

    def finish(self, training_batches: Any) -> None:
        """The SVM takes the place of the softmax layer."""
        features, labels = [], []
        for batch in training_batches:
            features.append(self.features(batch["image"]).float().cpu())
            labels.append(self.targets[batch["target"]].cpu())
            if sum(map(len, labels)) >= _MOST_SVM_ROWS:
                break
        rows = torch.cat(features)
        scale = 1 / (rows.norm(dim=1).mean().item() + 1e-9)
        target = Target("class", ("",) * self.outputs, torch.cat(labels).numpy())
        weights, bias = linear_svm(rows.numpy() * scale, target, strength=10)
        self.head.weight.copy_(torch.from_numpy(weights.T * scale))
        self.head.bias.copy_(torch.from_numpy(bias))


def locality_preserving_loss(features: Tensor, labels: Tensor, neighbours: int) -> Tensor:
    """Half the squared distance of each feature from the mean of its nearest classmates."""
    others = ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    classmates = (labels[:, None] == labels) & others
    distances = torch.cdist(features.detach(), features.detach()).masked_fill(
        ~classmates, torch.inf
    )
    nearest = distances.topk(min(neighbours, len(labels)), largest=False).indices
    chosen = (torch.zeros_like(classmates).scatter(1, nearest, True) & classmates).float()
    counts = chosen.sum(1, keepdim=True)
    centres = chosen @ features.detach() / counts.clamp(1)
    return ((features - centres) ** 2 * (counts > 0)).sum(1).mean() / 2
