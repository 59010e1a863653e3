"""Any of timm's networks, fine-tuned by the recipe that is usual for a ResNet-18."""

from pathlib import Path

import timm
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, OneCycleLR

from ferdata import augment
from ferdata.errors import FerdataError
from ferdata.networks.method import Method, Settings
from ferdata.table import Target

_USUAL_WEIGHTS = {"resnet18": "resnet18.tv_in1k"}  # torchvision's, from which the papers start
_SHORT_RUN = 5  # epochs, in which strong augmentation only holds a network back


class Backbone(Method):
    size, epochs, batch_size, smoothing = 224, 40, 128, 0.1

    def __init__(self, target: Target, settings: Settings, architecture: str | None = None) -> None:
        super().__init__(target, settings)
        self.backbone = _pretrained(architecture or settings.model, settings.weights, self.size)
        with torch.no_grad():
            self.width = self.backbone.eval()(torch.zeros(1, 3, self.size, self.size)).shape[1]
        self.head = nn.Linear(self.width, self.outputs)

    def forward(self, images: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.backbone(images))
        return outputs

    def training_recipe(self) -> list[augment.Transform]:
        if self.epochs <= _SHORT_RUN:
            shift = augment.RandomCrop(self.size, self.size // 16, padding_mode="edge")
            return [augment.RandomHorizontalFlip(), shift]
        return [
            augment.RandomHorizontalFlip(),
            augment.RandomAffine(15, (0.08, 0.08), (0.9, 1.1)),
            augment.ColorJitter(0.25, 0.25, 0.25),
            augment.RandomErasing(0.5, (0.02, 0.25)),
        ]

    def optimiser(self, steps: int) -> tuple[Optimizer, LRScheduler]:
        adam = torch.optim.AdamW(self.parameters(), weight_decay=0.05, fused=True)
        return adam, OneCycleLR(adam, 0.001, max(steps, 8), pct_start=0.15)


def _pretrained(architecture: str, weights: str | None, size: int) -> nn.Module:
    from_the_hub = weights != "none" and not (weights and Path(weights).is_file())
    name = _USUAL_WEIGHTS.get(architecture, architecture)
    if weights and from_the_hub:
        name = f"{architecture.partition('.')[0]}.{weights.rpartition('.')[2]}"
        if weights.removeprefix("timm/") not in (name, name.partition(".")[2]):
            raise FerdataError(
                f"{weights} is no file, and none of timm's weights for {architecture}, which are "
                f"{', '.join(timm.list_pretrained(f'{architecture}.*'))}."
            )
    try:
        is_fixed = getattr(timm.get_pretrained_cfg(name), "fixed_input_size", False)
        options = {"img_size": size} if is_fixed else {}
        network: nn.Module = timm.create_model(name, from_the_hub, num_classes=0, **options)  # type: ignore[arg-type, unused-ignore]
    except Exception as error:  # the hub's client raises all manner of things
        raise FerdataError(
            f"Cannot make {name} ({error}). Name other weights, a .safetensors file or none, with "
            "--weights."
        ) from error
    return network
