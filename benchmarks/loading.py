"""Shuffled batches against the peers.

python benchmarks/loading.py [headline work others opening tensorflow]
"""

import os
import statistics
import sys
import threading
import time
import warnings
import zipfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import peers
import simplejpeg
import torch
from common import affectnet_tar, encoded, rate, rates, scratch, seconds, table, texture
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import ferdata
from ferdata import synthetic
from ferdata.bridges.torch import Dataset, Loader
from ferdata.exporting import folders
from ferdata.parallel import threaded

COUNT = 10_240
CHART = Path(__file__).parents[1] / "docs/loading.svg"


def ours(data, batch_size=256, make=ferdata.Dataset.batches, **options):
    return peers.Epochs(
        make(data, batch_size, shuffle=True, columns=["expression"], **options),
        lambda b: b["image"],
    )


class Inputs:
    """One set of 224x224 JPEGs, in every contender's own form."""

    def __init__(self, folder):
        self.folder, self.jpegs = (
            folder,
            [encoded(texture(224, 224, seed), quality=90) for seed in range(512)],
        )
        face = next(
            iter(synthetic.download("affectnet", folder / "one", size=2).values())
        ).landmarks
        tar = affectnet_tar(folder / "train_set.tar", COUNT, self.jpegs, face)
        self.encoded = ferdata.open(*ferdata.convert(tar, folder / "encoded.h5"))
        self.array = ferdata.open(*ferdata.convert(tar, folder / "array.h5", storage="array"))
        self.tree = exported(self.encoded, folder / "tree")
        print(f"{COUNT:,} JPEGs of {statistics.mean(map(len, self.jpegs)) / 1000:.1f} kB\n")


def exported(data, path, format="imagefolder"):
    ferdata.export(data, path, format)
    return path


def headline(inputs):
    folders._SHARD_BYTES = 8 << 20  # so that every worker has shards
    # A buffer for each thread: two that write to one would slow each other.
    tree, own = inputs.tree, cache(lambda thread: np.ones((256, 224, 224, 3), np.uint8))

    def decode_only(_):
        unaligned = own(threading.current_thread().name).ravel()[
            1:
        ]  # where the decoder is quickest
        return [simplejpeg.decode_jpeg(data, buffer=unaligned) is None for data in inputs.jpegs]

    def copy_only(start):
        rows, pixels = np.arange(start, start + 256), own(threading.current_thread().name)
        return np.take(inputs.array.files[0].images, rows, axis=0, out=pixels, mode="wrap")

    measured = rates(
        {
            "Hugging Face datasets": peers.hugging_face(
                exported(inputs.encoded, inputs.folder / "a.parquet", "parquet"), 256
            ),
            "WebDataset": peers.webdataset(
                exported(inputs.encoded, inputs.folder / "tars", "webdataset"), 256
            ),
            "torchvision ImageFolder": peers.imagefolder(tree, 256),
            "h5py by sample, array": peers.h5py_by_sample(inputs.array.path, 256),
            "NVIDIA DALI, CPU": peers.dali(tree, 256),
            "ferdata, decoding, DataLoader": peers.with_workers(
                Dataset(inputs.encoded), 256, "image"
            ),
            "ferdata, decoding": ours(inputs.encoded, cache=False),
            "ferdata, decoding, PyTorch Loader": ours(inputs.encoded, make=Loader, cache=False),
            "limit: decoding alone": peers.Again(lambda: threaded(decode_only, range(20))),
            "ferdata, later epochs": ours(inputs.encoded),
            "ferdata, array": ours(inputs.array),
            "ferdata, array, PyTorch Loader": ours(inputs.array, make=Loader),
            "limit: copying alone": peers.Again(lambda: threaded(copy_only, range(0, COUNT, 256))),
        }
    )
    bases = measured["torchvision ImageFolder"], measured["NVIDIA DALI, CPU"]
    rows = [
        [name, value, *(f"{value / base:.2f}" for base in bases)]
        for name, value in measured.items()
    ]
    table(["224x224, batches of 256", "images/s", "x ImageFolder", "x DALI"], rows)
    chart(
        {
            name: value
            for name, value in measured.items()
            if "limit" not in name and "Loader" not in name
        }
    )


def chart(measured):
    from matplotlib import pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    names = sorted(measured, key=measured.get)
    figure, axes = plt.subplots(figsize=(7, 2.8), layout="constrained")
    colours = ["#2a6f97" if name.startswith("ferdata") else "#a9b4bd" for name in names]
    axes.bar_label(
        axes.barh(names, [measured[name] for name in names], color=colours),
        fmt="{:,.0f}",
        padding=3,
    )
    axes.set(
        xlabel="images a second: shuffled batches of 256, 224x224, two cores",
        xticks=[],
        xmargin=0.12,
    )
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def pairs(title, cases):
    rows = []
    for name, make in cases.items():
        ferdata_rate, peer_rate = rates(dict(enumerate(make()))).values()
        rows.append([name, ferdata_rate, peer_rate, f"{ferdata_rate / peer_rate:.2f}"])
    table([title, "ferdata", "torchvision", "ratio"], rows)


def work(inputs):
    def case(transform, **options):
        return lambda: (
            ours(inputs.encoded, cache=False, **options),
            peers.imagefolder(inputs.tree, 256, transform),
        )

    turn = partial(
        v2.functional.affine, angle=5, translate=[2, 3], scale=0.9, shear=[0, 0], interpolation=2
    )
    pairs(
        "images/s",
        {
            "resize to 192": case(v2.Resize(192), size=192),
            "resize to 160": case(v2.Resize(160), size=160),
            "resize to 128": case(v2.Resize(128), size=128),
            "resize to 112": case(v2.Resize(112), size=112),
            "resize to 64": case(v2.Resize(64), size=64),
            "align to 224": case(turn, size=224, crop="aligned"),
            "random crop of 192 and flip": case(
                v2.Compose([v2.RandomCrop(192), v2.RandomHorizontalFlip()]),
                random_crop=192,
                flip=True,
            ),
        },
    )


def others(inputs):
    folder = inputs.folder
    small = ferdata.open(
        *ferdata.convert(inputs.encoded.path, folder / "48.h5", size=48, colour="grey")
    )
    frames = [encoded(texture(640, 490, seed).convert("L"), "PNG") for seed in range(32)]
    with zipfile.ZipFile(folder / "ck.zip", "w") as archive:
        for n in range(768):
            archive.writestr(f"happy/S{n:03}_001_00000001.png", frames[n % 32])
    ckplus = ferdata.open(*ferdata.convert(folder / "ck.zip", folder / "ck.h5"))
    square = v2.Compose([v2.CenterCrop(490), v2.Resize(224)])
    pairs(
        "images/s",
        {
            "48x48 grey": lambda: (
                ours(small),
                peers.imagefolder(exported(small, folder / "48"), 256),
            ),
            "640x490 PNG to 224, batches of 32": lambda: (
                ours(ckplus, 32, size=224, cache=False),
                peers.imagefolder(exported(ckplus, folder / "ck"), 32, square),
            ),
            "JPEG, batches of 32": lambda: (
                ours(inputs.encoded, 32, cache=False),
                peers.imagefolder(inputs.tree, 32),
            ),
            "JPEG, batches of 1": lambda: (
                ours(inputs.encoded, 1, cache=False),
                peers.imagefolder(inputs.tree, 1),
            ),
        },
    )
    rows = []
    for name, data in (("encoded", inputs.encoded), ("array", inputs.array)):
        copy = folder / f"cold-{name}.h5"  # pages of a mapped file cannot be dropped
        copy.write_bytes(data.path.read_bytes())
        rows.append([f"ferdata, {name}", cold([copy], lambda path=copy: ours(ferdata.open(path)))])
    rows.append(
        [
            "ImageFolder",
            cold(list(inputs.tree.glob("*/*")), lambda: peers.imagefolder(inputs.tree, 256)),
        ]
    )
    table(["one epoch, not in the page cache", "images/s"], rows)


def cold(paths, make):
    measured = []
    for _ in range(3):
        os.sync()
        for path in paths:
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        measured.append(rate(make(), 0.01))
    return round(statistics.median(measured))


def opening(inputs):
    with zipfile.ZipFile(download := inputs.folder / "large.zip", "w") as archive:
        for n in range(420_000):
            archive.writestr(f"happy/image{n:07}.jpg", inputs.jpegs[n % 512])
    (path,) = ferdata.convert(download, inputs.folder / "large.h5")
    download.unlink()
    for n in range(420_000):  # the scan reads no image, so empty files will do
        (name := inputs.folder / "large" / str(n % 8)).mkdir(parents=True, exist_ok=True)
        (name / f"{n}.jpg").touch()
    times = []
    for _ in range(7):
        start = time.perf_counter()
        next(batches := ferdata.open(path).batches(256, shuffle=True))
        times.append(time.perf_counter() - start)
        del batches  # waits for the batches that were being made ahead
    first = statistics.median(times)
    scan = seconds(lambda: ImageFolder(inputs.folder / "large"), 5)
    rows = [
        ["ferdata: open, and the first shuffled batch", f"{first:.3f}", ""],
        ["ImageFolder: scan", f"{scan:.3f}", f"{scan / first:.1f}"],
    ]
    table(["420,000 rows", "seconds", "ratio"], rows)


def tensorflow(inputs):
    from ferdata.bridges.tensorflow import dataset

    # The peer goes first: once a generator has run, TensorFlow changes the allocator, which halves
    # the peer's rate.
    measured = rates({"tf.data, decoding files": peers.tf_data(inputs.tree, 256)})
    for name, data in (("ferdata, encoded", inputs.encoded), ("ferdata, array", inputs.array)):
        measured |= rates(
            {
                name: peers.Epochs(
                    dataset(data, 256, shuffle=True, cache=False), lambda batch: batch[0]
                )
            }
        )
    base = measured["tf.data, decoding files"]
    table(
        ["TensorFlow", "images/s", "ratio"],
        [[name, n, f"{n / base:.2f}"] for name, n in measured.items()],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with scratch() as folder:
        inputs = Inputs(folder)
        for benchmark in (headline, work, others, opening, tensorflow):
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark(inputs)
