"""Formats that are folders of images: imagefolder and webdataset."""

import tarfile
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ferdata.cells import shortest, write_csv
from ferdata.errors import FerdataError
from ferdata.exporting.flat import cells
from ferdata.exporting.source import Block, Source, safe_name
from ferdata.output import whole_folder

NOTICE = "_LICENCE.txt"  # readers of Parquet folders skip names that begin with _
_SHARD_BYTES = 256 << 20
_HEADER = tarfile.TarInfo().tobuf(tarfile.GNU_FORMAT)
_HEADER_SUM = int(_HEADER[148:154], 8) - sum(_HEADER[124:135])


def write_imagefolder(source: Source, path: Path, force: bool) -> int:
    """`[role/]class/id.jpg`. A sample without a class has no folder, and is left out."""
    source.require_distinct_images()
    targets = {role: view.selection.labels() for role, view in source.views.items()}
    if not all(target.kind == "class" and target.known().any() for target in targets.values()):
        raise FerdataError(
            "An imagefolder needs one class for each sample. Choose a protocol of classes, or another format."
        )
    labelled = source.only(
        {role: view[targets[role].known()] for role, view in source.views.items()}
    )
    label = source.first.label

    def files(block: Block) -> list[str]:
        classes = [safe_name(source.classes(label)[code]) for code in block.columns[label]]
        return [
            Path(block.role, name, file).as_posix()
            for name, file in zip(classes, block.names(), strict=True)
        ]

    with whole_folder(path, force, NOTICE, source.terms) as folder:
        write_images(labelled, folder, files)
    return labelled.count


def write_images(
    source: Source, folder: Path, files: Callable[[Block], list[str]]
) -> dict[str, list[Any]]:
    """Write each image where `files` says, and `samples.csv` with all the columns. Return its last block."""
    last: dict[str, list[Any]] = {}

    def rows() -> Iterator[dict[str, list[Any]]]:
        for block in source.blocks("Exporting", files=True):
            names = files(block)
            for parent in {name.rpartition("/")[0] for name in names}:
                (folder / parent).mkdir(parents=True, exist_ok=True)
            for name, data in zip(names, block.files, strict=True):
                with (folder / name).open("xb") as file:
                    file.write(data)
            last.update({"file": names} | cells(source, block))
            yield dict(last)

    with (folder / "samples.csv").open("wb") as table:
        write_csv(table, rows())
    return last


def write_webdataset(source: Source, path: Path, force: bool) -> int:
    """Tars of `id.jpg` or `id.png`, `id.json` with the columns and, where the label is a class, `id.cls`."""
    source.require_distinct_images()
    with whole_folder(path, force, NOTICE, source.terms) as folder:
        for name, blocks in shards(source.blocks("Exporting", files=True)):
            with (folder / f"{name}.tar").open("wb") as file:
                file.write(
                    _member(f"__terms__/{NOTICE}", source.terms.encode())
                )  # no sample, by its name
                for block in blocks:
                    file.writelines(_member(*each) for each in _members(source, block))
                file.write(bytes(2 * tarfile.BLOCKSIZE))
    return source.count


def shards(blocks: Iterable[Block]) -> Iterator[tuple[str, Iterator[Block]]]:
    """Runs of blocks of about `_SHARD_BYTES`, named like `train-00000`."""
    role, size = "", 0

    def name(block: Block) -> str:
        nonlocal role, size
        role, start = block.role, size if block.role == role else 0
        size = start + min(sum(map(len, block.files)), _SHARD_BYTES)
        return f"{role or 'data'}-{start // _SHARD_BYTES:05}"

    return groupby(blocks, name)


def _members(source: Source, block: Block) -> Iterator[tuple[str, bytes]]:
    columns = {
        name: (shortest(v) if v.dtype == np.float32 else v).tolist()
        for name, v in block.columns.items()
    }
    label = source.first.label
    is_class = block.columns[label].ndim == 1 and np.issubdtype(
        block.columns[label].dtype, np.integer
    )
    for index, (name, data) in enumerate(zip(block.names(), block.files, strict=True)):
        key = name.partition(".")[0]
        yield name, data
        yield (
            f"{key}.json",
            msgspec.json.encode({column: values[index] for column, values in columns.items()}),
        )
        if is_class:
            yield f"{key}.cls", str(columns[label][index]).encode()


def _member(name: str, data: bytes) -> bytes:
    return _header(name.encode(), len(data)) + data + bytes(-len(data) % tarfile.BLOCKSIZE)


def _header(name: bytes, size: int) -> bytes:
    if len(name) > tarfile.LENGTH_NAME:
        member = tarfile.TarInfo(name.decode())
        member.size = size
        return member.tobuf(tarfile.GNU_FORMAT)
    octal = b"%011o" % size  # filling in a blank header takes a tenth of tarfile's time
    total = b"%06o" % (_HEADER_SUM + sum(name) + sum(octal))
    return (
        name.ljust(100, b"\0") + _HEADER[100:124] + octal + _HEADER[135:148] + total + _HEADER[154:]
    )
