"""Writing a file.

How many bytes the images take is known only at the end, and a contiguous HDF5 dataset cannot grow
or shrink. So they are written raw at a fixed offset, and afterwards a dataset is allocated on top
of them: in a file whose large objects are aligned to that offset, the first one lands there.
"""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, BinaryIO

import h5py
import msgspec
import numpy as np

from ferdata.errors import FerdataError
from ferdata.output import OutputFile
from ferdata.store import schema
from ferdata.store.columns import Array, Column, Rows, text_array
from ferdata.store.schema import Metadata

_START = 1 << 16
_MOVE_BYTES, _SEND_BYTES = 4 << 20, 32 << 20


@contextmanager
def writing(out: OutputFile, count: int) -> Iterator[Writer]:
    with out.open() as file:
        guard = _Guard(file)
        with h5py.File(
            guard,
            "w",
            libver=("earliest", "v108"),
            alignment_threshold=_START,
            alignment_interval=_START,
        ) as hdf5:
            yield Writer(file, hdf5, count)
        if guard.error:
            raise guard.error


class Writer:
    """Takes up to `count` rows' images in any order, by `put` or `append`; then one `finish`."""

    def __init__(self, file: BinaryIO, hdf5: h5py.File, count: int) -> None:
        self._file, self._hdf5 = file, hdf5
        self._image_shape: tuple[int, ...] = ()
        # Offset, length, height, width, channels. Small arrays made along the way would pin freed
        # memory.
        self._slots = np.zeros((count, 5), np.int64)
        self._size = self._sent = 0

    def put(self, rows: Rows, images: Array) -> None:
        """Write pixels to the slots of their rows."""
        self._image_shape = images.shape[1:]
        for start, stop in _runs(rows):
            self._write(int(rows[start]) * images[0].nbytes, images[start:stop].data)

    def append(self, rows: Rows, files: list[bytes], shapes: Array) -> None:
        """Write image files end to end."""
        lengths = np.array([len(file) for file in files], np.int64)
        self._slots[rows] = np.column_stack(
            [self._size + lengths.cumsum() - lengths, lengths, shapes]
        )
        self._file.seek(_START + self._size)
        self._file.writelines(files)
        self._size += int(lengths.sum())
        if self._size - self._sent > _SEND_BYTES and hasattr(os, "posix_fadvise"):
            # Has Linux start writing to disk now, so that the last fsync finds little to do.
            os.posix_fadvise(
                self._file.fileno(),
                _START + self._sent,
                self._size - self._sent,
                os.POSIX_FADV_DONTNEED,
            )
            self._sent = self._size

    def finish(
        self, kept: Rows, columns: Iterable[Column], excluded: Mapping[str, str], metadata: Metadata
    ) -> None:
        """`kept` lists the rows that stay, ascending; the columns hold those rows only."""
        if self._size:
            self._finish_encoded(kept)
        elif self._image_shape:
            self._close_gaps(kept)
            self._adopt("images", (len(kept), *self._image_shape))
        for group in schema.COLUMN_GROUPS:
            self._hdf5.create_group(group)
        for column in columns:
            self._add(column.path, column.values, column.attrs)
        self._add("excluded/id", text_array(excluded))
        self._add("excluded/reason", text_array(excluded.values()))
        self._hdf5.attrs["format_version"] = np.int32(schema.FORMAT_VERSION)
        for key, value in msgspec.structs.asdict(metadata).items():
            if key in schema.JSON_ATTRIBUTES:
                self._hdf5.attrs[key] = msgspec.json.encode(value).decode()
            elif key != "checksum":
                self._hdf5.attrs[key] = value
        self._hdf5.attrs["checksum"] = schema.checksum(self._hdf5)

    def _finish_encoded(self, kept: Rows) -> None:
        slots = self._slots[kept]
        self._adopt("encoded/data", (self._size,))
        self._add("encoded/offset", slots[:, 0])
        self._add("encoded/length", slots[:, 1].astype(np.int32))
        self._add("encoded/shape", slots[:, 2:].astype(np.int32))

    def _close_gaps(self, kept: Rows) -> None:
        """Move images down over the slots of those that were left out."""
        each = int(np.prod(self._image_shape))
        for start, stop in _runs(kept):
            if gap := (int(kept[start]) - start) * each:
                for offset in range(start * each, stop * each, _MOVE_BYTES):
                    self._write(
                        offset, self._read(offset + gap, min(_MOVE_BYTES, stop * each - offset))
                    )

    def _adopt(self, path: str, shape: tuple[int, ...]) -> None:
        """Make the raw bytes a dataset."""
        size = int(np.prod(shape))
        if size < _START:  # too small to be aligned, and small enough to copy
            images = np.frombuffer(self._read(0, size), np.uint8).reshape(shape)
            self._file.truncate(_START)
            self._add(path, images)
            return
        self._file.truncate(_START + size)
        settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        settings.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        settings.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
        dataset = self._hdf5.create_dataset(path, shape, np.uint8, dcpl=settings, track_times=False)
        if dataset.id.get_offset() != _START:
            raise FerdataError(
                f"HDF5 {h5py.version.hdf5_version} did not place the images where they were "
                "written. "
                "Install another version of h5py, and please report this."
            )

    def _add(self, path: str, values: Array, attrs: Mapping[str, Any] | None = None) -> None:
        if values.dtype.kind == "S":
            values = schema.trimmed(values)
            values = values.astype(h5py.string_dtype("utf-8", values.itemsize))
        dataset = self._hdf5.create_dataset(path, data=values, track_times=False)
        for key, value in (attrs or {}).items():
            dataset.attrs[key] = (
                value if np.asarray(value).dtype.kind == "U" else np.asarray(value, np.int32)
            )

    def _write(self, offset: int, data: bytes | memoryview) -> None:
        self._file.seek(_START + offset)
        self._file.write(data)

    def _read(self, offset: int, count: int) -> bytes:
        self._file.seek(_START + offset)
        return self._file.read(count)


def _runs(rows: Rows) -> Iterator[tuple[int, int]]:
    """Where each stretch of consecutive rows starts and stops."""
    edges = [0, *(np.flatnonzero(np.diff(rows) != 1) + 1).tolist(), len(rows)]
    return ((start, stop) for start, stop in pairwise(edges) if start < stop)


class _Guard(io.RawIOBase):
    """Keeps a failed write from HDF5, which would crash at exit, until the file has been closed."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: OSError | None = None

    def _attempt(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self._file, method)(*arguments)
        except OSError as error:
            self.error = self.error or error
            return 0

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._attempt("seek", offset, whence))

    def tell(self) -> int:
        return int(self._attempt("tell"))

    def readinto(self, buffer: Any) -> int:
        return int(self._attempt("readinto", buffer))

    def write(self, data: Any) -> int:
        self._attempt("write", data)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        return int(self._attempt("truncate", size))
