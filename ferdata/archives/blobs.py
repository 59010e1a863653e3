"""Runs of bytes that can be read at any offset.

Stacking them is what lets archives nest without unpacking.
"""

import io
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from zlib_ng import zlib_ng

from ferdata.archives.budget import Budget
from ferdata.errors import ArchiveError

STEP = 1 << 17
INFLATE_ERROR: type[Exception] = zlib_ng.error  # type: ignore[assignment]
AGAIN = "Download it again, and remove this copy."


def cut(path: str, detail: str) -> ArchiveError:
    return ArchiveError(f"{path} is cut short (truncated): {detail}. {AGAIN}")


def damaged(path: str, detail: str) -> ArchiveError:
    return ArchiveError(f"{path} is damaged: {detail}. {AGAIN}")


class Blob(ABC):
    path: str  # for messages
    size: int
    compressed = False  # whether reaching an offset means inflating all that lies before it

    @abstractmethod
    def read(self, offset: int, count: int) -> bytes:
        """Up to `count` bytes; fewer only at the end."""

    def verify(self) -> None:  # noqa: B027
        """Read on to the checksum at the end, if there is one."""

    def open(self, *, seekable: bool = False) -> io.BufferedReader:
        """A reader that may seek goes to the end first, which is slow in compressed data."""
        return io.BufferedReader(_Stream(self, seekable), STEP)


class File(Blob):
    """A file on disk. It holds no descriptor, so any number can be kept."""

    def __init__(self, path: str) -> None:
        self.path, self.size = path, Path(path).stat().st_size
        self._start, self._ahead = 0, b""

    def read(self, offset: int, count: int) -> bytes:
        at = offset - self._start
        if at < 0 or at + count > len(self._ahead):
            if offset >= self.size:
                return b""
            self._start, self._ahead, at = offset, read_file(self.path, offset, max(count, STEP)), 0
        return self._ahead[at : at + count]


def read_file(path: str, offset: int, count: int) -> bytes:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            file.seek(offset)
            return file.read(count)
    except OSError as error:
        raise ArchiveError(f"Cannot read {path}: {error.strerror}.") from error


class Window(Blob):
    """A part of another blob."""

    def __init__(self, whole: Blob, start: int, size: int, path: str) -> None:
        self._whole, self._start = whole, start
        self.size, self.path, self.compressed = size, path, whole.compressed

    def read(self, offset: int, count: int) -> bytes:
        count = min(count, self.size - offset)
        data = self._whole.read(self._start + offset, count) if count > 0 else b""
        if len(data) < count:
            raise cut(self._whole.path, f"it ends inside {self.path.rpartition('/')[2]}")
        return data


class InMemory(Blob):
    def __init__(self, data: bytes, path: str) -> None:
        self._data, self.size, self.path = data, len(data), path

    def read(self, offset: int, count: int) -> bytes:
        return self._data[offset : offset + count]


class Zeros(Blob):
    """A hole in a sparse file."""

    path = ""

    def __init__(self, size: int) -> None:
        self.size = max(size, 0)

    def read(self, offset: int, count: int) -> bytes:
        return bytes(max(min(count, self.size - offset), 0))


class Joined(Blob):
    """Volumes, end to end."""

    def __init__(self, parts: Sequence[Blob]) -> None:
        self._parts, self.path = parts, parts[0].path
        *self.starts, self.size = accumulate((part.size for part in parts), initial=0)
        self.compressed = any(part.compressed for part in parts)

    def read(self, offset: int, count: int) -> bytes:
        index = bisect_right(self.starts, offset) - 1
        data = self._parts[index].read(offset - self.starts[index], count)
        for part in self._parts[index + 1 :]:
            if len(data) == count:
                break
            data += part.read(0, count - len(data))
        return data

    def verify(self) -> None:
        for part in self._parts:
            part.verify()


class Checked(Blob):
    """A blob with a known CRC-32, which is compared once it has been read through."""

    def __init__(self, blob: Blob, size: int, crc: int) -> None:
        self._blob, self._expected = blob, crc
        self.size, self.path, self.compressed = size, blob.path, blob.compressed
        self._done = self._crc = 0

    def read(self, offset: int, count: int) -> bytes:
        count = min(count, self.size - offset)
        data = self._blob.read(offset, count) if count > 0 else b""
        if len(data) < count:
            raise damaged(self.path, "it is shorter than its archive says")
        if offset <= self._done < offset + count:
            self._crc = zlib_ng.crc32(memoryview(data)[self._done - offset :], self._crc)
            self._done = offset + count
            if self._done == self.size and self._crc != self._expected:
                raise damaged(self.path, "its CRC does not match")
        return data

    def verify(self) -> None:
        while self._done < self.size:
            self.read(self._done, 8 * STEP)


class Inflated(Blob):
    """A deflate or gzip stream. Saved states keep a step back from costing a fresh start."""

    compressed = True
    _MOST_STATES = 64

    def __init__(self, packed: Blob, *, gzip: bool, budget: Budget | None = None) -> None:
        self._packed, self.path, self._gzip = packed, packed.path, gzip
        self._budget, self._spent = budget, 0
        self._spacing = 8 * STEP
        self._states: list[tuple[int, int, Any]] = [
            (0, 0, zlib_ng.decompressobj(31 if gzip else -15))
        ]
        self._restore(0)

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        self.verify()
        return self._start

    def read(self, offset: int, count: int) -> bytes:
        if not self._start <= offset <= self._start + len(self._piece):
            self._restore(offset)
        pieces = []
        while True:
            at = offset - self._start
            pieces.append(self._piece[max(at, 0) : at + count])
            if at + count <= len(self._piece) or not self._advance():
                return b"".join(pieces)

    def verify(self) -> None:
        while self._advance():
            pass

    def _restore(self, offset: int) -> None:
        start, taken, inflater = self._states[
            bisect_right(self._states, offset, key=lambda s: s[0]) - 1
        ]
        if offset == 0 or not start <= self._start <= offset:
            self._start: int = start
            self._taken, self._inflater, self._piece = taken, inflater.copy(), b""

    def _advance(self) -> bool:
        """Inflate the next piece; False at the end."""
        self._start, self._piece = self._start + len(self._piece), b""
        if (
            self._budget and self._start > self._spent
        ):  # gzip, unlike zip, does not state its size first
            self._budget.spend(self._start - self._spent)
            self._spent = self._start
        if self._inflater.eof:
            if not (self._gzip and self._packed.read(self._taken, 2) == b"\x1f\x8b"):
                return False
            self._inflater = zlib_ng.decompressobj(31)  # bgzip and `cat` put streams end to end
        self._save_state()
        packed = self._packed.read(self._taken, STEP // 2)
        try:
            self._piece = self._inflater.decompress(packed, 2 * STEP)
        except INFLATE_ERROR as error:
            raise damaged(self.path, "its compressed data is corrupt") from error
        left = self._inflater.unused_data if self._inflater.eof else self._inflater.unconsumed_tail
        self._taken += len(packed) - len(left)
        if not (packed or self._piece or self._inflater.eof):
            raise cut(self.path, "its compressed data stops before its end")
        return True

    def _save_state(self) -> None:
        if self._start >= self._states[-1][0] + self._spacing:
            self._states.append((self._start, self._taken, self._inflater.copy()))
            if len(self._states) > self._MOST_STATES:
                self._states, self._spacing = self._states[::2], 2 * self._spacing


class _Stream(io.RawIOBase):
    def __init__(self, blob: Blob, seekable: bool) -> None:
        self._blob, self._offset, self._seekable = blob, 0, seekable

    def seekable(self) -> bool:
        return self._seekable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            offset += self._blob.size
        self._offset = self._offset + offset if whence == io.SEEK_CUR else offset
        return self._offset

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._blob.read(self._offset, len(buffer))
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)
