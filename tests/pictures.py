"""Images for tests of augmentation, and the recipes of published training code."""

import numpy as np
from PIL import Image

import ferdata
from ferdata import augment

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SPOTS = np.array([[0.35, 0.4], [0.65, 0.4], [0.5, 0.52], [0.38, 0.66], [0.62, 0.66]])


def smooth(height, width, seed=0, low=60, high=190):
    """Colours that change over about eight pixels, and leave room to brighten."""
    coarse = np.random.default_rng(seed).integers(low, high, (height // 8, width // 8, 3), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC))


def spotted(height, width):
    """A bright spot at each of five landmarks, and where those are."""
    points = SPOTS * (width, height) + (1.3, -0.6)
    y, x = np.mgrid[:height, :width]
    glow = sum(np.exp(-((x - u) ** 2 + (y - v) ** 2) / 8) for u, v in points)
    return np.dstack([(255 * glow).clip(0, 255).astype(np.uint8)] * 3), points


def dataset_of(folder, images, **columns):
    table = {"id": [f"{n:04}" for n in range(len(images))], "expression": ["happy"] * len(images)}
    path = ferdata.create(table | columns, folder / "own.h5", name="own", images=images, force=True)
    return ferdata.open(path)


def published_recipes(t=augment):
    """With `t` as torchvision's transforms, these are the papers' own lines."""
    flip, normalise = t.RandomHorizontalFlip(), [t.ToTensor(), t.Normalize(*IMAGENET)]
    to_224, erase = t.Resize((224, 224)), t.RandomErasing(scale=(0.02, 0.25))
    noise = t.GaussianNoise(sigma=0.0215)

    def turned(degrees, size, padding):
        return t.RandomApply([t.RandomRotation(degrees), t.RandomCrop(size, padding)], 0.2)

    flip_or_noise = t.RandomApply([t.RandomChoice([t.RandomHorizontalFlip(1), noise])], 0.5)
    return {
        "SCN and RUL": [flip_or_noise, to_224, *normalise, erase],
        "EAC": [t.RandomApply([noise]), to_224, *normalise, erase],
        "DAN": [to_224, flip, turned(20, 224, 32), *normalise, erase],
        "DAN on AffectNet": [
            *(to_224, flip, t.RandomApply([t.RandomAffine(20, (0.2, 0.2), (0.8, 1))], 0.7)),
            *(*normalise, t.RandomErasing()),
        ],
        "DDAMFN": [t.Resize((112, 112)), flip, turned(5, 112, 8), *normalise, erase],
        "POSTER V2": [to_224, flip, *normalise, t.RandomErasing(scale=(0.02, 0.1))],
        "EfficientFace": [t.RandomResizedCrop(224), flip, *normalise],
        "APViT": [
            t.RandomApply([t.RandomRotation(6)]),
            t.RandomResizedCrop(112, (0.8, 1), (1, 1)),
            *(flip, t.RandomGrayscale(0.2)),
            t.RandomApply([t.ColorJitter(0.4, 0.4, 0.4, 0.1)], 0.8),
            *(*normalise, t.RandomErasing(value="random")),
        ],
        "EmotiEffLib": [to_224, flip, *normalise],
        "CAGE": [
            *(to_224, flip, t.RandomGrayscale(0.01), t.RandomRotation(10)),
            *(t.ColorJitter(0.2, 0.2, 0.2, 0.1), t.RandomPerspective(0.2)),
            *(*normalise, t.RandomErasing(scale=(0.02, 0.2), value="random")),
        ],
        "WuJie1010": [t.Resize(48), t.RandomCrop(44), flip, t.ToTensor()],
        "usef-kh": [
            t.RandomResizedCrop(48, (0.8, 1.2)),
            *(t.RandomApply([t.RandomAffine(0, (0.2, 0.2))]), flip),
            *(t.RandomApply([t.RandomRotation(10)]), t.TenCrop(40), t.ToTensor()),
            t.RandomErasing(),
        ],
        "ME-GraphAU": [
            *(t.Resize(256), t.RandomCrop(224), flip, t.ColorJitter(0.4, 0.4, 0.4, 0)),
            *normalise,
        ],
        "JAA-Net": [
            t.Resize(200),
            t.RandomCrop(176),
            flip,
            t.ToTensor(),
            t.Normalize([0.5], [0.5]),
        ],
        "LibreFace": [t.Resize(256), t.RandomCrop(224), flip, *normalise],
    }
