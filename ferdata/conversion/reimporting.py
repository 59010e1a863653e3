"""A Parquet or WebDataset export of ferdata's own, back as the dataset that it came from."""

from typing import Any

import msgspec
import numpy as np
from msgspec import structs

from ferdata.containers import Container
from ferdata.conversion.feeds import files_feed
from ferdata.conversion.writing import Draft
from ferdata.errors import FerdataError
from ferdata.manifests import Manifest
from ferdata.manifests.datasets import EXPORT
from ferdata.store import Array, Column, Exported, labels_checksum, text_array
from ferdata.wording import natural


def description(container: Container) -> Exported | None:
    """None for anyone else's container."""
    try:
        return msgspec.json.decode(container.about, type=Exported)
    except msgspec.MsgspecError, RecursionError:
        return None


def from_export(container: Container, manifest: Manifest, labels_only: bool) -> Draft:
    """It counts as its first release only if it has all of that file's labels, unchanged."""
    about = description(container)
    assert about
    try:
        ids = container.columns["id"]
        row_of = {id_: row for row, id_ in enumerate(ids)}  # a resampled view repeats some
        order = [row_of[id_] for id_ in sorted(row_of, key=natural)]
        columns = {
            name: Column(
                facts.path, _values(container.columns[name], facts.dtype)[order], facts.attrs
            )
            for name, facts in about.columns.items()
        }
    except (KeyError, ValueError, TypeError, OverflowError) as error:
        raise FerdataError(
            f"{container.path} was changed after ferdata exported it ({error!r}). Use "
            "`ferdata create` for it."
        ) from error
    metadata = structs.replace(about.metadata, completeness="repackaged", counts=[])
    metadata.notes.append("Converted from an export.")
    if labels_checksum(columns) != metadata.labels_checksum:
        metadata = structs.replace(metadata, release=EXPORT)
    if "split" in container.columns:
        roles = text_array(container.columns["split"])[order]
        columns["exported_split"] = Column("attributes/exported_split", roles, {"added": 1})
    images = {container.images[source]: row for row, source in enumerate(order)}
    shape = None if about.array_shape is None else (about.array_shape[0], about.array_shape[1])
    return Draft(
        metadata, columns, {}, None if labels_only else files_feed(images), shape, manifest
    )


def _values(cells: list[Any], dtype: str) -> Array:
    return text_array(cells) if dtype == "text" else np.array(cells, dtype)
