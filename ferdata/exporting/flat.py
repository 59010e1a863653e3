"""One-file formats: npz and csv."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib import format as npy

from ferdata.cells import number_cells, write_csv
from ferdata.dataset import Dataset
from ferdata.exporting.blocks import Block, Export
from ferdata.loading import Epochs, Renderer
from ferdata.progress import progress
from ferdata.store import Array

_BATCH_SIZE = 64


def write_npz(export: Export) -> int:
    with export.file(".npz").open() as file, zipfile.ZipFile(file, "w") as archive:
        if any(each.storage != "none" for each in export.first.files):
            _stream_images(export, archive)
        pieces = defaultdict(list)
        for block in export.blocks("Exporting labels", files=False):
            for name, values in block.columns.items():
                pieces[name].append(values)
        for name in list(pieces):
            _add(archive, name, np.concatenate(pieces.pop(name)))
            if classes := export.classes(name):
                _add(archive, f"{name}_classes", np.array(classes))
        _add(archive, "licence", np.array(export.about.licence))
        _add(archive, "citation", np.array(export.about.citation))
    return export.count


def _add(archive: zipfile.ZipFile, name: str, values: Array) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array(member, values, allow_pickle=False)


def _stream_images(export: Export, archive: zipfile.ZipFile) -> None:
    everything = Dataset.joined(list(export.views.values()))
    options = replace(export.options, columns=[])
    shape = (export.count, *Renderer(everything, options).frames.require_shape())
    with (
        archive.open("image.npy", "w", force_zip64=True) as member,
        progress("Exporting", export.count, " images") as bar,
    ):
        npy.write_array_header_1_0(member, {"descr": "|u1", "fortran_order": False, "shape": shape})
        for batch in Epochs(everything, _BATCH_SIZE, options).next():
            member.write(batch["image"].data.cast("B"))
            bar.update(len(batch["image"]))


def write_table(export: Export) -> int:
    """A plain table has no place for a notice, so the terms stand in its first row."""
    terms = {"licence": export.about.licence, "citation": export.about.citation}

    def blocks() -> Iterator[dict[str, list[Any]]]:
        for index, block in enumerate(export.blocks("Exporting", files=False)):
            columns = cells(export, block)
            for name, text in terms.items():
                columns[name] = [""] * len(block.columns["id"])
                if index == 0:
                    columns[name][0] = " ".join(text.split())
            yield columns

    with export.file(".csv").open() as file:
        write_csv(file, blocks())
    return export.count


def cells(export: Export, block: Block) -> dict[str, list[Any]]:
    """A block as plain columns: classes by name, nothing for what is missing, arrays spread out."""
    columns: dict[str, list[Any]] = {}
    for name, values in block.columns.items():
        classes = export.classes(name)
        if values.dtype.kind == "U":
            columns[name] = values.tolist()
        elif values.ndim == 1 and classes:
            columns[name] = np.array([*classes, ""], object)[values].tolist()
        else:
            names = [f"{name}_{part}" for part in classes or _parts(name, values)] or [name]
            spread = number_cells(values.reshape(len(values), -1).T)
            columns.update(zip(names, spread, strict=True))
    return columns


def _parts(name: str, values: Array) -> list[str]:
    if values.ndim == 3 and values.shape[2] == 2:
        return [f"{axis}{point}" for point in range(values.shape[1]) for axis in "xy"]
    if name.endswith("box") and values.shape[1:] == (4,):
        return ["left", "top", "right", "bottom"]
    return [str(index) for index in range(values[0].size)] if values.ndim > 1 else []
