"""Formats that are folders of images: imagefolder and webdataset."""

import io
import tarfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from ferdata.cells import shortest, write_csv
from ferdata.containers import ABOUT
from ferdata.errors import FerdataError
from ferdata.exporting.blocks import Block, Export, safe_name
from ferdata.exporting.flat import cells

NOTICE = "_LICENCE.txt"  # readers of Parquet folders skip names that begin with _
_SHARD_BYTES = 256 << 20


@contextmanager
def folder_with_terms(export: Export) -> Iterator[Path]:
    with export.folder().open() as folder:
        (folder / NOTICE).write_text(export.terms, "utf-8")
        yield folder


def write_imagefolder(export: Export) -> int:
    """`[role/]class/id.jpg`. A sample without a class has no folder, and is left out."""
    export.require_distinct_images()
    targets = {role: view.labels() for role, view in export.views.items()}
    if not all(target.kind == "class" and target.known().any() for target in targets.values()):
        raise FerdataError(
            "An imagefolder needs one class for each sample. Choose a protocol of classes, or "
            "another format."
        )
    export.views = {role: view.take(targets[role].known()) for role, view in export.views.items()}
    label = export.first.label
    folders = [safe_name(name) for name in export.classes(label)]

    def paths(block: Block) -> list[str]:
        pairs = zip(block.columns[label], block.names(), strict=True)
        return [Path(block.role, folders[code], name).as_posix() for code, name in pairs]

    with folder_with_terms(export) as folder:
        # Readers number the classes by the folders that are there, so every role has them all.
        for role in export.views if label == "target" else ():
            for name in folders:
                (folder / role / name).mkdir(parents=True, exist_ok=True)
        write_images(export, folder, paths)
    return export.count


def write_images(
    export: Export, folder: Path, paths: Callable[[Block], list[str]]
) -> dict[str, list[Any]]:
    """Write each image at its path, and `samples.csv` with the columns. Return its last block."""
    last: dict[str, list[Any]] = {}

    def rows() -> Iterator[dict[str, list[Any]]]:
        for block in export.blocks("Exporting", files=True):
            names = paths(block)
            for parent in {name.rpartition("/")[0] for name in names}:
                (folder / parent).mkdir(parents=True, exist_ok=True)
            for name, data in zip(names, block.files, strict=True):
                with (folder / name).open("xb") as file:
                    file.write(data)
            last.update({"file": names} | cells(export, block))
            yield dict(last)

    with (folder / "samples.csv").open("wb") as table:
        write_csv(table, rows())
    return last


def write_webdataset(export: Export) -> int:
    """Tars of `id.jpg` or `id.png`, `id.json` with the columns, and `id.cls` with any class."""
    export.require_distinct_images()
    with folder_with_terms(export) as folder:
        for name, blocks in shards(export.blocks("Exporting", files=True)):
            with tarfile.open(folder / f"{name}.tar", "w", format=tarfile.GNU_FORMAT) as shard:
                _add(shard, f"__terms__/{NOTICE}", export.terms.encode())  # no sample, by its name
                _add(shard, f"__terms__/{ABOUT}.json", export.description())
                for block in blocks:
                    for member, data in _members(export, block):
                        _add(shard, member, data)
    return export.count


def shards(blocks: Iterable[Block]) -> Iterator[tuple[str, Iterator[Block]]]:
    """Runs of blocks of about `_SHARD_BYTES`, named like `train-00000`."""
    written: dict[str, int] = {}

    def name(block: Block) -> str:
        before = written.get(block.role, 0)
        written[block.role] = before + min(sum(map(len, block.files)), _SHARD_BYTES)
        return f"{block.role or 'data'}-{before // _SHARD_BYTES:05}"

    return groupby(blocks, name)


def _members(export: Export, block: Block) -> Iterator[tuple[str, bytes]]:
    columns = {name: shortest(values).tolist() for name, values in block.columns.items()}
    label = export.first.label
    is_class = block.columns[label].ndim == 1 and bool(export.classes(label))
    for index, (name, data) in enumerate(zip(block.names(), block.files, strict=True)):
        key, sample = name.partition(".")[0], {c: values[index] for c, values in columns.items()}
        yield name, data
        yield f"{key}.json", msgspec.json.encode(sample)
        if is_class and sample[label] >= 0:
            yield f"{key}.cls", str(sample[label]).encode()


def _add(shard: tarfile.TarFile, name: str, data: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size = len(data)
    shard.addfile(member, io.BytesIO(data))
    shard.members.clear()  # type: ignore[attr-defined]  # it would remember a million of them
