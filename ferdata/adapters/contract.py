"""An adapter: patterns that give files their parts, and a function that reads those parts."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ferdata.adapters.samples import Samples
from ferdata.archives import IMAGE_SUFFIXES, Member
from ferdata.manifests import Manifest

Parts = defaultdict[str, list[Member]]

IMAGE = f"(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})"
COPY = r"(?: ?\(\d+\))?"  # what a browser adds to the name of a second download


class Pattern:
    """Recognises files by their name and the end of their folder's path, in any letter case.

    `test` looks inside a file whose name fits. A `weak` pattern would fit other datasets too, so it
    counts only when its dataset is asked for by name, and nothing else of it is there. A copy in
    `class_folders` also takes in the images of its tree that have "these names" or "any name".
    """

    def __init__(
        self,
        file: str,
        folder: str = ".*",
        *,
        test: Callable[[Member], bool] | None = None,
        weak: bool = False,
        class_folders: Literal["these names", "any name"] | None = None,
    ) -> None:
        self._file = re.compile(file, re.IGNORECASE | re.ASCII).fullmatch
        self._folder = lru_cache(64)(
            re.compile(f"(?:^|/)(?:{folder})$", re.IGNORECASE | re.ASCII).search
        )
        self.test, self.weak, self.class_folders = test, weak, class_folders

    def fits_folder(self, folder: str) -> bool:
        return self._folder(folder) is not None

    def fits_name(self, file: str) -> bool:
        return self._file(file) is not None

    def match(self, name: str) -> tuple[str, ...] | None:
        """The groups of the folder's pattern, then those of the file's."""
        folder, _, file = name.rpartition("/")
        if (in_file := self._file(file)) and (in_folder := self._folder(folder)):
            return in_folder.groups("") + in_file.groups("")
        return None

    def groups(self, member: Member) -> tuple[str, ...]:
        groups = self.match(member.name)
        assert groups is not None
        return groups


@dataclass(frozen=True)
class Request:
    """Which of a download's contents are wanted."""

    manifest: Manifest
    release: str
    options: Mapping[str, str]  # a value for each that the manifest declares
    labels_only: bool = False

    def wants(self, option: str) -> bool:
        return self.options[option] == "yes"


@dataclass(frozen=True)
class Adapter:
    patterns: Mapping[str, Pattern]  # by the names of the parts in the manifest
    read: Callable[[Parts, Request], Samples]
