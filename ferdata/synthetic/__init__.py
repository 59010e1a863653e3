"""Synthetic downloads: drawn faces in the datasets' real layouts, with the right answers.

They let you try ferdata before you are granted a dataset, and they take the same path through it.
"""

import os
import zlib
from importlib.util import find_spec

import numpy as np

from ferdata.errors import FerdataError
from ferdata.output import beside
from ferdata.parallel import threaded
from ferdata.paths import PathLike, as_path
from ferdata.synthetic import affectnet, bp4d, ckplus, disfa, fer2013, posed, rafdb, rafml
from ferdata.synthetic.fer2013 import write_fer2013_csv
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import write

__all__ = ["LAYOUTS", "Truth", "download", "write_fer2013_csv"]

# Each dataset's generator, layouts and default size.
_DATASETS = {
    "fer2013": (fer2013.files, fer2013.LAYOUTS, fer2013.DEFAULT_SIZE),
    "ckplus": (ckplus.files, ckplus.LAYOUTS, ckplus.DEFAULT_SIZE),
    "affectnet": (affectnet.files, affectnet.LAYOUTS, affectnet.DEFAULT_SIZE),
    "rafdb": (rafdb.files, rafdb.LAYOUTS, rafdb.DEFAULT_SIZE),
    "rafdb-compound": (rafdb.files, rafdb.COMPOUND_LAYOUTS, rafdb.COMPOUND_DEFAULT_SIZE),
    "disfa": (disfa.files, disfa.LAYOUTS, disfa.DEFAULT_SIZE),
    "bp4d": (bp4d.files, bp4d.LAYOUTS, bp4d.DEFAULT_SIZE),
    "rafml": (rafml.files, rafml.LAYOUTS, rafml.DEFAULT_SIZE),
    "kdef": (posed.kdef, posed.LAYOUTS, posed.DEFAULT_SIZE),
    "jaffe": (posed.jaffe, posed.LAYOUTS, posed.DEFAULT_SIZE),
}
IN_THE_DEMO = ("fer2013", "ckplus", "affectnet", "rafdb", "rafdb-compound", "disfa")

LAYOUTS: dict[str, tuple[str, ...]] = {
    dataset: layouts for dataset, (_, layouts, _) in _DATASETS.items()
}


def download(
    dataset: str,
    folder: PathLike,
    *,
    layout: str | None = None,
    size: int | None = None,
    seed: int = 0,
) -> dict[str, Truth]:
    """Write a synthetic download, and return by id what its default conversion should hold.

    Args:
        dataset: A key of `LAYOUTS`.
        folder: Where the files go. It is created if need be, and datasets can share it.
        layout: One of `LAYOUTS[dataset]`, by default the first.
        size: The number of images; for CK+, KDEF and JAFFE, of subjects; for DISFA and BP4D, of
            frames a sequence. The default is small, but has every class and quirk, which a
            smaller size may not.
        seed: The same seed gives the same bytes.

    Raises:
        FerdataError: An argument is invalid, or a file exists already. Nothing is written then.
    """
    if dataset not in _DATASETS:
        raise FerdataError(
            f"There is no synthetic {dataset!r}. Choose from: {', '.join(_DATASETS)}."
        )
    generate, layouts, default_size = _DATASETS[dataset]
    layout = layouts[0] if layout is None else layout
    size = default_size if size is None else size
    if layout not in layouts:
        raise FerdataError(
            f"{dataset} has no layout {layout!r}. Choose from: {', '.join(layouts)}."
        )
    if size < 2 or seed < 0:
        raise FerdataError(
            f"The size must be at least 2 and the seed at least 0, not {size} and {seed}."
        )

    # The name is part of the seed, or all datasets would show the same people.
    job = Job(dataset, layout, size, np.random.default_rng([seed, zlib.crc32(dataset.encode())]))
    files = generate(job)
    folder = as_path(folder)
    if folder.exists() and not folder.is_dir():
        raise FerdataError(f"{folder} is a file. Give a folder for the download.")
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise FerdataError(f"{folder} holds {', '.join(taken)} already. Choose another folder.")

    # Files get their names only when all are whole, so an interrupted run leaves no half download.
    with beside(folder / "download") as staging:
        for name, content in files.items():
            write(staging / name, content)
        for name in files:
            (staging / name).rename(folder / name)
    return job.truth


def demo_downloads(folder: PathLike) -> list[str]:
    """Write the demo's downloads, and return any remarks on them."""
    has_video = find_spec("av") is not None
    # With fewer subjects, what a network learns from them depends on its seed.
    sizes, layouts = {"ckplus": 36}, {} if has_video else {"disfa": "labels"}

    def make(name: str) -> None:
        download(name, folder, layout=layouts.get(name), size=sizes.get(name))

    as_path(folder).mkdir(parents=True, exist_ok=True)
    list(threaded(make, IN_THE_DEMO))
    if has_video:
        return []
    return ['DISFA is labels only: its videos need PyAV (pip install ".[video]").']
