"""Loose files, as the outermost archive."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from operator import attrgetter
from pathlib import Path

from ferdata.archives.blobs import Blob, File, read_file
from ferdata.archives.kinds import JUNK_FOLDERS, LEAF_SUFFIXES
from ferdata.archives.members import HEAD_BYTES, Archive, Member
from ferdata.errors import FerdataError

_NO_DIGITS = str.maketrans("", "", "0123456789")


class Disk(Archive):
    """With `most_alike`, it lists only so many of a folder's small files that differ in numbers.

    Attributes:
        skipped: One name of each such kind that was left out.
    """

    path = ""

    def __init__(self, roots: Sequence[Path], most_alike: int | None = None) -> None:
        self._roots, self._most_alike = roots, most_alike
        self._order, self._seen = count(), set[str]()
        self.unreadable: list[OSError] = []
        self.skipped: list[str] = []

    def members(self) -> Iterator[Member]:
        for root in self._roots:
            if root.is_dir():
                yield from self._below(os.path.abspath(root))  # noqa: PTH100
            elif root.is_file():
                yield self._member(os.path.abspath(root), root.stat().st_size)  # noqa: PTH100
            else:
                raise FerdataError(
                    f"{root} is no file or folder. Give the download, or the folder it is in."
                )

    def blob(self, member: Member) -> Blob:
        return File(member.name)

    def head(self, member: Member) -> bytes:
        return read_file(member.name, 0, HEAD_BYTES)

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        return (read_file(member.name, 0, member.size) for member in members)

    def _below(self, top: str) -> Iterator[Member]:
        waiting = [top]
        while waiting:
            folders = []
            for entry in self._entries(waiting.pop()):
                try:
                    if entry.is_file():
                        yield self._member(entry.path, entry.stat().st_size)
                    elif entry.is_dir() and entry.name not in JUNK_FOLDERS:
                        folders.append(entry.path)
                except OSError as error:
                    self.unreadable.append(error)
            waiting += reversed(folders)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        if (real := os.path.realpath(folder)) in self._seen:  # links are followed, and may loop
            return []
        self._seen.add(real)
        try:
            with os.scandir(folder) as scan:
                return sorted(self._sample(scan), key=attrgetter("name"))
        except OSError as error:
            self.unreadable.append(error)
            return []

    def _sample(self, entries: Iterable[os.DirEntry[str]]) -> Iterator[os.DirEntry[str]]:
        alike = Counter[str]()
        for entry in entries:
            if self._most_alike and entry.name.lower().endswith(LEAF_SUFFIXES):
                alike[kind := entry.name.translate(_NO_DIGITS)] += 1
                if alike[kind] == self._most_alike:
                    self.skipped.append(entry.path.replace(os.sep, "/"))
                if alike[kind] >= self._most_alike:
                    continue
            yield entry

    def _member(self, path: str, size: int) -> Member:
        return Member(self, path.replace(os.sep, "/"), size, next(self._order))
