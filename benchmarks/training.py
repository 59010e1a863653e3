"""Loading as people train: with augmentation, on all the cores, and onto a GPU if there is one.

python benchmarks/training.py [recipe ffcv cores device]
"""

import itertools
import sys
import time
import warnings
from importlib.util import find_spec

import cv2
import numpy as np
import peers
import torch
from common import encoded, rates, scratch, table, texture
from loading import Inputs, ours
from torchvision import models
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import ferdata
from ferdata import augment
from ferdata.bridges.torch import Dataset, Loader
from ferdata.parallel import threaded

BATCH, CROPS = 128, 12_288  # about RAF-DB's training set
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def usual_recipe(t):
    """In ferdata's transforms or in torchvision's."""
    return [
        t.Resize((224, 224)),
        t.RandomHorizontalFlip(),
        t.RandomAffine(15, (0.08, 0.08), (0.9, 1.1)),
        t.ColorJitter(0.25, 0.25, 0.25),
        t.RandomErasing(0.5, (0.02, 0.25)),
    ]


def usual_albumentations():
    import albumentations

    shift, sides = (-0.08, 0.08), (0.14, 0.5)
    return albumentations.Compose(
        [
            albumentations.Resize(224, 224),
            albumentations.HorizontalFlip(),
            albumentations.Affine((0.9, 1.1), shift, rotate=(-15, 15), keep_ratio=True, p=1),
            albumentations.ColorJitter(0.25, 0.25, 0.25, 0, p=1),
            albumentations.CoarseDropout((1, 1), sides, sides),
        ]
    )


class Crops:
    """JPEGs of 100x100, like RAF-DB's."""

    def __init__(self, folder):
        jpegs = [encoded(texture(100, 100, seed), quality=95) for seed in range(512)]
        self.tree = folder / "crops"
        for n in range(CROPS):
            (own := self.tree / ("happy", "sad", "fear")[n % 3]).mkdir(parents=True, exist_ok=True)
            (own / f"{n}.jpg").write_bytes(jpegs[n % len(jpegs)])
        path = ferdata.create(self.tree, folder / "crops.h5", name="crops", storage="encoded")
        self.data = ferdata.open(path)

    def ours(self, **options):
        return ours(self.data, BATCH, augment=usual_recipe(augment), **options)


def recipe(crops, _):
    source, batch = texture(100, 100, 0), np.empty((BATCH, 224, 224, 3), np.uint8)
    source, colour = np.asarray(source), np.eye(3, 4) * 0.9 + 0.02
    turn = cv2.getRotationMatrix2D((50, 50), 8, 1) * 2.24

    def opencv_alone(_):
        return [cv2.warpAffine(cv2.transform(source, colour), turn, (224, 224), o) for o in batch]

    samples = Dataset(crops.data, augment=usual_recipe(augment))
    contenders = {
        "torchvision": peers.imagefolder(crops.tree, BATCH, v2.Compose(usual_recipe(v2))),
        "Albumentations": peers.albumentations(crops.tree, BATCH, usual_albumentations()),
        "ferdata, decoding each epoch": crops.ours(cache=False),
        "ferdata": crops.ours(),
        "ferdata, PyTorch Loader": crops.ours(make=Loader),
        "ferdata, Dataset in a DataLoader": peers.with_workers(samples, BATCH, "image"),
        "limit: the OpenCV calls alone": peers.Again(lambda: threaded(opencv_alone, range(96))),
    }
    if find_spec("ffcv"):
        contenders["FFCV, with no rotation"] = peers.ffcv(crops.tree, BATCH, augmented=True)
    compare("the usual recipe", rates(contenders), "torchvision", "Albumentations")

    floats = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(*IMAGENET)]
    contenders = {
        "torchvision": peers.imagefolder(crops.tree, BATCH, v2.Compose(usual_recipe(v2) + floats)),
        "ferdata, PyTorch Loader": crops.ours(make=Loader, normalise="imagenet"),
    }
    compare("the same, normalised to float32", rates(contenders), "torchvision")


def compare(title, measured, *bases):
    rows = [
        [name, value, *(f"{value / measured[base]:.2f}" for base in bases)]
        for name, value in measured.items()
    ]
    table([title, "images/s", *(f"x {base}" for base in bases)], rows)


def ffcv(_, inputs):
    if not find_spec("ffcv"):
        print("FFCV is not installed.\n")
        return
    contenders = {
        "FFCV": peers.ffcv(inputs.tree, 256),
        "ferdata, decoding each epoch": ours(inputs.encoded, cache=False),
        "ferdata, from the second epoch": ours(inputs.encoded),
    }
    compare("224x224 JPEGs", rates(contenders), "FFCV")


def cores(crops, inputs):
    """The caller's processor time bounds its time under the interpreter lock."""
    crop_and_flip = {"random_crop": 192, "flip": True}
    cropped = v2.Compose([v2.RandomCrop(192), v2.RandomHorizontalFlip()])
    turned = v2.RandomAffine(5, interpolation=v2.InterpolationMode.BILINEAR)
    usual = {"augment": usual_recipe(augment)}
    paths = {
        "JPEGs as stored": (inputs.encoded, {}, None),
        "resized to 112": (inputs.encoded, {"size": 112}, v2.Resize(112)),
        "cropped and flipped": (inputs.encoded, crop_and_flip, cropped),
        "aligned": (inputs.encoded, {"size": 224, "crop": "aligned"}, turned),
        "an array, cropped and flipped": (inputs.array, crop_and_flip, cropped),
        "the usual recipe": (crops.data, usual, v2.Compose(usual_recipe(v2))),
    }
    counts = sorted({*(n for n in (1, 2, 4, 8, 16) if n < peers.CORES), peers.CORES})
    rows = []
    for name, (data, options, transform) in paths.items():
        loaders = [
            Loader(data, 256, shuffle=True, threads=n, cache=False, **options) for n in counts
        ]
        contenders = {loader: peers.Epochs(loader, lambda b: b["image"]) for loader in loaders}
        tree = crops.tree if data is crops.data else inputs.tree
        *by_cores, peer = rates(contenders | {"": peers.imagefolder(tree, 256, transform)}).values()
        start = time.process_time()
        images = sum(len(batch["image"]) for _ in range(3) for batch in loaders[-1])
        in_caller = 1e6 * (time.process_time() - start) / images
        rows.append([name, *by_cores, peer, f"{by_cores[-1] / peer:.2f}", f"{in_caller:.1f}"])
    header = [*(f"{n} cores" for n in counts), "ImageFolder", "ratio", "caller's microseconds"]
    table(["images/s, decoding each epoch", *header], rows)


def device(crops, _):
    """Without a GPU, a few small batches on the CPU only show that the code runs."""
    where = "cuda" if torch.cuda.is_available() else "cpu"
    batch_size, steps = (BATCH, None) if where == "cuda" else (4, 2)
    model = models.resnet18(num_classes=7).to(where, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    mean, deviation = (255 * torch.tensor(each, device=where)[:, None, None] for each in IMAGENET)

    def step(images, labels):
        with torch.autocast(where, torch.bfloat16, enabled=where == "cuda"):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    def moved(batch):
        images, labels = (each.to(where, non_blocking=True) for each in batch)
        return ((images - mean) / deviation).contiguous(memory_format=torch.channels_last), labels

    def epochs(batches, use):
        def one():
            for images, labels in itertools.islice(batches, steps):
                use(images, labels)
                yield images
            torch.ones((), device=where).item()  # waits for the device

        return peers.Again(one)

    def loader(**options):
        made = Loader(
            crops.data, batch_size, shuffle=True, device=where, backend="torch", **options
        )
        return peers.Epochs(made, lambda batch: (batch["image"], batch["expression"]))

    options = {"augment": usual_recipe(augment), "normalise": "imagenet", "columns": ["expression"]}
    folder = ImageFolder(crops.tree, v2.Compose(usual_recipe(v2)), loader=peers.decode_image)
    workers = {"num_workers": peers.CORES, "persistent_workers": True, "pin_memory": where != "cpu"}
    peer = torch.utils.data.DataLoader(folder, batch_size, shuffle=True, **workers)
    sources = {
        "ImageFolder": peers.Epochs(peer, moved),
        "ferdata, streaming": loader(cache=False, **options),
        "ferdata": loader(**options),
    }
    print(f"On {torch.cuda.get_device_name() if where == 'cuda' else 'the CPU, as a check alone'}")
    loading = rates({name: epochs(each, lambda *_: None) for name, each in sources.items()})
    compare("loading the usual recipe", loading, "ImageFolder")
    sources["the step alone"] = [next(iter(sources["ferdata"]))] * (CROPS // batch_size)
    training = rates({name: epochs(each, step) for name, each in sources.items()})
    compare("training ResNet-18", training, "ImageFolder", "the step alone")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.backends.cudnn.benchmark = True
    print(f"{peers.CORES} cores")
    with scratch() as folder:
        made = Crops(folder), Inputs(folder)
        for benchmark in (recipe, ffcv, cores, device):
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark(*made)
