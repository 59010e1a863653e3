"""AffectNet's three releases, which hold the same samples, and a Kaggle copy in class folders."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ferdata.synthetic.drawing import Camera
from ferdata.synthetic.faces import Face
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import (
    Files,
    Member,
    encoded,
    jpeg,
    later,
    sliced,
    tarred,
    text,
    zipped,
)

LAYOUTS = ("8-labels", "2017", "plus", "plus-slices", "folders")
DEFAULT_SIZE = 120

# By code: the name, the share of the training set, and the usual valence + arousal * j.
_CLASSES = (
    ("neutral", 18, 0j),
    ("happiness", 32, 0.7 + 0.15j),
    ("sadness", 6, -0.6 - 0.3j),
    ("surprise", 3.5, 0.2 + 0.7j),
    ("fear", 1.5, -0.15 + 0.75j),
    ("disgust", 1, -0.65 + 0.45j),
    ("anger", 6, -0.45 + 0.55j),
    ("contempt", 1, -0.5 + 0.55j),
    ("none", 8, -0.1 + 0.1j),
    ("uncertain", 3, None),
    ("non-face", 20, None),
)
_DRAWN_AS = {"none": "contempt+sadness", "uncertain": "fear+disgust", "non-face": "neutral"}
_NON_FACE = 10
_NO_VALUE = -2
_CROP = Camera(224, 224, zoom=0.8)
_FOLDERS = ("neutral", "happy", "sad", "surprise", "fear", "disgust", "anger", "contempt")
_RACES = ("asian", "indian", "black", "white", "middle eastern", "latino hispanic")
_HEADER = (
    "subDirectory_filePath,face_x,face_y,face_width,face_height,"
    "facial_landmarks,expression,valence,arousal"
)
_ENDINGS = ("jpg", "JPG", "jpg", "png", "jpg", "jpeg", "jpg", "bmp", "jpg", "tif")
_ABSENT_FILE = "2/9db2af5a1da8bd77355e8c6a655da519a899ecc42641bf254107bfc0.jpg"
_EMPTY_FILE = "103/29a31ebf1567693f4644c8ba3476ca9a72ee07fe67a5860d98707a0a.jpg"


@dataclass(frozen=True)
class _Sample:
    partition: str
    number: int
    code: int
    valence: float
    arousal: float
    seed: int

    @property
    def id(self) -> str:
        return f"{self.partition}/{self.number}"

    def face(self) -> Face:
        name = _CLASSES[self.code][0]
        return Face.stranger(self.seed, _DRAWN_AS.get(name, name))


def files(job: Job) -> Files:
    held_out = job.size // 4
    train, val = _plan(job, "train", job.size - held_out), _plan(job, "val", held_out)
    auto = _plan(job, "auto", max(2, job.size // 20))
    if job.layout == "8-labels":
        return {
            "train_set.tar": tarred(_eight_labels(job, "train_set", train)),
            "val_set.tar": tarred(_eight_labels(job, "val_set", val)),
        }
    if job.layout == "2017":
        return _release_2017(job, train, val, auto)
    if job.layout == "folders":
        return {"affectnet.zip": zipped(_class_folders(job, train + val))}
    parts = [
        _plus(job, "AffectNet+/human_annotated/train_set", train),
        _plus(job, "AffectNet+/human_annotated/validation_set", val),
        _plus(job, "AffectNet+/no_human_annotated", auto),
    ]
    names = [f"AffectNet+_part{part}.zip" for part in (1, 2, 3)]
    if job.layout == "plus-slices":
        return sliced(zipped(chain(*parts)), names)
    return dict(zip(names, map(zipped, parts), strict=True))


def _plan(job: Job, partition: str, count: int) -> list[_Sample]:
    """Without codes 8 to 10, the numbers have gaps where those samples would be."""
    classes = _CLASSES[:8] if job.layout in ("8-labels", "folders") else _CLASSES
    weights = {
        code: 1 if partition == "val" else share for code, (_, share, _) in enumerate(classes)
    }
    samples, number = [], 0
    for code in job.deal(weights, count):
        valence = arousal = float(_NO_VALUE)
        if (usual := classes[code][2]) is not None:
            point = usual + complex(*job.rng.normal(0, 0.13, 2))
            point /= max(1, abs(point) / 0.99)
            valence, arousal = (
                float(f"{point.real:g}"),
                float(f"{point.imag:g}") if number % 16 else 0.0,
            )
        samples.append(_Sample(partition, number, code, valence, arousal, job.seed()))
        number += 1 if classes is _CLASSES else int(job.rng.geometric(0.7))
    return samples


def _shoot(
    job: Job, sample: _Sample, sample_id: str, camera: Camera, decimals: int
) -> tuple[Image.Image, NDArray[np.float64]]:
    """The image and its landmarks. Machine-labelled samples are no part of a default conversion."""
    face = sample.face()
    image = camera.shoot(face, empty=sample.code == _NON_FACE)
    landmarks = camera.landmarks(face).round(decimals)
    if sample.partition != "auto":
        rated = sample.valence != _NO_VALUE
        truth = Truth(
            partition=sample.partition,
            expression=_CLASSES[sample.code][0],
            valence=sample.valence if rated else None,
            arousal=sample.arousal if rated else None,
            landmarks=landmarks,
        )
        job.record(sample_id, truth, image)
    return image, landmarks


def _npy(value: ArrayLike) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, value)
    return buffer.getvalue()


def _eight_labels(job: Job, top: str, samples: Sequence[_Sample]) -> Iterator[Member]:
    for sample in job.track(job.shuffled(samples)):
        image, _ = _shoot(job, sample, sample.id, _CROP, decimals=6)
        yield f"{top}/images/{sample.number}.jpg", jpeg(image, 90)
    for sample, kind in job.shuffled(
        [(s, kind) for s in samples for kind in ("exp", "val", "aro", "lnd")]
    ):
        strings = {
            "exp": str(sample.code),
            "val": f"{sample.valence:g}",
            "aro": f"{sample.arousal:g}",
        }
        value = strings.get(kind) or np.asarray(job.truth[sample.id].landmarks).ravel()
        yield f"{top}/annotations/{sample.number}_{kind}.npy", _npy(value)


def _release_2017(job: Job, train: list[_Sample], val: list[_Sample], auto: list[_Sample]) -> Files:
    lines: dict[str, list[str]] = {"train": [_HEADER], "val": [], "auto": [_HEADER]}

    def images(top: str, samples: Sequence[_Sample]) -> Iterator[Member]:
        for sample in job.track(samples):
            ending = _ENDINGS[sample.number % len(_ENDINGS)]
            path = f"{job.rng.integers(1, 1390)}/{job.rng.bytes(28).hex()}.{ending}"
            box = int(job.rng.integers(100, 260))
            margin = box * 15 // 100
            side = box + 2 * margin
            image, points = _shoot(
                job, sample, path, Camera(side, side, zoom=_CROP.zoom * box / side), 2
            )
            lines[sample.partition].append(
                f"{path},{margin},{margin},{box},{box},{';'.join(map(str, points.ravel()))},"
                f"{sample.code},{sample.valence:g},{sample.arousal:g}"
            )
            kind = Image.registered_extensions()[f".{ending.lower()}"]
            yield f"{top}/{path}", jpeg(image) if kind == "JPEG" else encoded(image, kind)

    def training_list() -> bytes:
        points = ";".join(["50.0"] * 136)
        bad = [
            f"{_ABSENT_FILE},NULL,NULL,-1,-1,{points},1,0.5,0.1",
            f"{_EMPTY_FILE},15,15,100,100,{points},10,-2,-2",
        ]
        middle = len(lines["train"]) // 2 + 1
        return text(lines["train"][:middle] + bad + lines["train"][middle:])

    top = "Manually_Annotated_Images"
    faults = [(f"{top}/{_EMPTY_FILE}", b""), (f"{top}/103/Thumbs.db", bytes(64))]
    lists = [
        ("training.csv", later(training_list)),
        ("validation.csv", later(lambda: text(lines["val"]))),
    ]
    auto_list = (
        "Automatically_annotated_file_list/automatically_annotated.csv",
        later(lambda: text(lines["auto"])),
    )
    return {
        "Manually_Annotated.zip": zipped(chain(images(top, train + val), faults)),
        "Manually_Annotated_file_lists.zip": zipped(lists),
        "Automatically_Annotated.zip": zipped(
            chain(images("Automatically_Annotated_Images", auto), [auto_list])
        ),
    }


def _plus(job: Job, top: str, samples: Sequence[_Sample]) -> Iterator[Member]:
    for sample in job.track(samples):
        image, landmarks = _shoot(job, sample, sample.id, _CROP, decimals=0)
        yield f"{top}/images/{sample.number}.jpg", jpeg(image, 75)
        yield f"{top}/annotations/{sample.number}.json", _annotation(job.rng, sample, landmarks)


def _annotation(rng: np.random.Generator, sample: _Sample, landmarks: NDArray[np.float64]) -> bytes:
    labels: dict[str, object] = {} if sample.partition == "auto" else {"human-label": sample.code}
    if sample.code < 8:
        scores = rng.uniform(0.06, 0.4, 8)
        scores[sample.code] = rng.uniform(0.25, 0.72)
        rank = int((scores > scores[sample.code]).sum())
        labels |= {"soft-label": scores.round(4).tolist(), "subset": (rank > 0) + (rank > 2)}
    angles = ("yaw", "roll") if sample.code == _NON_FACE else ("yaw", "pitch", "roll")

    def shares(names: Sequence[str]) -> dict[str, float]:
        return dict(zip(names, rng.dirichlet([0.4] * len(names)).round(2).tolist(), strict=True))

    details = {
        "age": int(rng.integers(11, 71)),
        "valence": sample.valence,
        "arousal": sample.arousal,
        "gender": shares(("female", "male")),
        "race": shares(_RACES),
        "pose": (pose := {angle: round(rng.normal(0, 0.1), 2) for angle in angles}),
        "landmark-68": landmarks.astype(int).ravel().tolist(),
        "landmark-29": landmarks[10::2].astype(int).ravel().tolist(),
    }
    eyes = landmarks[42:48].mean(0) - landmarks[36:42].mean(0)
    pose["roll"] = round(float(np.arctan2(eyes[1], eyes[0])), 2)
    return json.dumps(labels | {"meta-data": details}).encode()


def _class_folders(job: Job, samples: Sequence[_Sample]) -> Iterator[Member]:
    lines = [",pth,label,relFCs"]
    for index, sample in enumerate(job.track(samples)):
        folder, stem = _FOLDERS[sample.code], f"image{sample.number:07d}"
        image = Camera(96, 96, zoom=_CROP.zoom).shoot(sample.face())
        truth = Truth(partition=sample.partition, expression=_CLASSES[sample.code][0])
        job.record(f"{sample.partition}/{folder}/{stem}", truth, image)
        # The list holds a model's relabelling, which often contradicts the folder.
        label = _FOLDERS[sample.code - 1] if index % 4 == 0 else folder
        lines.append(f"{index},{folder}/{stem}.jpg,{label},{job.rng.uniform(0.6, 0.9):.2f}")
        if sample.partition == "val" and folder in ("anger", "contempt"):
            folder = folder.capitalize()
        yield (
            f"archive (3)/{'Test' if sample.partition == 'val' else 'Train'}/{folder}/{stem}.jpg",
            jpeg(image),
        )
    yield "archive (3)/labels.csv", text(lines)
