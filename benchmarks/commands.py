"""Time and memory of every command and call.

python benchmarks/commands.py [tiny ckplus tenfold affectnet disfa]
"""

import csv
import sys
import zipfile
from pathlib import Path

import numpy as np
from common import FERDATA, affectnet_tar, encoded, run, scratch, table, texture

import ferdata
from ferdata import synthetic

CALLS = {
    "open, table": "ds.table",
    "1,000 samples": "[ds[n % len(ds)] for n in range(1000)]",
    "an epoch": "sum(1 for _ in ds.batches(256, shuffle=True))",
    "an epoch, aligned": "sum(1 for _ in ds[ds.croppable()].batches(256, shuffle=True, size=32, "
    "crop='aligned'))",
    "each fold's views": "[fold.test for fold in ds.split(protocol, allow_partial=True)]",
}


def faces(count):
    """Small images that all differ, as the duplicate search has more to do on copies."""
    scenes = [texture(288, 288, seed) for seed in range(count // 256 + 1)]
    for n in range(count):
        left, top = n % 16 * 16, n // 16 % 16 * 16
        yield scenes[n // 256].crop((left, top, left + 32, top + 32))


def landmarks(folder):
    return (
        next(iter(synthetic.download("affectnet", folder / "one", size=2).values())).landmarks / 7
    )


def ckplus(folder, subjects=123, sequences=593, frames=18):
    points, images = (
        "".join(f"{x:16.7e}{y:16.7e}\n" for x, y in landmarks(folder)),
        faces(sequences * frames),
    )
    with zipfile.ZipFile(folder / "download.zip", "w") as archive:
        for n in range(sequences):
            for frame in range(1, frames + 1):
                stem = f"S{n % subjects:03}_{n // subjects + 1:03}_{frame:08}"
                archive.writestr(f"{stem}.png", encoded(next(images).convert("L"), "PNG"))
                archive.writestr(f"{stem}_landmarks.txt", points)
            archive.writestr(f"{stem}_facs.txt", f"{1 + n % 2} 0\n")
            if n % 9 < 5:
                archive.writestr(f"{stem}_emotion.txt", str(1 + n % 7))
    return folder / "download.zip", "ckplus-10fold"


def tiny(folder):
    return ckplus(folder, 10, 36, 4)


def tenfold(folder):
    return ckplus(folder, 999, 5930)


def affectnet(folder):
    images, points = [encoded(face) for face in faces(287_651)], landmarks(folder)
    (download := folder / "download").mkdir()
    affectnet_tar(download / "train_set.tar", len(images), images, points)
    affectnet_tar(download / "val_set.tar", 3999, images[::71], points)
    return download, "affectnet-8"


def disfa(folder):
    rng, subjects = np.random.default_rng(0), [*range(1, 14), 16, 17, 18, 21, *range(23, 33)]
    with zipfile.ZipFile(folder / "download.zip", "w") as archive:
        for subject in subjects:
            for unit in (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26):
                levels = rng.integers(-20, 6, 4844 if subject == 10 else 4845).clip(0)
                archive.writestr(
                    f"SN{subject:03}_au{unit}.txt",
                    "".join(f"{n},{v}\r\n" for n, v in enumerate(levels, 1)),
                )
    return folder / "download.zip", "disfa-luo2022"


def write_guesses(path, folds):
    ids = np.concatenate([fold.test.array("id") for fold in folds])
    scores = np.random.default_rng(0).random((len(ids), len(folds.classes))).round(4)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["id", *folds.classes], *zip(ids, *scores.T, strict=True)])


def measure(folder: Path, download: Path, protocol: str) -> dict[str, str]:
    file, guesses, results = folder / "data.h5", folder / "guesses.csv", {}

    def timed(name, *words):
        results[name] = "{:.1f} s, {:,.0f} MB".format(*run(*words))

    timed("convert", *FERDATA, "convert", download, "-o", file)
    data, named = ferdata.open(file), ["--protocol", protocol, "--allow-partial"]
    write_guesses(guesses, data.split(protocol, allow_partial=True))
    has_images, has_subjects = data.storage != "none", "subject" in data.columns
    commands = {
        "--help": [],
        "protocols": [],
        "identify": [download],
        **{name: [file] for name in ("info", "verify", "check")},
        "convert --size 24": has_images and [file, "-o", folder / "small.h5"],
        "attach": [file, guesses, "-o", folder / "attached.h5"],
        "split": [file, *named, "-o", folder / "split.csv"],
        "folds -k 5": has_subjects and [file, "-o", folder / "folds.csv"],
        "audit": [file, "--split", folder / "split.csv"],
        "score": [file, guesses, *named, "-o", folder / "score.json"],
        "table": [folder / "score.json"],
        "baseline --features hog": has_images and [file, *named, "-o", folder / "hog.csv"],
        "leakage": has_images and has_subjects and [file],
        "report": [file, "-o", folder / "page.html"],
    }
    for format in (
        "npz",
        "csv",
        "parquet",
        *["imagefolder", "webdataset", "croissant"] * has_images,
    ):
        name = f"export.{format}" if format in ("npz", "csv") else format
        commands[f"export --format {format}"] = [file, "-o", folder / name]
    for name, words in commands.items():
        if words is not False:
            timed(name, *FERDATA, *name.split(), *words)
    for name, call in CALLS.items():
        if has_images or "aligned" not in name:
            timed(
                name,
                "-c",
                f"import ferdata; ds, protocol = ferdata.open({str(file)!r}), {protocol!r}; {call}",
            )
    return results


if __name__ == "__main__":
    columns = {}
    for make in (tiny, ckplus, tenfold, affectnet, disfa):
        if make.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with scratch() as folder:
                columns[make.__name__] = measure(folder, *make(folder))
    names = dict.fromkeys(name for column in columns.values() for name in column)
    table(
        ["", *columns],
        [[name, *(column.get(name, "") for column in columns.values())] for name in names],
    )
