"""Reading a file.

HDF5 is asked once where everything lies, and is then closed. All data comes from one memory map, so there is
no handle to share across a fork and no lock to fail on a cluster.
"""

import json
import mmap
import os
from pathlib import Path
from typing import Any

import h5py
import msgspec
import numpy as np

from ferdata.errors import FerdataError
from ferdata.output import PathLike
from ferdata.store import schema
from ferdata.store.opening import opened
from ferdata.store.schema import Array, Column, Metadata, Rows


class Store:
    """The columns and images of one file."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        with opened(path) as (file, hdf5):
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._stamp = os.fstat(file.fileno())
            root = schema.attributes(hdf5)
            root |= {key: json.loads(root[key]) for key in schema.LIST_ATTRIBUTES}
            self.metadata = msgspec.convert(root, Metadata)
            self.columns = {
                name: Column(f"{group}/{name}", self._mapped(dataset), schema.attributes(dataset))
                for group in schema.COLUMN_GROUPS
                for name, dataset in hdf5[group].items()
            }
            self._excluded = [
                Column(name, self._mapped(hdf5["excluded"][name])) for name in ("id", "reason")
            ]
            self.images = self._mapped(hdf5["images"]) if "images" in hdf5 else None
            parts = ("data", "offset", "length", "shape") if "encoded" in hdf5 else ()
            self._encoded = {name: self._mapped(hdf5["encoded"][name]) for name in parts}
            self.storage = (
                "array" if self.images is not None else "encoded" if self._encoded else "none"
            )
            self.size = len(self.columns["id"].values)
            self._require_sound()

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.path, self.metadata.checksum)

    def require_unchanged(self) -> None:
        """A file that is renamed over this one leaves the map as it is. One that is copied onto it does not."""
        try:
            now = self.path.stat()
        except OSError:  # moved or removed, which does no harm either
            return
        if os.path.samestat(now, self._stamp) and (now.st_mtime_ns, now.st_size) != (
            self._stamp.st_mtime_ns,
            self._stamp.st_size,
        ):
            self._stamp = _reopen(self.path, self.metadata.checksum)._stamp

    def excluded(self) -> dict[str, str]:
        ids, reasons = (column.array().tolist() for column in self._excluded)
        return dict(zip(ids, reasons, strict=True))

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
        data, spans = (
            encoded["data"].data,
            zip(encoded["offset"][rows].tolist(), encoded["length"][rows].tolist(), strict=True),
        )
        return [data[offset : offset + length] for offset, length in spans]

    def free_pages(self) -> None:
        """Stop counting the pages read so far as this process's memory. The system's cache keeps them."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)

    def geometry(self, name: str) -> Array | None:
        return self.columns[name].values if name in self.columns else None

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
            raise FerdataError(
                f"{self.path} holds labels only. Convert the download with its images."
            )
        return self._encoded

    def _require_sound(self) -> None:
        per_row = [self._encoded[name] for name in ("offset", "length", "shape") if self._encoded]
        per_row += [self.images] if self.images is not None else []
        if not all(isinstance(name, str) for name in self.columns):
            raise ValueError("a column's name is no text")
        if any(
            len(values) != self.size
            for values in per_row + [column.values for column in self.columns.values()]
        ):
            raise ValueError("its columns differ in length")
        for column in (*self.columns.values(), *self._excluded):
            column.require_sound()

    def _mapped(self, dataset: h5py.Dataset) -> Array:
        offset = dataset.id.get_offset()
        if offset is None:  # empty, or compressed by another tool
            return np.asarray(dataset[()])
        return np.frombuffer(self._map, dataset.dtype.str, dataset.size, offset).reshape(
            dataset.shape
        )


def verify(path: PathLike) -> str:
    """Recompute the checksum over all stored data, and return it if it is the one recorded."""
    with opened(Path(path).expanduser()) as (_, hdf5):
        recorded, found = hdf5.attrs["checksum"], schema.checksum(hdf5)
    if found != recorded:
        raise FerdataError(
            f"{path} is damaged or was altered: its checksum is {found}, not {recorded}. Copy or convert it again."
        )
    return found


def _reopen(path: Path, checksum: str) -> Store:
    store = Store(path)
    if store.metadata.checksum != checksum:
        raise FerdataError(
            f"{path} was replaced by another file since it was opened. Open it again."
        )
    return store
