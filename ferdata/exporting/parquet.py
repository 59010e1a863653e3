"""Parquet, with the schema notes by which Hugging Face datasets recognises images and class names."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from ferdata.exporting.folders import NOTICE, shards
from ferdata.exporting.source import Block, Source
from ferdata.extras import require
from ferdata.output import whole_file, whole_folder


def write(source: Source, path: Path, force: bool) -> int:
    """One file if the name ends in .parquet; otherwise a folder of shards for each role."""
    require("pyarrow.parquet", "parquet")
    blocks = source.blocks("Exporting", files=True)
    if path.suffix.lower() == ".parquet":
        with whole_file(path, force) as file:
            _write_file(file, source, blocks)
        return source.count
    with whole_folder(path, force, NOTICE, source.terms) as folder:
        for name, own in shards(blocks):
            with (folder / f"{name}.parquet").open("wb") as shard:
                _write_file(shard, source, own)
    return source.count


def _write_file(file: BinaryIO, source: Source, blocks: Iterator[Block]) -> None:
    import pyarrow.parquet as pq

    first = next(blocks)
    features: dict[str, Any] = {"image": {"_type": "Image"}} if first.files else {}
    for name, values in first.columns.items():
        if values.ndim == 1 and (classes := source.classes(name)):
            features[name] = {"_type": "ClassLabel", "names": classes}
    notes = {
        "huggingface": json.dumps({"info": {"features": features}}),
        "licence": source.about.licence,
        "citation": source.about.citation,
        "classes": json.dumps(
            {name: classes for name in first.columns if (classes := source.classes(name))}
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
