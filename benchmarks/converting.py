"""Conversion against the scripts that people write.

python benchmarks/converting.py [fer2013 affectnet disfa parquet bp4d scale own cores]
"""

import io
import json
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
from common import FERDATA, affectnet_tar, encoded, race, run, scratch, table, texture

from ferdata import synthetic

SCRIPTS = Path(__file__).with_name("scripts")


def convert(source: Path, *options: object) -> list[object]:
    return [*FERDATA, "convert", source, "-o", source.with_name("ferdata.h5"), "--force", *options]


def fer2013(folder: Path) -> None:
    rng, usages = (
        np.random.default_rng(0),
        ["Training"] * 28709 + ["PublicTest"] * 3589 + ["PrivateTest"] * 3589,
    )
    rows = (
        (rng.integers(7), usage, rng.normal(130, 65, (48, 48)).clip(0, 255).astype(np.uint8))
        for usage in usages
    )
    synthetic.write_fer2013_csv(table_path := folder / "fer2013.csv", rows)
    print(f"FER2013, {table_path.stat().st_size / 1e6:.0f} MB of CSV")
    script = [SCRIPTS / "fer2013.py", table_path, folder / "script.h5"]
    race({"ferdata": convert(table_path), "pandas, np.fromstring, h5py": script}, rounds=7)


def affectnet(folder: Path) -> None:
    tar = affectnet_tar(
        folder / "train_set.tar", 30_000, [encoded(texture(224, 224, seed)) for seed in range(200)]
    )
    print(f"AffectNet, 8-label tar of 30,000 images, {tar.stat().st_size / 1e6:.0f} MB")
    script = [SCRIPTS / "affectnet.py", tar, folder / "script.h5"]
    race({"ferdata": convert(tar), "tarfile, np.load, Pillow, h5py": script})


def disfa(folder: Path) -> None:
    import av

    frames, subjects, scene = (
        600,
        ["SN001", "SN002", "SN003", "SN004"],
        np.asarray(texture(1024 + 64, 768, 0)),
    )
    with av.open(folder / "video.avi", "w") as container:
        stream = container.add_stream("mpeg4", 20, bit_rate=12_000_000, width=1024, height=768)
        for n in range(frames):
            pixels = np.ascontiguousarray(scene[:, n % 64 : n % 64 + 1024])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    with zipfile.ZipFile(download := folder / "disfa.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for subject in subjects:
            archive.write(folder / "video.avi", f"LeftVideo{subject}_comp.avi")
            for unit in (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26):
                archive.writestr(
                    f"{subject}_au{unit}.txt", "".join(f"{n + 1},0\r\n" for n in range(frames))
                )
    print(f"DISFA, {len(subjects)} videos of {frames} frames of 1024x768")
    bare = [SCRIPTS / "disfa.py", *[folder / "video.avi"] * len(subjects)]
    race({"bare decoding and encoding, a process a core": bare, "ferdata": convert(download)})


def parquet(folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = ["angry", "disgust", "fear", "happy", "sad", "surprise", "neutral"]
    features = {"image": {"_type": "Image"}, "label": {"_type": "ClassLabel", "names": names}}
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    copies = {"fer2013": (35_887, 48, "L", "PNG"), "rafdb": (15_339, 100, "RGB", "JPEG")}
    for dataset, (count, side, mode, kind) in copies.items():
        faces = [encoded(texture(side, side, seed).convert(mode), kind) for seed in range(1000)]
        images = [{"bytes": faces[n % len(faces)], "path": None} for n in range(count)]
        rows = pa.table({"image": images, "label": np.arange(count) % 7}, metadata=notes)
        pq.write_table(rows, path := folder / "train.parquet", 100, use_dictionary=False)
        print(f"Parquet, {count:,} {kind}s of {side}x{side}")
        script = [SCRIPTS / "parquet.py", path, folder / "script.h5"]
        race({"ferdata": convert(path, "--dataset", dataset), "datasets, h5py": script})


def bp4d(folder: Path) -> None:
    """About the real numbers of coded and of uncoded frames, each with a mesh beside it."""
    from scipy.io import savemat

    subjects = [*(f"F{n:03}" for n in range(1, 24)), *(f"M{n:03}" for n in range(1, 19))]
    image, frames, coded = encoded(texture(16, 16, 0)), range(1120), range(300, 748)
    header, units = ",".join(map(str, range(100))), ",1,0,9" * 33
    fit = [(frame + 1, np.ones((49, 2))) for frame in frames]
    savemat(mat := io.BytesIO(), {"fit": np.array([fit], [("frame", object), ("pts_2d", object)])})
    (download := folder / "download").mkdir()
    for subject in subjects:
        with zipfile.ZipFile(download / f"{subject}.zip", "w") as archive:
            for task in range(1, 9):
                name, rows = f"{subject}_T{task}", (f"{frame}{units}" for frame in coded)
                archive.writestr(f"AU_OCC/{name}.csv", "\n".join([header, *rows]))
                for unit in (6, 10, 12, 14, 17):
                    archive.writestr(f"{name}_AU{unit:02}.csv", "".join(f"{n},2\n" for n in coded))
                archive.writestr(f"2DFeatures/{name}.mat", mat.getvalue())
                for frame in frames:
                    archive.writestr(f"{subject}/T{task}/{frame:04}.jpg", image)
                    archive.writestr(f"{subject}/T{task}/{frame:04}.obj", "v")
    print(f"BP4D, {328 * len(coded):,} coded frames of {328 * len(frames):,}")
    race({"ferdata": convert(download)}, rounds=1)


def scale(folder: Path) -> None:
    """The real member counts, and nested zips of doubling size."""
    tiny, rows = encoded(texture(8, 8, 0)), []

    def measure(name: str, source: Path, *options: str) -> None:
        took, megabytes = run(*convert(source, *options))
        rows.append(
            [name, f"{took:.1f}", round(megabytes), f"{run(*FERDATA, 'identify', source)[0]:.1f}"]
        )

    measure("tar, 1.46 million members", affectnet_tar(folder / "train_set.tar", 291_650, [tiny]))
    measure(
        "the same with 3 GB of images",
        affectnet_tar(folder / "train_set.tar", 291_650, [encoded(texture(224, 224, 0))]),
    )
    meta = {
        "age": 31,
        "valence": 0.1,
        "arousal": 0.2,
        "landmark-68": [100] * 136,
        "landmark-29": [100] * 58,
    }
    record = json.dumps(
        {"human-label": 2, "soft-label": [0.3012] * 8, "subset": 0, "meta-data": meta}
    )
    with zipfile.ZipFile(
        folder / "plus.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for part, count in (
            ("human_annotated/train_set", 420_299),
            ("no_human_annotated", 539_607),
        ):
            for n in range(count):
                archive.writestr(f"AffectNet+/{part}/images/{n}.jpg", tiny)
                archive.writestr(f"AffectNet+/{part}/annotations/{n}.json", record)
    measure("AffectNet+, 1.92 million members", folder / "plus.zip")
    measure("the same with --machine-labels", folder / "plus.zip", "--machine-labels")
    face = encoded(texture(100, 100, 0), quality=95)
    for count in (20_000, 40_000, 80_000):
        with zipfile.ZipFile(folder / "aligned.zip", "w") as inner:
            for n in np.random.default_rng(0).permutation(count):
                inner.writestr(f"aligned/train_{n:05}_aligned.jpg", face + bytes(n % 7))
        with zipfile.ZipFile(
            folder / "basic.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1
        ) as outer:
            outer.write(folder / "aligned.zip", "Image/aligned.zip")
            outer.writestr(
                "list_patition_label.txt", "".join(f"train_{n:05}.jpg 1\n" for n in range(count))
            )
        measure(
            f"deflated zip in a zip, {count:,} images", folder / "basic.zip", "--storage", "encoded"
        )
    table(["", "convert, s", "peak MB", "identify, s"], rows)


def own(folder: Path) -> None:
    """One folder of images: as a copy of AffectNet, and as a lab's own."""
    faces = [encoded(texture(100, 100, seed)) for seed in range(200)]
    for count in (1000, 300_000):
        (images := folder / str(count) / "happy").mkdir(parents=True)
        names = [f"image{n:07}.jpg" for n in range(count)]
        for n, name in enumerate(names):
            (images / name).write_bytes(faces[n % len(faces)])
        rows = "".join(f"{name};P{n % 99};happy\n" for n, name in enumerate(names))
        (labels := folder / "lab.csv").write_text(f"file;subject;emotion\n{rows}")
        create = [*FERDATA, "create", labels, "--images", images, "--name", "lab", "--force"]
        print(f"{count:,} JPEGs of 100x100")
        race(
            {
                "convert": convert(images.parent, "--storage", "encoded"),
                "create": [*create, "-o", folder / "lab.h5", "--storage", "encoded"],
            }
        )


def cores(folder: Path) -> None:
    """Whole commands on two cores, and on more."""
    face = next(iter(synthetic.download("affectnet", folder / "one", size=2).values())).landmarks
    faces = [encoded(texture(224, 224, seed), quality=90) for seed in range(512)]
    # A byte after a JPEG's end changes no pixel, and makes exact copies near ones.
    faces = [faces[n % 512] + str(n).encode() for n in range(40_960)]
    tar = affectnet_tar(folder / "train_set.tar", len(faces), faces, face)
    file, derived = folder / "file.h5", folder / "aligned.h5"
    commands = {
        "convert a tar": ["convert", tar, "-o", file, "--force"],
        "derive aligned crops": ["convert", file, "-o", derived, "--force"],
        "audit, all near copies": ["audit", file],
    }
    commands["derive aligned crops"] += ["--crop", "aligned", "--size", 112]
    allowed = sorted(os.sched_getaffinity(0))
    counts = sorted({*(n for n in (2, 4, 8) if n < len(allowed)), len(allowed)})
    rows: list[list[object]] = [[name] for name in commands]
    for count in counts:
        os.sched_setaffinity(0, allowed[:count])
        os.environ["FERDATA_CACHE"] = str(folder / f"cache-{count}")
        for row, words in zip(rows, commands.values(), strict=True):
            row.append(f"{run(*FERDATA, *words)[0]:.1f}")
    table(["40,960 JPEGs, seconds", *(f"{count} cores" for count in counts)], rows)


if __name__ == "__main__":
    for benchmark in (fer2013, affectnet, disfa, parquet, bp4d, scale, own, cores):
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with scratch() as folder:
                benchmark(folder)
