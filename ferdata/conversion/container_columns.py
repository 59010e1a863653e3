"""The rows of a Parquet, WebDataset or YOLO copy as a table for `create`."""

from contextlib import suppress
from typing import Any

import numpy as np

from ferdata import limits
from ferdata.archives import read_in_order
from ferdata.containers import Container
from ferdata.containers.yolo import BOX
from ferdata.conversion.reimporting import description
from ferdata.errors import ImageError
from ferdata.images import probe
from ferdata.own_data.roles import is_usual_name

_WHOLE_IMAGE = [0.5, 0.5, 1, 1]


def container_columns(container: Container, files: list[str]) -> dict[str, Any]:
    about, label = description(container), container.label
    stored = about.columns if about else {}
    for name, facts in stored.items():
        if "classes" in facts.attrs and np.ndim(container.columns[name][0]) == 0:
            container.classes.setdefault(name, facts.attrs["classes"])
    if label == "target" and about and label not in container.classes:
        label = about.metadata.main_labels[0]
    columns: dict[str, Any] = {"file": files}
    for name, values in container.columns.items():
        if name == label:
            columns["label"] = [None if each == -1 else each for each in container.values(name)]
        elif name == BOX:
            columns |= {} if all(box == _WHOLE_IMAGE for box in values) else _boxes(container)
        elif name in stored and (units := stored[name].attrs.get("action_units")):
            kind = "c" if name == "au_presence" else "r"  # as OpenFace names them
            columns |= {f"AU{u}_{kind}": v for u, v in zip(units, np.array(values).T, strict=True)}
        elif name != "image_hash" and not any(isinstance(each, dict) for each in values):
            is_second = (
                is_usual_name("target", name) or is_usual_name("image", name) or name == "cls"
            )
            columns[f"other_{name}" if is_second else name] = container.values(name)
    if any(container.partitions) and "split" not in columns:
        columns.setdefault("partition", container.partitions)
    return columns


def _boxes(container: Container) -> dict[str, Any]:
    sizes = {}
    for member, data in read_in_order(container.images, limits.IMAGE_BYTES):
        with suppress(ImageError):  # such an image is excluded later
            sizes[member] = probe(data)[1::-1]
    extent = np.array([sizes.get(image, (np.nan, np.nan)) for image in container.images])
    shares = np.array(container.columns[BOX])
    centre, half = shares[:, :2] * extent - 0.5, shares[:, 2:] * extent / 2
    return {"box": np.hstack([centre - half, centre + half])}
