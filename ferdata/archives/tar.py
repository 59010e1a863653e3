"""Tar.

The headers are walked here because `tarfile` stops without a word at a cut or a damaged header, and
takes ten times as long for each of AffectNet's 1.4 million members.
"""

import posixpath
import re
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from zlib_ng import zlib_ng

from ferdata import limits
from ferdata.archives.blobs import Blob, Joined, Window, Zeros, cut, damaged
from ferdata.archives.members import Archive, Member, decoded_name

_BLOCK = 512
_RECORD = 20 * _BLOCK  # most programs pad a tar to a multiple of this
_END = bytes(_BLOCK)
_PAX_RECORD = re.compile(rb"^\d+ (path|linkpath|size|GNU\.sparse)[.\w]*=(.*)$", re.MULTILINE)
_LONG_NAMES = {b"L": b"path", b"K": b"linkpath"}


@dataclass(slots=True, eq=False)
class _Sparse(Member):
    runs: list[tuple[int, int]]  # the start and size of each stretch that is stored


class Tar(Archive):
    def __init__(self, blob: Blob) -> None:
        self._blob, self.path, self.compressed = blob, blob.path, blob.compressed
        self._links: dict[str, str] = {}

    def members(self) -> Iterator[Member]:
        offset: int | None = 0
        first_header, extended = 0, dict[bytes, bytes]()
        while offset is not None:
            header = self._blob.read(offset, _BLOCK)
            if header == _END:
                offset = self._next_tar(offset)
                continue
            if len(header) < _BLOCK:
                raise cut(self.path, "it stops before the end mark of a tar")
            size, kind = self._size(header, offset, extended), header[156:157]
            first_header = first_header if extended else offset
            offset += _BLOCK
            if kind in b"LKx":  # a long name or a large size, for the member that follows
                data = self._blob.read(offset, min(size, limits.LINE_BYTES))
                if kind == b"x":
                    extended |= _PAX_RECORD.findall(data)
                else:
                    extended[_LONG_NAMES[kind]] = data.rstrip(b"\0")
            elif kind == b"S" or b"GNU.sparse" in extended:
                member, offset = self._sparse(first_header)
                size, extended = 0, {}
                yield member
            else:
                name = decoded_name(extended.get(b"path") or _name(header))
                if kind in b"12":
                    self._add_link(name, header, extended)
                    size = 0
                elif kind in b"0\x007" and not name.endswith("/"):
                    yield Member(self, name, size, offset)
                extended.clear()
            offset += -(-size // _BLOCK) * _BLOCK
        self._blob.verify()

    def links(self) -> dict[str, str]:
        return self._links

    def blob(self, member: Member) -> Blob:
        if not isinstance(member, _Sparse):
            return Window(self._blob, member.offset, member.size, member.path)
        pieces: list[Blob] = []
        stored, reached = member.offset, 0
        for start, size in member.runs:
            pieces += [Zeros(start - reached), Window(self._blob, stored, size, member.path)]
            stored, reached = stored + size, start + size
        whole = Joined([*pieces, Zeros(member.size - reached)])
        return Window(whole, 0, member.size, member.path)

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        for member in members:
            if isinstance(member, _Sparse):
                yield self.blob(member).read(0, member.size)
            else:
                yield self._blob.read(member.offset, member.size)

    def _add_link(self, name: str, header: bytes, extended: dict[bytes, bytes]) -> None:
        target = decoded_name(extended.get(b"linkpath") or header[157:257].partition(b"\0")[0])
        is_hard = header[156:157] == b"1"
        self._links[name] = target if is_hard else posixpath.join(posixpath.dirname(name), target)

    def _sparse(self, offset: int) -> tuple[Member, int]:
        """The member, and where the next begins. `tarfile` knows all four forms of its map."""
        stream = self._blob.open(seekable=True)
        stream.seek(offset)
        try:
            with tarfile.TarFile(fileobj=stream) as tar:
                info, end = tar.next(), tar.offset
        except (tarfile.TarError, ValueError, IndexError) as error:
            raise damaged(self.path, f"the header at byte {offset:,} is corrupt") from error
        runs: list[tuple[int, int]] = getattr(info, "sparse", None) or []
        if info is None or end <= offset:
            raise damaged(self.path, f"the header at byte {offset:,} is corrupt")
        runs = [(start, size) for start, size in runs if size]
        return _Sparse(self, info.name, info.size, info.offset_data, runs), end

    def _size(self, header: bytes, offset: int, extended: dict[bytes, bytes]) -> int:
        try:
            if is_header(header):
                if header[124] == 0x80:
                    return int.from_bytes(header[125:136])
                if b"size" in extended:
                    size = int(extended[b"size"])
                else:
                    size = int(header[124:136].strip(b" \0") or b"0", 8)
                if size >= 0:
                    return size
        except ValueError:
            pass
        raise damaged(self.path, f"the header at byte {offset:,} is corrupt or incomplete")

    def _next_tar(self, offset: int) -> int | None:
        """From an end mark: where another tar begins, if `cat` has put one there.

        A tar ends in two empty blocks and padding. More zeros are a download's unfilled rest,
        unless a compressor's checksum vouches for them.
        """
        most = 2 * _BLOCK + _RECORD
        tail = self._blob.read(offset, most + (1 << 20))
        zeros = len(tail) - len(tail.lstrip(b"\0"))
        if zeros < len(tail):
            is_padding = 2 * _BLOCK <= zeros < most and (offset + zeros) % _RECORD == 0
            if (is_padding or zeros == 2 * _BLOCK) and is_header(tail[zeros : zeros + _BLOCK]):
                return offset + zeros
            raise damaged(self.path, f"it is blank at byte {offset:,} and goes on later")
        if zeros < 2 * _BLOCK:
            raise cut(self.path, "it stops inside the end mark of a tar")
        if zeros >= most and not self.compressed:
            raise cut(self.path, "it ends in a long run of zeros, as an incomplete download does")
        return None


def is_header(block: bytes) -> bool:
    """By its checksum, for the oldest tars have no mark."""
    # The low half of an Adler-32 is one more than the sum of the bytes, and far quicker than sum().
    before, after = zlib_ng.adler32(block[:148]), zlib_ng.adler32(block[156:_BLOCK])
    total = (before & 0xFFFF) + (after & 0xFFFF) + 254
    try:
        return (int(block[148:156].strip(b" \0"), 8) - total) % 65521 == 0 and b"\0" in block
    except ValueError:
        return False


def _name(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    if header[345] and header[257:263] == b"ustar\0":
        return header[345:500].partition(b"\0")[0] + b"/" + name
    return name
