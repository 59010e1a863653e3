"""One-file formats: npz and csv."""

import zipfile
from collections import defaultdict
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from ferdata.cells import number_cells, write_csv
from ferdata.dataset.batches import Batches, common_shape
from ferdata.exporting.source import Block, Source
from ferdata.output import whole_file
from ferdata.store import Array
from ferdata.work import progress

_BATCH_SIZE = 64


def write_npz(source: Source, path: Path, force: bool) -> int:
    with whole_file(path, force) as file, zipfile.ZipFile(file, "w") as archive:
        if source.has_images:
            _stream_images(source, archive)
        pieces = defaultdict(list)
        for block in source.blocks("Exporting labels", files=False):
            for name, values in block.columns.items():
                pieces[name].append(values)
        named = {
            f"{name}_classes": np.array(classes)
            for name in pieces
            if (classes := source.classes(name))
        }
        terms = {
            "licence": np.array(source.about.licence),
            "citation": np.array(source.about.citation),
        }
        joined = ((name, np.concatenate(pieces.pop(name))) for name in list(pieces))
        for name, values in chain(joined, named.items(), terms.items()):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, values, allow_pickle=False)
    return source.count


def _stream_images(source: Source, archive: zipfile.ZipFile) -> None:
    loaders = [view.loader(source.options) for view in source.views.values()]
    shape = (source.count, *common_shape(np.concatenate([loader.shapes for loader in loaders])))
    with (
        archive.open("image.npy", "w", force_zip64=True) as member,
        progress("Exporting", source.count, " images") as bar,
    ):
        npy.write_array_header_1_0(member, {"descr": "|u1", "fortran_order": False, "shape": shape})
        for loader in loaders:
            for batch in Batches(
                loader, np.arange(len(loader.shapes)), None, _BATCH_SIZE, source.options
            ):
                member.write(batch["image"].data.cast("B"))
                bar.update(len(batch["image"]))


def write_table(source: Source, path: Path, force: bool) -> int:
    """A plain table has no place for a notice, so the terms stand in two columns of its first row."""
    terms = {"licence": source.about.licence, "citation": source.about.citation}

    def with_terms(index: int, block: Block) -> dict[str, list[Any]]:
        rest = [""] * (len(block.columns["id"]) - 1)
        return cells(source, block) | {
            key: ["" if index else " ".join(text.split()), *rest] for key, text in terms.items()
        }

    with whole_file(path, force) as file:
        write_csv(file, starmap(with_terms, enumerate(source.blocks("Exporting", files=False))))
    return source.count


def cells(source: Source, block: Block) -> dict[str, list[Any]]:
    """A block as plain columns: classes by name, nothing for what is missing, arrays spread out."""
    columns: dict[str, list[Any]] = {}
    for name, values in block.columns.items():
        classes = source.classes(name)
        if values.dtype.kind == "U":
            columns[name] = values.tolist()
        elif values.ndim == 1 and classes:
            columns[name] = np.array([*classes, ""], object)[values].tolist()
        else:
            names = [f"{name}_{part}" for part in classes or _parts(values)] or [name]
            columns |= zip(names, number_cells(values.reshape(len(values), -1).T), strict=True)
    return columns


def _parts(values: Array) -> list[str]:
    if values.ndim == 3:
        return [f"{axis}{point}" for point in range(values.shape[1]) for axis in "xy"]
    return ["left", "top", "right", "bottom"] if values.ndim == 2 else []
