"""One sample, or one whole column."""

from typing import Any

import numpy as np

from ferdata.errors import ImageError
from ferdata.images import decode
from ferdata.loading.batches import Epochs
from ferdata.loading.columns import BatchColumns
from ferdata.loading.options import LoadOptions
from ferdata.loading.renderer import Renderer
from ferdata.store import Array
from ferdata.table import Table

_BATCH_SIZE = 64


def sample_at(table: Table, position: int) -> dict[str, Any]:
    """Its image as it is stored, and its columns."""
    positions, sample = np.array([position]), dict[str, Any]()
    file, _, rows = next(part for part in table.parts(positions) if len(part[2]))
    if file.storage != "none":
        (source,) = file.sources(rows)
        try:
            sample["image"] = np.array(source if isinstance(source, np.ndarray) else decode(source))
        except ImageError as error:
            raise file.damaged(int(rows[0]), error) from error
    for name in table.stored_names:
        if name == "dataset":
            sample[name] = file.metadata.dataset
        else:
            value = file.columns[name].array(rows)[0]
            sample[name] = str(value) if isinstance(value, str) else value
    if "target" in table.column_names:
        sample["target"] = table.labels().values[positions][0]
    return sample


def column_array(table: Table, name: str, options: LoadOptions) -> Array:
    if name == "image":
        return _images(table, options)
    is_framed = options.size or options.crop or options.colour
    renderer = Renderer.if_wanted(table, options) if is_framed else None
    return BatchColumns(table, options, renderer).load(np.arange(len(table)), None)[name]


def _images(table: Table, options: LoadOptions) -> Array:
    if not len(table):
        return np.empty((0, 0, 0, 0), np.uint8)
    images = np.empty((len(table), *Renderer(table, options).frames.require_shape()), np.uint8)
    for number, batch in enumerate(Epochs(table, _BATCH_SIZE, options).next()):
        images[number * _BATCH_SIZE : (number + 1) * _BATCH_SIZE] = batch["image"]
    return images
