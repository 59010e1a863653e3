"""What every archive offers: members, and their bytes in the order that is cheapest to read."""

import io
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from ferdata.archives.blobs import Blob
from ferdata.errors import ArchiveError

HEAD_BYTES = 4096


@dataclass(slots=True, eq=False)
class Member:
    """One file. `name` is its path in its archive or, if it is loose, on disk; always with `/`."""

    archive: Archive
    name: str
    size: int
    offset: int

    @property
    def path(self) -> str:
        """The way to it through all archives, for messages."""
        return f"{self.archive.path}/{self.name}" if self.archive.path else self.name

    @property
    def basename(self) -> str:
        return self.name.rpartition("/")[2]

    def head(self) -> bytes:
        return self.archive.head(self)


class Archive(ABC):
    path: str
    compressed = False  # whether listing it means inflating it
    sniffs_cheaply = True  # whether the first bytes of every member may be looked at

    @abstractmethod
    def members(self) -> Iterator[Member]:
        """Every file. Raises ArchiveError, at the latest after the last, if some may be missing."""

    @abstractmethod
    def blob(self, member: Member) -> Blob:
        """A member's bytes, to be read in any order."""

    def links(self) -> dict[str, str]:
        """Once the members are listed: each link's name, and the name that it leads to."""
        return {}

    def head(self, member: Member) -> bytes:
        return self.blob(member).read(0, HEAD_BYTES)

    def stream(self, members: Sequence[Member]) -> Iterator[Blob]:
        """Blobs to be read forwards, each before the next is taken."""
        return map(self.blob, members)

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        return (blob.read(0, blob.size) for blob in self.stream(members))


def decoded_name(name: bytes) -> str:
    """Zip's own code page stands in for any other, as it keeps all names apart."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("cp437")


def read_in_order(members: Iterable[Member], most: int) -> Iterator[tuple[Member, bytes]]:
    """Each member with its bytes, at `most` so many, in one forward pass over each archive."""
    for archive, group in _by_archive(members):
        if (largest := max(group, key=attrgetter("size"))).size > most:
            raise _too_large(largest, most)
        for member, data in zip(group, archive.read(group), strict=True):
            if len(data) > most:
                raise _too_large(member, most)
            yield member, data


def open_in_order(members: Iterable[Member]) -> Iterator[tuple[Member, io.BufferedReader]]:
    """Like `read_in_order`, for members too large to hold: each stream is valid until the next."""
    for archive, group in _by_archive(members):
        for member, blob in zip(group, archive.stream(group), strict=True):
            yield member, blob.open()
            blob.verify()


def _by_archive(members: Iterable[Member]) -> Iterator[tuple[Archive, list[Member]]]:
    groups = defaultdict(list)
    for member in members:
        groups[member.archive].append(member)
    return ((archive, sorted(group, key=attrgetter("offset"))) for archive, group in groups.items())


def _too_large(member: Member, most: int) -> ArchiveError:
    return ArchiveError(
        f"{member.path} is past the limit of {most:,} bytes for a file of its kind."
    )
