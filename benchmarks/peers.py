"""Other ways to get shuffled batches.

Each gives an iterable of batches of images, to loop over once an epoch.
"""

import multiprocessing
import os
from functools import partial
from pathlib import Path

import cv2
import h5py
import torch
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder
from torchvision.io import decode_image

# Workers start as they did before Python 3.14, which is the quickest way for the peers.
multiprocessing.set_start_method("fork", force=True)
CORES = len(os.sched_getaffinity(0))


class Epochs:
    def __init__(self, iterable, pick):
        self.iterable, self.pick = iterable, pick

    def __iter__(self):
        return map(self.pick, self.iterable)


class Again:
    """Each loop over it calls a function for an iterator."""

    def __init__(self, start):
        self.start = start

    def __iter__(self):
        return self.start()


def with_workers(dataset, batch_size, key=0, shuffle=True):
    loader = DataLoader(
        dataset, batch_size, shuffle=shuffle, num_workers=CORES, persistent_workers=True
    )
    return Epochs(loader, lambda batch: batch[key])


def imagefolder(folder: Path, batch_size, transform=None):
    return with_workers(ImageFolder(folder, transform, loader=decode_image), batch_size)


def albumentations(folder: Path, batch_size, recipe):
    def transform(image):
        cv2.setNumThreads(0)  # as Albumentations advises for a DataLoader's workers
        return torch.from_numpy(recipe(image=image)["image"])

    images = ImageFolder(folder, transform, loader=partial(cv2.imread, flags=cv2.IMREAD_COLOR_RGB))
    return with_workers(images, batch_size)


def ffcv(folder: Path, batch_size, augmented=False):
    """It cannot rotate, so its recipe is a resized crop, a flip, jitter and a cutout."""
    from ffcv import transforms
    from ffcv.fields import IntField, RGBImageField, decoders
    from ffcv.loader import Loader, OrderOption
    from ffcv.writer import DatasetWriter

    path = str(folder.with_suffix(".beton"))
    fields = {"image": RGBImageField("jpg", jpeg_quality=90), "label": IntField()}
    DatasetWriter(path, fields, num_workers=CORES).from_indexed_dataset(ImageFolder(folder))
    steps = [decoders.SimpleRGBImageDecoder()]
    if augmented:
        steps = [
            decoders.RandomResizedCropRGBImageDecoder((224, 224), (0.8, 1)),
            transforms.RandomHorizontalFlip(),
            transforms.RandomBrightness(0.25, 1),
            transforms.RandomContrast(0.25, 1),
            transforms.RandomSaturation(0.25, 1),
            transforms.Cutout(64),
        ]
    pipelines = {"image": [*steps, transforms.ToTensor()]}
    loader = Loader(path, batch_size, CORES, order=OrderOption.RANDOM, pipelines=pipelines)
    return Epochs(loader, lambda batch: batch[0])


def webdataset(folder: Path, batch_size):
    import webdataset as wds

    def decoded(sample):
        return decode_image(torch.frombuffer(bytearray(sample["jpg"]), dtype=torch.uint8)), int(
            sample["cls"]
        )

    shards = wds.WebDataset(sorted(map(str, folder.glob("*.tar"))), shardshuffle=100)
    return with_workers(shards.shuffle(1000).map(decoded), batch_size, shuffle=False)


def hugging_face(path: Path, batch_size):
    import datasets

    data = datasets.Dataset.from_parquet(str(path), cache_dir=str(path.parent / "cache"))
    return with_workers(
        data.select_columns(["image", "expression"]).with_format("torch"), batch_size, "image"
    )


class BySample(torch.utils.data.Dataset):
    def __init__(self, path):
        self.path, self.images = path, None
        with h5py.File(path) as file:
            self.labels = file["labels/expression"][:]

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        if self.images is None:
            self.images = h5py.File(self.path)["images"]
        return torch.from_numpy(self.images[index]), self.labels[index]


def h5py_by_sample(path: Path, batch_size):
    return with_workers(BySample(path), batch_size)


def dali(folder: Path, batch_size):
    from nvidia.dali import fn, pipeline_def

    @pipeline_def(batch_size=batch_size, num_threads=CORES, device_id=None)
    def images():
        files, labels = fn.readers.file(
            file_root=str(folder), shuffle_after_epoch=True, name="files"
        )
        return fn.decoders.image(files, device="cpu"), labels

    pipeline = images()
    pipeline.build()
    return Epochs(range(pipeline.epoch_size("files") // batch_size), lambda _: pipeline.run()[0])


def tf_data(folder: Path, batch_size):
    import tensorflow as tf

    files = tf.data.Dataset.list_files(str(folder / "*/*.jpg"))
    images = files.map(lambda path: tf.io.decode_jpeg(tf.io.read_file(path)), tf.data.AUTOTUNE)
    return images.batch(batch_size).prefetch(tf.data.AUTOTUNE)
