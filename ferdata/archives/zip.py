"""Zip, in one file, cut into slices or spanned.

The directory is read here, an entry at a time, because `zipfile` loads all of it first: an
object for each of the 1.9 million members of AffectNet+.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from zlib_ng import zlib_ng

from ferdata.archives.blobs import INFLATE_ERROR, Blob, Checked, Inflated, Joined, Window, damaged
from ferdata.archives.members import Archive, Member

_END = struct.Struct("<4s2xH2xHII2x")
_LOCATOR64 = struct.Struct("<4sIQ4x")
_END64 = struct.Struct("<4s16xI8xQQQ")
_ENTRY = struct.Struct("<4s4xHH4xIIIHHHH6xI")
_LOCAL = struct.Struct("<4s22xHH")
_STORED, _DEFLATED, _OVERFLOW = 0, 8, 0xFFFFFFFF


class NeedsSevenZip(Exception):
    """The zip is encrypted, or compressed with something other than deflate."""


@dataclass(slots=True, eq=False)
class _Entry(Member):
    packed: int
    crc: int
    deflated: bool


class Zip(Archive):
    def __init__(self, blob: Blob, starts: Sequence[int], directory: range, count: int) -> None:
        self._blob, self.path = blob, blob.path
        self._starts, self._directory, self._count = starts, directory, count

    @classmethod
    def of(cls, volumes: Sequence[Blob]) -> Zip | None:
        """The zip that these volumes make, or None if they are not exactly one whole zip."""
        joined = Joined(volumes)
        blob, starts = (volumes[0] if len(volumes) == 1 else joined), joined.starts
        tail_start = max(blob.size - _END.size - 0xFFFF - _LOCATOR64.size, 0)
        tail = blob.read(tail_start, blob.size - tail_start)
        at = tail.rfind(b"PK\x05\x06", 0, len(tail) - _END.size + 4)
        if at < 0:
            return None
        _, disk, count, size, offset = _END.unpack_from(tail, at)
        end = tail_start + at
        try:
            if at >= _LOCATOR64.size and tail.startswith(b"PK\x06\x07", at - _LOCATOR64.size):
                _, disk, offset = _LOCATOR64.unpack_from(tail, at - _LOCATOR64.size)
                end = starts[disk] + offset
                _, disk, count, size, offset = _END64.unpack(blob.read(end, _END64.size))
            start = starts[disk] + offset
        except IndexError, struct.error:
            return None
        return cls(blob, starts, range(start, end), count) if start + size == end else None

    def members(self) -> Iterator[Member]:
        read, at, count = self._blob.read, self._directory.start, 0
        try:
            while at < self._directory.stop:
                mark, flags, method, crc, packed, size, named, extra, comment, disk, offset = (
                    _ENTRY.unpack(read(at, _ENTRY.size))
                )
                if mark != b"PK\x01\x02":
                    break
                rest = read(at + _ENTRY.size, named + extra)
                if _OVERFLOW in (size, packed, offset):
                    size, packed, offset = _widened(rest[named:], size, packed, offset)
                at, count = at + _ENTRY.size + named + extra + comment, count + 1
                name = rest[:named].decode(errors="replace").replace("\\", "/")
                if name.endswith("/"):
                    continue
                if flags & 1 or method not in (_STORED, _DEFLATED):
                    raise NeedsSevenZip
                yield _Entry(
                    self, name, size, self._starts[disk] + offset, packed, crc, method == _DEFLATED
                )
        except (IndexError, struct.error) as error:
            raise damaged(self.path, "its directory is corrupt") from error
        if at != self._directory.stop or (count - self._count) % 65536:  # macOS lets the count wrap
            raise damaged(self.path, "its directory is corrupt")

    def blob(self, member: Member) -> Blob:
        assert isinstance(member, _Entry)
        blob: Blob = Window(self._blob, self._data_start(member), member.packed, member.path)
        return Checked(
            Inflated(blob, gzip=False) if member.deflated else blob, member.size, member.crc
        )

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        for member in members:
            assert isinstance(member, _Entry)
            data = self._blob.read(
                self._data_start(member), min(member.packed, 2 * member.size + 1024)
            )
            try:
                data = (
                    zlib_ng.decompressobj(-15).decompress(data, member.size + 1)
                    if member.deflated
                    else data
                )
            except INFLATE_ERROR as error:
                raise damaged(member.path, "its compressed data is corrupt") from error
            if len(data) != member.size or zlib_ng.crc32(data) != member.crc:
                raise damaged(member.path, "its CRC does not match")
            yield data

    def _data_start(self, member: Member) -> int:
        header = self._blob.read(member.offset, _LOCAL.size)
        if len(header) < _LOCAL.size or not header.startswith(b"PK\x03\x04"):
            raise damaged(self.path, f"{member.name} is not where its directory says")
        _, named, extra = _LOCAL.unpack(header)
        return int(member.offset + _LOCAL.size + named + extra)


def _widened(extra: bytes, *fields: int) -> list[int]:
    """Replace the fields that overflowed 32 bits by their values in the Zip64 record."""
    while True:
        tag, length = struct.unpack_from("<HH", extra)
        if tag == 1:
            wide = list(struct.unpack_from(f"<{length // 8}Q", extra, 4))
            return [wide.pop(0) if field == _OVERFLOW else field for field in fields]
        extra = extra[4 + length :]
