"""What a method is: a network with its recipe. The defaults here suit most."""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler

from ferdata.augment import CenterCrop, RandomCrop, RandomHorizontalFlip, Transform
from ferdata.table import Target

CLASS_KINDS = ("class", "drawn class", "distribution")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The choices of a run. `ferdata.baseline` explains each; None is the method's own."""

    model: str
    epochs: int | None = None
    size: int | None = None
    seed: int = 0
    device: str | None = None
    weights: str | None = None
    imbalance: str | None = None


class Method(nn.Module):  # type: ignore[misc, unused-ignore]
    """A batch holds the numbers of its training rows, and `targets` has what each should give.

    Attributes:
        size: The side of the network's input.
        margin: How much larger the face is, from which that is cut.
        heads: Begin the names of the weights that belong to one set of labels.
    """

    size: int
    epochs: int
    batch_size: ClassVar[int]
    margin: ClassVar[float] = 1
    kinds: ClassVar[tuple[str, ...]] = (*CLASS_KINDS, "AU presence", "AU intensity", "continuous")
    imbalance = "none"
    smoothing = 0.0
    needs_landmarks = False
    heads: tuple[str, ...] = ("head",)
    targets: Tensor
    class_weights: Tensor | None

    def __init__(self, target: Target, settings: Settings) -> None:
        super().__init__()
        self.kind, self.outputs = target.kind, len(target.classes)
        self.size, self.epochs = settings.size or self.size, settings.epochs or self.epochs
        values = torch.tensor(target.values)
        self.register_buffer("targets", values.long() if self.kind == "class" else values.float())
        self.register_buffer("class_weights", None)

    @property
    def face_size(self) -> int:
        return round(self.size * self.margin)

    def training_recipe(self) -> list[Transform]:
        return [RandomCrop(self.size), RandomHorizontalFlip()]

    def test_recipe(self) -> list[Transform]:
        return [CenterCrop(self.size)]

    def optimiser(self, steps: int) -> tuple[Optimizer, LRScheduler]:
        """With its schedule, which moves after each of so many steps."""
        raise NotImplementedError

    def loss(self, batch: dict[str, Any], epoch: int) -> Tensor:
        return self.usual_loss(self(batch["image"]).float(), self.targets[batch["target"]])

    def usual_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        if self.kind == "distribution" and (targets.sum(1) > 1.5).any():
            return multi_target_loss(outputs, targets)
        if self.kind == "drawn class":
            targets = torch.multinomial(targets, 1)[:, 0]
        if self.kind in CLASS_KINDS:
            weights, smoothing = self.class_weights, self.smoothing
            return functional.cross_entropy(outputs, targets, weights, label_smoothing=smoothing)
        if self.kind == "AU presence":
            return presence_losses(outputs, targets).mean()
        known = ~targets.isnan() if self.kind == "continuous" else targets >= 0
        return ((outputs - targets.nan_to_num()) ** 2 * known).mean()

    def finish(self, training_batches: Any) -> None:
        """After the last epoch, with the training rows as a test would see them."""

    def scores(self, images: Tensor) -> Tensor:
        """A logit for each class or action unit, or an estimate of each dimension."""
        outputs: Tensor = self(images)
        return outputs

    def stepped_sgd(
        self, rate: float, every: float, factor: float, nesterov: bool = False
    ) -> tuple[Optimizer, LRScheduler]:
        """With the older papers' momentum and decay; the rate falls `every` so many steps."""
        groups = self.parameter_groups(rate)
        sgd = torch.optim.SGD(groups, rate, momentum=0.9, weight_decay=5e-4, nesterov=nesterov)
        return sgd, LambdaLR(sgd, lambda step: factor ** (step // max(every, 1)))

    def parameter_groups(self, rate: float) -> list[dict[str, Any]]:
        return [{"params": self.parameters()}]

    def initialise(self) -> None:
        """For ReLUs without batch norm, which barely start to learn from torch's default."""
        for name, layer in self.named_modules():
            if isinstance(layer, nn.Conv2d | nn.Linear) and not name.startswith(self.heads):
                nn.init.kaiming_normal_(layer.weight)


def presence_losses(logits: Tensor, targets: Tensor) -> Tensor:
    """The cross-entropy of each unit of each sample; 0 where its presence is unknown."""
    losses = functional.binary_cross_entropy_with_logits(logits, targets.clamp(0), reduction="none")
    return losses * (targets >= 0)


def multi_target_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """FER+'s, for rows that accept several classes: only the likeliest of those counts."""
    return -(logits.log_softmax(1) + targets.log()).amax(1).mean()
