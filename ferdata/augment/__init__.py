"""Augmentation with torchvision's names, arguments and meanings.

A transform here touches no pixels. It only adds to each sample's numbers: one matrix for all the
geometry, one for the colour, and what to erase. docs/augmentation.md says where the result differs
from torchvision's.
"""

from ferdata.augment.colour import ColorJitter, Grayscale, RandomGrayscale
from ferdata.augment.crops import (
    CenterCrop,
    FiveCrop,
    RandomCrop,
    RandomResizedCrop,
    Resize,
    TenCrop,
)
from ferdata.augment.groups import Compose, RandomApply, RandomChoice, Transform
from ferdata.augment.pixels import GaussianNoise, Normalize, RandomErasing, ToPILImage, ToTensor
from ferdata.augment.warps import (
    RandomAffine,
    RandomHorizontalFlip,
    RandomPerspective,
    RandomRotation,
)

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "Compose",
    "FiveCrop",
    "GaussianNoise",
    "Grayscale",
    "Normalize",
    "RandomAffine",
    "RandomApply",
    "RandomChoice",
    "RandomCrop",
    "RandomErasing",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomPerspective",
    "RandomResizedCrop",
    "RandomRotation",
    "Resize",
    "TenCrop",
    "ToPILImage",
    "ToTensor",
    "Transform",
]
