"""One file in gzip, xz, bzip2 or zstd."""

import re
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from compression import bz2, lzma, zstd
from functools import cached_property

from ferdata import limits
from ferdata.archives.blobs import STEP, Blob, Inflated, cut, damaged
from ferdata.archives.budget import Budget
from ferdata.archives.members import Archive, Member
from ferdata.errors import ArchiveError

_FILES = {"xz": lzma.LZMAFile, "bzip2": bz2.BZ2File, "zstd": zstd.ZstdFile}
_SUFFIX = re.compile(r"\.(gz|xz|bz2|zstd?)([._-]\w+)?$", re.IGNORECASE)


def decompressed(packed: Blob, kind: str, budget: Budget) -> Blob:
    if kind == "gzip":
        return Inflated(packed, gzip=True, budget=budget)
    return _Spooled(packed, kind, budget)


class Compressed(Archive):
    """Its one member is named like the archive, less its ending."""

    def __init__(self, packed: Blob, kind: str, name: str, budget: Budget) -> None:
        self._packed, self._kind, self._name, self._budget = packed, kind, name, budget
        self.path = packed.path

    def members(self) -> Iterator[Member]:
        size = self._packed.size  # only gzip states the true one, and that modulo 4 GiB
        if self._kind == "gzip":
            size = int.from_bytes(self._packed.read(max(size - 4, 0), 4), "little")
        yield Member(self, _SUFFIX.sub("", self._name), size, 0)

    def blob(self, member: Member) -> Blob:
        return decompressed(self._packed, self._kind, self._budget)

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        return (self.blob(member).read(0, limits.IMAGE_BYTES + 1) for member in members)


class _Spooled(Blob):
    """These decompressors are slow and cannot step back, so what they give is kept in a file."""

    compressed = True

    def __init__(self, packed: Blob, kind: str, budget: Budget) -> None:
        self.path, self._budget = packed.path, budget
        self._source = _FILES[kind](packed.open())
        self._spool = tempfile.SpooledTemporaryFile(8 * STEP)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._done = 0

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        self.verify()
        return self._done

    def read(self, offset: int, count: int) -> bytes:
        while self._done < offset + count and self._advance():
            pass
        self._spool.seek(min(offset, self._done))
        return self._spool.read(min(count, self._done))

    def verify(self) -> None:
        while self._advance():
            pass

    def _advance(self) -> bool:
        """Decompress the next piece; False at the end."""
        if self._source.closed:
            return False
        try:
            piece = self._source.read(STEP)
        except EOFError as error:
            raise cut(self.path, "its compressed data stops before its end") from error
        except (OSError, lzma.LZMAError, zstd.ZstdError) as error:
            raise damaged(self.path, f"its compressed data is corrupt ({error})") from error
        if not piece:
            self._source.close()  # an xz dictionary can take 64 MB
        self._budget.spend(len(piece))
        try:
            self._spool.seek(self._done)
            self._done += self._spool.write(piece)
        except OSError as error:
            raise ArchiveError(
                f"Cannot decompress {self.path} to {tempfile.gettempdir()}: {error.strerror}. "
                "Point TMPDIR at a larger disk, or unpack the archive first."
            ) from error
        return bool(piece)
