"""Zip, in one file, cut into slices or spanned.

The directory is read here, an entry at a time, because `zipfile` loads all of it first: an
object for each of the 1.9 million members of AffectNet+.
"""

import posixpath
import stat
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from zlib_ng import zlib_ng

from ferdata import limits
from ferdata.archives.blobs import INFLATE_ERROR, Blob, Checked, Inflated, Joined, Window, damaged
from ferdata.archives.members import Archive, Member, decoded_name
from ferdata.errors import ArchiveError

_END = struct.Struct("<4s2xH2xHII2x")
_LOCATOR64_BYTES = 20
_END64 = struct.Struct("<4s16xI8xQQQ")
_ENTRY = struct.Struct("<4s4xHH4xIIIHHHH4xHI")
_LOCAL = struct.Struct("<4s22xHH")
_STORED, _DEFLATED, _OVERFLOW = 0, 8, 0xFFFFFFFF
_ZIP64_FIELD, _UNICODE_NAME_FIELD = 0x0001, 0x7075
_WRAP = 1 << 32  # macOS writes no Zip64, and lets its offsets wrap round


class NeedsSevenZip(Exception):
    """The zip is encrypted, or compressed with something other than deflate."""


@dataclass(slots=True, eq=False)
class _Entry(Member):
    packed: int
    crc: int
    deflated: bool


class Zip(Archive):
    """`starts` are where each volume's offsets count from."""

    def __init__(
        self, blob: Blob, starts: Sequence[int], directory: range, count: int, wraps: bool
    ) -> None:
        self._blob, self.path = blob, blob.path
        self._starts, self._directory, self._count, self._wraps = starts, directory, count, wraps
        self._links: list[Member] = []

    @classmethod
    def of(cls, volumes: Sequence[Blob], *, after_other_data: bool = False) -> Zip | None:
        """The zip that these volumes make, or None if they are not exactly one whole zip."""
        joined = Joined(volumes)
        blob, starts = (volumes[0] if len(volumes) == 1 else joined), joined.starts
        tail_start = max(blob.size - _END.size - 0xFFFF - _LOCATOR64_BYTES - _END64.size, 0)
        tail = blob.read(tail_start, blob.size - tail_start)
        at = tail.rfind(b"PK\x05\x06", 0, len(tail) - _END.size + 4)
        if at < 0:
            return None
        _, disk, count, size, offset = _END.unpack_from(tail, at)
        end = tail_start + at
        try:
            if at >= _LOCATOR64_BYTES and tail.startswith(b"PK\x06\x07", at - _LOCATOR64_BYTES):
                end = tail_start + tail.rindex(b"PK\x06\x06", 0, at)
                _, disk, count, size, offset = _END64.unpack(blob.read(end, _END64.size))
            shift = end - size - starts[disk] - offset
        except IndexError, ValueError, struct.error:
            return None
        directory = range(end - size, end)
        if shift >= 0 and shift % _WRAP == 0:
            return cls(blob, starts, directory, count, wraps=shift > 0)
        if shift > 0 and after_other_data:
            return cls(blob, [shift], directory, count, wraps=False)
        return None

    def members(self) -> Iterator[Member]:
        reached = 0
        for entry, flags, method, mode in self._entries():
            while self._wraps and entry.offset < reached:
                entry.offset += _WRAP
            reached = entry.offset + entry.packed
            if entry.name.endswith("/"):
                continue
            if flags & 1 or method not in (_STORED, _DEFLATED):
                raise NeedsSevenZip
            if stat.S_ISLNK(mode) and entry.size <= limits.NAME_LENGTH:
                self._links.append(entry)
            else:
                yield entry
        if self._wraps and self._directory.start - reached >= _WRAP:
            raise ArchiveError(
                f"{self.path} holds a file of over 4 GB, but not its size, as zips from macOS do. "
                "Unpack it there, and give the folder."
            )

    def links(self) -> dict[str, str]:
        return {
            link.name: posixpath.join(posixpath.dirname(link.name), decoded_name(target))
            for link, target in zip(self._links, self.read(self._links), strict=True)
        }

    def _entries(self) -> Iterator[tuple[_Entry, int, int, int]]:
        """Each with its flags, its method and its Unix mode."""
        read, at, count = self._blob.read, self._directory.start, 0
        try:
            while at < self._directory.stop:
                fields = _ENTRY.unpack(read(at, _ENTRY.size))
                mark, flags, method, crc, packed, size = fields[:6]
                named, extra, comment, disk, mode, offset = fields[6:]
                if mark != b"PK\x01\x02":
                    break
                rest = read(at + _ENTRY.size, named + extra)
                name = rest[:named]
                if _OVERFLOW in (size, packed, offset) or disk == 0xFFFF:
                    size, packed, offset, disk = _widened(rest[named:], size, packed, offset, disk)
                if not name.isascii():
                    name = _field(rest[named:], _UNICODE_NAME_FIELD)[5:] or name
                at, count = at + _ENTRY.size + named + extra + comment, count + 1
                path, start = decoded_name(name).replace("\\", "/"), self._starts[disk] + offset
                entry = _Entry(self, path, size, start, packed, crc, method == _DEFLATED)
                yield entry, flags, method, mode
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


def _widened(extra: bytes, size: int, packed: int, offset: int, disk: int) -> list[int]:
    """Replace the fields that overflowed by their values in the Zip64 record."""
    fields, record, at = [size, packed, offset, disk], _field(extra, _ZIP64_FIELD), 0
    for index in range(3):
        if fields[index] == _OVERFLOW:
            (fields[index],), at = struct.unpack_from("<Q", record, at), at + 8
    if disk == 0xFFFF:
        (fields[3],) = struct.unpack_from("<I", record, at)
    return fields


def _field(extra: bytes, wanted: int) -> bytes:
    while len(extra) >= 4:
        tag, length = struct.unpack_from("<HH", extra)
        if tag == wanted:
            return extra[4 : 4 + length]
        extra = extra[4 + length :]
    return b""
