"""Handing a file to HDF5, with a clear error for whatever else it may be."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import h5py

from ferdata.archives import wrong_content
from ferdata.errors import FerdataError
from ferdata.store import schema

_SIGNATURE, _TEXT_HEAP = b"\x89HDF\r\n\x1a\n", b"GCOL\x01\0\0\0"
_HEAP_ENTRY = struct.Struct("<H6xQ")  # its number, and its size


def is_hdf5(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_SIGNATURE)) == _SIGNATURE
    except OSError:
        return False


def is_ferdata_file(path: Path) -> bool:
    try:
        with opened(path):
            return True
    except FerdataError:
        return False


@contextmanager
def opened(path: Path) -> Iterator[tuple[BinaryIO, h5py.File]]:
    try:
        file = _Guard(io.FileIO(path))
    except OSError as error:
        raise FerdataError(f"Cannot open {path}: {error.strerror}.") from error
    with file:
        head = file.read(512)
        if not head.startswith(_SIGNATURE):
            what = (
                wrong_content(head)
                or "not a ferdata file. Make one with `ferdata convert` or `ferdata create`"
            )
            raise FerdataError(f"{path} is {what}.")
        try:
            with h5py.File(file) as hdf5:
                _check_version(path, schema.attributes(hdf5).get("format_version"))
                yield file, hdf5
        except (
            OSError,
            LookupError,
            ValueError,
            TypeError,
            RuntimeError,
            AttributeError,
            OverflowError,
        ) as error:
            raise FerdataError(
                f"{path} is cut short or damaged ({error}). Copy or convert it again."
            ) from error


def _check_version(path: Path, version: Any) -> None:
    if version is None:
        raise FerdataError(
            f"{path} is an HDF5 file, but not a ferdata file: it has no format_version."
        )
    if int(version) > schema.FORMAT_VERSION:
        raise FerdataError(
            f"{path} has the newer format version {version}; this ferdata reads up to "
            f"{schema.FORMAT_VERSION}. Upgrade ferdata."
        )


class _Guard(io.BufferedReader):
    """HDF5 loops for ever on a heap of text in which damage has left an entry of no size."""

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), super().readinto(buffer)
        if bytes(buffer[: len(_TEXT_HEAP)]) == _TEXT_HEAP:
            at, end = start + _HEAP_ENTRY.size, start + _HEAP_ENTRY.unpack_from(buffer)[1]
            while at + _HEAP_ENTRY.size <= end:
                self.seek(at)
                number, size = _HEAP_ENTRY.unpack(
                    self.read(_HEAP_ENTRY.size).ljust(_HEAP_ENTRY.size, b"\0")
                )
                if not (number or size):
                    raise ValueError("its text is corrupt")
                at += _HEAP_ENTRY.size + -(-size // 8) * 8 if number else size
        return count
