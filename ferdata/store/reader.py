"""Reading a file.

HDF5 is asked once where everything lies, and is then closed. All data comes from one memory map,
so there is no handle to share across a fork and no lock to fail on a cluster.
"""

import io
import json
import mmap
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np

from ferdata.errors import FerdataError
from ferdata.paths import PathLike, as_path
from ferdata.store import first_release, schema
from ferdata.store.columns import Array, Column, Rows
from ferdata.store.opening import opened
from ferdata.store.schema import Metadata

_QUICK_TO_VERIFY = 128 << 20  # bytes; FER2013 with its votes, which no fingerprint covers, is less


@dataclass(eq=False, repr=False)
class Store:
    """The columns and images of one file. Without a map, they are a table's, held in memory."""

    path: Path
    metadata: Metadata
    columns: dict[str, Column]
    images: Array | None = None
    _encoded: dict[str, Array] = field(default_factory=dict)
    _excluded: dict[str, Column] = field(default_factory=dict)
    _map: mmap.mmap | None = None
    _status: os.stat_result | None = None

    def __post_init__(self) -> None:
        self.size = len(self.columns["id"].values)
        if self.images is not None:
            self.storage = "array"
        else:
            self.storage = "encoded" if self._encoded else "none"

    def __reduce__(self) -> tuple[Any, ...]:
        self.require_readable()
        if self._map is None:
            return Store, (self.path, self.metadata, self.columns)
        return _reopen, (self.path, self.metadata.checksum)

    def close(self) -> None:
        self.columns, self.images, self._encoded, self._excluded = {}, None, {}, {}
        if self._map is not None:
            with suppress(BufferError):  # a read is under way, and the map ends with it
                self._map.close()
            self._map = None

    def require_readable(self) -> None:
        """Renaming a file over this one leaves the map as it is. Copying one onto it does not."""
        if not self.columns:
            raise FerdataError(f"{self.path} has been closed. Open it again.")
        if self._status is None:
            return
        try:
            now, then = self.path.stat(), self._status
        except OSError:  # moved or removed, which does no harm either
            return
        written_to = (now.st_mtime_ns, now.st_size) != (then.st_mtime_ns, then.st_size)
        if written_to and os.path.samestat(now, then):
            self._status = _reopen(self.path, self.metadata.checksum)._status

    def labels_are_unchanged(self) -> bool:
        """Whether the columns are still those that were written, by the best digest there is."""
        self.require_readable()
        if self.metadata.labels_checksum:
            return schema.labels_checksum(self.columns) == self.metadata.labels_checksum
        if self._map is not None and len(self._map) <= _QUICK_TO_VERIFY:
            with h5py.File(io.BytesIO(self._map)) as hdf5:
                return schema.checksum(hdf5) == self.metadata.checksum
        return schema.fingerprint(self.columns) == self.metadata.fingerprint

    def excluded(self) -> dict[str, str]:
        if not self._excluded:
            return {}
        ids, reasons = self._excluded["id"].array(), self._excluded["reason"].array()
        return dict(zip(ids.tolist(), reasons.tolist(), strict=True))

    def shapes(self, rows: Rows) -> Array:
        """Height, width and channels of each image."""
        if self.images is not None:
            return np.broadcast_to(self.images.shape[1:], (len(rows), 3))
        return self._require_encoded()["shape"].take(rows, axis=0)

    def sources(self, rows: Rows) -> list[Any]:
        """Each image as it is stored, pixels or a file's bytes, without a copy."""
        if self.images is not None:
            return [self.images[row] for row in rows.tolist()]
        encoded = self._require_encoded()
        data, starts = encoded["data"].data, encoded["offset"][rows]
        ends = starts + encoded["length"][rows]
        return [data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def free_pages(self) -> None:
        """Stop counting the pages read so far as this process's. The system's cache keeps them."""
        if self._map is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)

    def damaged(self, row: int, error: Exception) -> FerdataError:
        id_ = self.columns["id"].values[row].decode()
        return FerdataError(
            f"{self.path} is damaged at {id_}: {error}. Check it with `ferdata verify`."
        )

    def rows_as_stored(self) -> Rows:
        """All rows, in the order in which their encoded images lie on disk."""
        return self._require_encoded()["offset"].argsort()

    def _require_encoded(self) -> dict[str, Array]:
        if not self._encoded:
            raise FerdataError(f"{self.path} holds labels only. Make it again with its images.")
        return self._encoded

    def _require_sound(self) -> None:
        if not all(isinstance(name, str) for name in self.columns):
            raise ValueError("a column's name is no text")
        per_row = [column.values for column in self.columns.values()]
        if self.images is not None:
            per_row.append(self.images)
        elif self._encoded:
            per_row += [self._encoded[name] for name in ("offset", "length", "shape")]
        if any(len(values) != self.size for values in per_row):
            raise ValueError("its columns differ in length")
        if not set(self.metadata.main_labels) <= set(self.columns):
            raise ValueError("its main label is not among its columns")
        for column in (*self.columns.values(), *self._excluded.values()):
            column.require_sound()


def open_store(path: Path) -> Store:
    with opened(path) as (file, hdf5):
        memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        columns = {}
        for group in schema.COLUMN_GROUPS:
            for name, dataset in hdf5[group].items():
                values, attributes = _mapped(memory, dataset), schema.attributes(dataset)
                column = Column(f"{group}/{name}", values, attributes)
                columns[name] = first_release.completed_column(column)
        root = schema.attributes(hdf5)
        root |= {key: json.loads(root[key]) for key in schema.JSON_ATTRIBUTES if key in root}
        metadata = first_release.completed_metadata(msgspec.convert(root, Metadata), columns)
        images = _mapped(memory, hdf5["images"]) if "images" in hdf5 else None
        encoded, excluded = {}, {}
        if "encoded" in hdf5:
            for name in ("data", "offset", "length", "shape"):
                encoded[name] = _mapped(memory, hdf5["encoded"][name])
        for name in ("id", "reason"):
            excluded[name] = Column(name, _mapped(memory, hdf5["excluded"][name]))
        status = os.fstat(file.fileno())
        store = Store(path.absolute(), metadata, columns, images, encoded, excluded, memory, status)
        store._require_sound()
        return store


def verify(path: PathLike) -> str:
    """Recompute a file's checksum over all that it stores.

    Args:
        path: A ferdata file, or an open dataset.

    Returns:
        The checksum.

    Raises:
        FerdataError: It is not the one that the file records.
    """
    path = as_path(path)
    with opened(path) as (_, hdf5):
        recorded, found = hdf5.attrs["checksum"], schema.checksum(hdf5)
    if found != recorded:
        raise FerdataError(
            f"{path} is damaged or was altered: its checksum is {found}, not {recorded}. "
            "Copy or convert it again."
        )
    return found


def _mapped(memory: mmap.mmap, dataset: h5py.Dataset) -> Array:
    offset = dataset.id.get_offset()
    if offset is None:  # empty, or compressed by another tool
        return np.asarray(dataset[()])
    return np.frombuffer(memory, dataset.dtype.str, dataset.size, offset).reshape(dataset.shape)


def _reopen(path: Path, checksum: str) -> Store:
    store = open_store(path)
    if store.metadata.checksum != checksum:
        raise FerdataError(
            f"{path} was replaced by another file since it was opened. Open it again."
        )
    return store
