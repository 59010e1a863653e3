"""Tar and gzip.

The headers are walked here because `tarfile` stops without a word at a cut or a damaged header, and
takes ten times as long for each of AffectNet's 1.4 million members.
"""

import re
from collections.abc import Iterator, Sequence

from zlib_ng import zlib_ng

from ferdata import limits
from ferdata.archives.blobs import Blob, Inflated, Window, cut, damaged
from ferdata.archives.budget import Budget
from ferdata.archives.members import Archive, Member

_BLOCK = 512
_END = bytes(_BLOCK)
_PAX_RECORD = re.compile(rb"^\d+ (path|size)=(.*)$", re.MULTILINE)


class Tar(Archive):
    def __init__(self, blob: Blob) -> None:
        self._blob, self.path, self.compressed = blob, blob.path, blob.compressed

    def members(self) -> Iterator[Member]:
        offset, extended = 0, dict[bytes, bytes]()
        while (header := self._blob.read(offset, _BLOCK)) != _END:
            if len(header) < _BLOCK:
                raise cut(self.path, "it stops before the end mark of a tar")
            size, kind = self._size(header, offset, extended), header[156:157]
            offset += _BLOCK
            if kind in b"Lx":  # a long name or a large size, for the member that follows
                data = self._blob.read(offset, min(size, limits.LINE_BYTES))
                extended |= (
                    {b"path": data.rstrip(b"\0")} if kind == b"L" else _PAX_RECORD.findall(data)
                )
            elif kind != b"K":
                if kind in b"0\x007":
                    name = extended.get(b"path") or _name(header)
                    yield Member(self, name.decode(errors="replace"), size, offset)
                extended.clear()
            offset += -(-size // _BLOCK) * _BLOCK
        self._check_end(offset)
        self._blob.verify()

    def blob(self, member: Member) -> Blob:
        return Window(self._blob, member.offset, member.size, member.path)

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        return (self._blob.read(member.offset, member.size) for member in members)

    def _size(self, header: bytes, offset: int, extended: dict[bytes, bytes]) -> int:
        # The low half of an Adler-32 is one more than the sum of the bytes, and far quicker than
        # sum().
        total = (
            (zlib_ng.adler32(header[:148]) & 0xFFFF)
            + (zlib_ng.adler32(header[156:]) & 0xFFFF)
            + 254
        )
        try:
            if (int(header[148:156].strip(b" \0"), 8) - total) % 65521 == 0:
                if header[124] == 0x80:
                    return int.from_bytes(header[125:136])
                size = (
                    int(extended[b"size"])
                    if b"size" in extended
                    else int(header[124:136].strip(b" \0"), 8)
                )
                if size >= 0:
                    return size
        except ValueError:
            pass
        raise damaged(self.path, f"the header at byte {offset:,} is corrupt or incomplete")

    def _check_end(self, offset: int) -> None:
        """A tar ends in two empty blocks and padding; more zeros are a download's unfilled rest."""
        most = 2 * _BLOCK + 20 * _BLOCK
        tail = self._blob.read(offset, most + (1 << 20))
        if tail.strip(b"\0"):
            raise damaged(self.path, f"it is blank at byte {offset:,} and goes on later")
        if len(tail) < 2 * _BLOCK:
            raise cut(self.path, "it stops inside the end mark of a tar")
        if len(tail) >= most:
            raise cut(self.path, "it ends in a long run of zeros, as an incomplete download does")


def _name(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    if header[345] and header[257:263] == b"ustar\0":
        return header[345:500].partition(b"\0")[0] + b"/" + name
    return name


class Gzip(Archive):
    """One compressed file, named like the archive less its ending."""

    def __init__(self, packed: Blob, name: str, budget: Budget) -> None:
        self._packed, self.path, self._name, self._budget = packed, packed.path, name, budget

    def members(self) -> Iterator[Member]:
        size = int.from_bytes(
            self._packed.read(max(self._packed.size - 4, 0), 4), "little"
        )  # modulo 4 GiB
        yield Member(self, re.sub(r"(?i)\.gz$", "", self._name), size, 0)

    def blob(self, member: Member) -> Blob:
        return Inflated(self._packed, gzip=True, budget=self._budget)

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        return (
            self.blob(member).read(0, limits.IMAGE_BYTES + 1) for member in members
        )  # its size may be untrue
