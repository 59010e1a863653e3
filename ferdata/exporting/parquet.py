"""Parquet, with the notes by which Hugging Face datasets recognises images and class names."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

from ferdata.containers import ABOUT
from ferdata.exporting.blocks import Block, Export
from ferdata.exporting.folders import folder_with_terms, shards
from ferdata.extras import require


def write(export: Export) -> int:
    """One file if the name ends in .parquet; otherwise a folder of shards for each role."""
    require("pyarrow.parquet", "parquet")
    blocks = export.blocks("Exporting", files=True)
    if export.path.suffix.lower() == ".parquet":
        with export.file(".parquet").open() as file:
            _write_file(file, export, blocks)
        return export.count
    with folder_with_terms(export) as folder:
        for name, own in shards(blocks):
            with (folder / f"{name}.parquet").open("wb") as shard:
                _write_file(shard, export, own)
    return export.count


def _write_file(file: BinaryIO, export: Export, blocks: Iterator[Block]) -> None:
    import pyarrow.parquet as pq

    first = next(blocks)
    features: dict[str, Any] = {}
    if first.files:
        features["image"] = {"_type": "Image"}
    for name, values in first.columns.items():
        if values.ndim == 1 and (classes := export.classes(name)):
            features[name] = {"_type": "ClassLabel", "names": classes}
    notes = {
        "huggingface": json.dumps({"info": {"features": features}}),
        ABOUT: export.description().decode(),
        "licence": export.about.licence,
        "citation": export.about.citation,
        "classes": json.dumps(
            {name: classes for name in first.columns if (classes := export.classes(name))}
        ),
    }
    schema = _table(first, features).schema.with_metadata(notes)
    # Image files are compressed already, and never repeat.
    with pq.ParquetWriter(
        file, schema, compression="none", use_dictionary=False, write_statistics=False
    ) as writer:
        for block in chain([first], blocks):
            writer.write_table(_table(block, features))


def _table(block: Block, features: dict[str, Any]) -> Any:
    import pyarrow as pa

    columns = {}
    if block.files:
        columns["image"] = pa.StructArray.from_arrays(
            [pa.array(block.files), pa.array(block.names())], ["bytes", "path"]
        )
    for name, values in block.columns.items():
        array = pa.array(values.ravel(), pa.int64() if name in features else None)
        for length in values.shape[:0:-1]:
            array = pa.FixedSizeListArray.from_arrays(array, length)
        columns[name] = array
    return pa.table(columns)
