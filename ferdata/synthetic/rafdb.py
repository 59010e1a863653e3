"""RAF-DB's basic and compound sets as Google Drive exports them, and the Kaggle copy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageChops

from ferdata.synthetic.drawing import Camera
from ferdata.synthetic.faces import Face, Pose
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import Files, Member, Writer, jpeg, text, zipped

LAYOUTS = ("official", "1.0", "kaggle")
COMPOUND_LAYOUTS = ("official",)
DEFAULT_SIZE = 80
COMPOUND_DEFAULT_SIZE = 55

# Classes in the order of their codes, from 1, each with its share.
_BASIC = {
    "surprise": 11,
    "fear": 2,
    "disgust": 6,
    "happiness": 39,
    "sadness": 16,
    "anger": 6,
    "neutral": 20,
}
_COMPOUND = {
    "happily surprised": 18,
    "happily disgusted": 7,
    "sadly fearful": 3,
    "sadly angry": 4,
    "sadly surprised": 2,
    "sadly disgusted": 19,
    "fearfully angry": 4,
    "fearfully surprised": 14,
    "angrily surprised": 4,
    "angrily disgusted": 21,
    "disgustedly surprised": 4,
}
_ALIGNED = Camera(100, 100, zoom=0.92)
# The 68-point landmarks nearest to each of the 37 automatic ones: brows, nose, eyes and outer lips.
_AUTOMATIC_POINTS = [17, 19, 21, 22, 24, 26, 27, *range(30, 60)]


@dataclass(frozen=True)
class _Photo:
    stem: str
    partition: str
    name: str
    code: int
    seed: int
    recoloured: bool = False

    def face(self) -> Face:
        # A compound's words begin as its parts' names do: "sadly angry" is sadness and anger.
        parts = (part for word in self.name.split() for part in _BASIC if part[:3] == word[:3])
        return Face.stranger(self.seed, "+".join(parts))

    def camera(self) -> Camera:
        width, height = np.random.default_rng(self.seed).integers(130, 240, 2).tolist()
        return Camera(width, height, zoom=0.45)

    def shoot(self, camera: Camera, face: Face) -> Image.Image:
        image = camera.shoot(face)
        tint = (255, 232, 200)
        return (
            ImageChops.multiply(image, Image.new("RGB", image.size, tint))
            if self.recoloured
            else image
        )


def files(job: Job) -> Files:
    subset = "compound" if job.dataset == "rafdb-compound" else "basic"
    photos = _plan(job, *((_COMPOUND, 4) if subset == "compound" else (_BASIC, 5)))
    if job.layout == "kaggle":
        return {"raf-db-dataset.zip": zipped(_kaggle(job, photos))}

    def per_photo(folder: str, suffix: str, content: Callable[[_Photo], bytes]) -> Writer:
        return zipped((f"{folder}/{photo.stem}{suffix}", content(photo)) for photo in photos)

    line_end = "\r\n" if subset == "compound" else "\n"
    members: Files = {
        "EmoLabel/list_patition_label.txt": text(
            (f"{p.stem}.jpg {p.code}" for p in photos), line_end
        ),
        "Image/aligned.zip": zipped(
            (f"aligned/{name}", image) for _, name, image in _aligned(job, photos)
        ),
        "Image/original.zip": zipped(_originals(job, photos)),
        "Annotation/manual.zip": per_photo("manual", "_manu_attri.txt", _manual),
        "Annotation/auto.zip": per_photo("auto", "_auto_attri.txt", _automatic),
    }
    if job.layout != "1.0":
        members["Annotation/boundingbox.zip"] = per_photo("boundingbox", "_boundingbox.txt", _box)
    if (subset, job.layout) == ("basic", "official"):
        members["EmoLabel/distribution_basic.txt"] = text(
            _distribution(job.rng, photo) for photo in photos
        )
        # A noisy-label paper's list, which people keep beside the real one.
        members["EmoLabel/noise01.txt"] = text(
            f"{photo.stem}.jpg {photo.code if index % 10 else photo.code % 7 + 1}"
            for index, photo in enumerate(photos)
            if photo.partition == "train"
        )
    tree = ((f"{subset}/{name}", content) for name, content in members.items())
    return {f"{subset}-20200101T000000Z-001.zip": zipped(tree)}


def _plan(job: Job, classes: dict[str, int], digits: int) -> list[_Photo]:
    def partition(name: str, count: int, width: int) -> list[_Photo]:
        labels = sorted(job.deal(classes, count), key=lambda label: label == "neutral")
        return [
            _Photo(
                f"{name}_{number:0{width}d}",
                name,
                label,
                list(classes).index(label) + 1,
                job.seed(),
            )
            for number, label in enumerate(labels, 1)
        ]

    held_out = max(1, job.size // 5)
    train, test = (
        partition("train", job.size - held_out, digits),
        partition("test", held_out, digits - 1),
    )
    # The first test photo is a training photo again, recoloured.
    if twin := next((photo for photo in train if photo.code == test[0].code), None):
        test[0] = replace(test[0], seed=twin.seed, recoloured=True)
    return train + test


def _aligned(job: Job, photos: Sequence[_Photo]) -> Iterator[tuple[_Photo, str, bytes]]:
    for photo in job.track(photos):
        face = photo.face()
        # Alignment leaves a little of the pose, or all crops would have much the same outline.
        pose = Pose(face.pose.turn**0.4, face.pose.shift * 0.4 - 0.15j)
        image = photo.shoot(_ALIGNED, replace(face, pose=pose))
        expression, compound = (photo.name, None) if photo.name in _BASIC else (None, photo.name)
        job.record(
            photo.stem,
            Truth(partition=photo.partition, expression=expression, compound=compound),
            image,
        )
        yield photo, f"{photo.stem}_aligned.jpg", jpeg(image, 90)


def _originals(job: Job, photos: Sequence[_Photo]) -> Iterator[Member]:
    for photo in job.track(photos):
        yield f"original/{photo.stem}.jpg", jpeg(photo.shoot(photo.camera(), photo.face()), 90)


def _manual(photo: _Photo) -> bytes:
    points = photo.camera().landmarks(photo.face())
    five = (
        points[36:42].mean(axis=0),
        points[42:48].mean(axis=0),
        points[30],
        points[48],
        points[54],
    )
    separator = " " if photo.stem.endswith("003") else "\t"  # a few real files have spaces too
    gender_race_age = np.random.default_rng(photo.seed).integers((3, 3, 5))
    return text(
        [*(f"{x:.3f}{separator}{y:.3f}" for x, y in five), *map(str, gender_race_age)], "\r\n"
    )


def _automatic(photo: _Photo) -> bytes:
    points = photo.camera().landmarks(photo.face())[_AUTOMATIC_POINTS]
    return text((f"{x:.1f}\t{y:.1f}" for x, y in points), "\r\n")


def _box(photo: _Photo) -> bytes:
    points = photo.camera().landmarks(photo.face())
    (left, brows), (right, chin) = points.min(axis=0), points.max(axis=0)
    return text((f"{edge:.6f}" for edge in (left, brows - 0.3 * (chin - brows), right, chin)), " ")


def _distribution(rng: np.random.Generator, photo: _Photo) -> str:
    """The shares of 40 votes, of which the label has the most."""
    votes = rng.multinomial(rng.integers(20), rng.dirichlet([0.4] * 7))
    votes[photo.code - 1] += 40 - votes.sum()
    return f"{photo.stem}.jpg " + "".join(f"{count / 40:.6f} " for count in votes)


def _kaggle(job: Job, photos: Sequence[_Photo]) -> Iterator[Member]:
    lines = {"train": ["image,label"], "test": ["image,label"]}
    for photo, name, image in _aligned(job, photos):
        lines[photo.partition].append(f"{name},{photo.code}")
        yield f"DATASET/{photo.partition}/{photo.code}/{name}", image
    for partition, rows in lines.items():
        yield f"{partition}_labels.csv", text(rows, "\r\n")
