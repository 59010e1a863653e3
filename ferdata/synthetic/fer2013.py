"""FER2013 as Kaggle's contest and its copies deliver it, with invented FER+ votes."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ferdata.errors import FerdataError
from ferdata.synthetic.drawing import Camera
from ferdata.synthetic.faces import Face
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import Files, Member, Writer, jpeg, tarred, text, unpacked, zipped

LAYOUTS = ("contest", "tar.gz", "csv", "icml", "folders")
DEFAULT_SIZE = 200

Pixels = NDArray[np.uint8]
CsvRow = tuple[int, str, Pixels]

_CAMERA = Camera(48, 48, "L", zoom=0.74)
_EXPRESSIONS = ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
_FOLDERS = ("angry", "disgust", "fear", "happy", "sad", "surprise", "neutral")
_WEIGHTS = dict(enumerate((14, 2, 14, 25, 17, 11, 17)))
_PARTITIONS = {"Training": "train", "PublicTest": "val", "PrivateTest": "test"}
_VOTE_FOLDERS = {
    "Training": "FER2013Train",
    "PublicTest": "FER2013Valid",
    "PrivateTest": "FER2013Test",
}
_VOTE_COLUMNS = (
    "neutral",
    "happiness",
    "surprise",
    "sadness",
    "anger",
    "disgust",
    "fear",
    "contempt",
)

# The header and the line of each CSV file.
_OFFICIAL = ("emotion,pixels,Usage", "{code},{pixels},{usage}")
_ICML = ("emotion, Usage, pixels", "{code},{usage},{pixels}")
_TRAIN = ("emotion,pixels", '{code},"{pixels}"')
_TEST = ("pixels", '"{pixels}"')
# Each grey level's digits and a space, padded with zero bytes to four: a row is then one table
# look-up.
_DIGITS = np.array([f"{level} " for level in range(256)], "S4")


@dataclass(frozen=True)
class _Row:
    code: int
    usage: str
    seed: int | None  # None for the black image


def write_fer2013_csv(path: str | os.PathLike[str], rows: Iterable[CsvRow]) -> None:
    """Write a new `fer2013.csv` from rows of a class code, a usage and 48 x 48 uint8 pixels.

    Codes and usages ("Training", "PublicTest", "PrivateTest") are written as given, right or wrong.
    """
    try:
        _csv(rows, *_OFFICIAL)(Path(path))
    except FileExistsError:
        raise FerdataError(f"{path} exists already. Choose another name.") from None


def files(job: Job) -> Files:
    rows = _plan(job)
    if job.layout == "folders":
        return {"fer2013.zip": zipped(_class_folders(job, rows))}

    pixels = cache(lambda: _draw_all(job, rows))

    def table(form: tuple[str, str], keep: Callable[[str], bool] = bool) -> Writer:
        return _csv(
            ((row.code, row.usage, pixels()[i]) for i, row in enumerate(rows) if keep(row.usage)),
            *form,
        )

    tar = tarred(
        [
            ("fer2013/fer2013.csv", table(_OFFICIAL)),
            ("fer2013/README", b"Synthetic faces in the layout of FER2013.\n"),
            ("fer2013/fer2013.bib", b"@misc{synthetic, title = {Synthetic faces}}\n"),
        ],
        gzipped=True,
    )
    contest: list[Member] = [
        (
            "example_submission.csv",
            text(("3" for row in rows if row.usage == "PublicTest"), "\r\n"),
        ),
        ("fer2013.tar.gz", tar),
        ("icml_face_data.csv", table(_ICML)),
        ("test.csv", table(_TEST, lambda usage: usage != "Training")),
        ("train.csv", table(_TRAIN, lambda usage: usage == "Training")),
    ]
    name, content = {
        "contest": (
            "challenges-in-representation-learning-facial-expression-recognition-challenge.zip",
            zipped(contest),
        ),
        "tar.gz": ("fer2013.tar.gz", tar),
        "csv": ("fer2013.csv", table(_OFFICIAL)),
        "icml": ("icml_face_data.csv", table(_ICML)),
    }[job.layout]
    return {name: content, "FERPlus": unpacked(_ferplus(job, rows))}


def _plan(job: Job) -> list[_Row]:
    held_out = job.size // 10
    counts = (job.size - 2 * held_out, held_out, held_out)
    train, val, test = (
        [_Row(code, usage, job.seed()) for code in job.deal(_WEIGHTS, count)]
        for usage, count in zip(_PARTITIONS, counts, strict=True)
    )
    train[1] = replace(train[1], seed=None)
    # Exact copies across partitions. Each stays within its class, so no class is lost.
    for source, target, code in ((train, val, 3), (train, test, 4), (val, test, 6)):
        original = next((row for row in source if row.code == code and row.seed is not None), None)
        place = next((i for i, row in enumerate(target) if row.code == code), None)
        if original and place is not None:
            target[place] = replace(target[place], seed=original.seed)
    return train + val + test


def _draw(job: Job, sample_id: str, row: _Row) -> Image.Image:
    expression = _EXPRESSIONS[row.code]
    image = (
        Image.new("L", (48, 48))
        if row.seed is None
        else _CAMERA.shoot(Face.stranger(row.seed, expression))
    )
    job.record(sample_id, Truth(partition=_PARTITIONS[row.usage], expression=expression), image)
    return image


def _draw_all(job: Job, rows: Sequence[_Row]) -> Pixels:
    """Every row's pixels, kept on disk, because the contest's zip holds each row three times."""
    with tempfile.TemporaryFile() as file:
        pixels = np.memmap(file, np.uint8, "w+", shape=(len(rows), 48, 48))
    for index, row in enumerate(job.track(rows)):
        pixels[index] = np.asarray(_draw(job, f"row_{index:05d}", row))
    return pixels


def _csv(rows: Iterable[CsvRow], header: str, line: str) -> Writer:
    def write_csv(path: Path) -> None:
        with path.open("x", encoding="ascii", newline="") as file:
            file.write(header + "\n")
            for code, usage, pixels in rows:
                digits = _DIGITS.take(pixels).tobytes().translate(None, b"\0")[:-1].decode()
                file.write(line.format(code=code, usage=usage, pixels=digits) + "\n")

    return write_csv


def _class_folders(job: Job, rows: Sequence[_Row]) -> Iterator[Member]:
    numbers = 1000 + job.rng.choice(10**8 - 1000, len(rows), replace=False)
    # One base name lies in two class folders.
    numbers[next(i for i, row in enumerate(rows) if row.code != rows[0].code)] = numbers[0]
    stems = {
        f"{'train' if row.usage == 'Training' else 'test'}/"
        f"{_FOLDERS[row.code]}/{row.usage}_{number}": row
        for row, number in zip(rows, numbers, strict=True)
    }
    for stem in job.track(sorted(stems)):
        yield f"{stem}.jpg", jpeg(_draw(job, stem, stems[stem]))


def _votes(job: Job, row: _Row) -> str:
    """Ten votes, mostly for the row's own class, with a rival that sometimes wins or ties."""
    shares = np.full(10, 0.02)
    agreement = job.rng.beta(4, 1.3)
    shares[_VOTE_COLUMNS.index(_EXPRESSIONS[row.code])] += agreement
    shares[job.rng.integers(9)] += 1 - agreement
    return ",".join(map(str, job.rng.multinomial(10, shares / shares.sum())))


def _ferplus(job: Job, rows: Sequence[_Row]) -> Iterator[Member]:
    lines = [",".join(("Usage", "Image name", *_VOTE_COLUMNS, "unknown", "NF"))]
    label_files: dict[str, list[str]] = {usage: [] for usage in _PARTITIONS}
    named = 0  # nameless rows take no number, so the names lag behind the rows
    for index, row in enumerate(rows):
        if row.seed is None or index % 200 == 60:
            lines.append(f"{row.usage},,0,0,0,0,0,0,0,0,0,10")
            continue
        votes = _votes(job, row)
        if index == 12:  # a repeated name, for which label.csv has the earlier row's votes
            lines.append(f"{row.usage},fer0000003.png,{votes}")
            continue
        name = f"fer{named:07d}.png"
        named += 1
        lines.append(f"{row.usage},{name},{votes}")
        own_votes = _votes(job, row) if index % 20 == 7 else votes
        label_files[row.usage].append(f'{name},"(0, 0, 48, 48)",{own_votes}')
    yield "fer2013new.csv", text(lines)
    for usage, label_lines in label_files.items():
        yield f"data/{_VOTE_FOLDERS[usage]}/label.csv", text(label_lines)
