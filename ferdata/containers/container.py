"""What every container holds: images, a table about them, and the names of its codes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from ferdata import delimited, limits
from ferdata.archives import IMAGE_SUFFIXES, Archive, Blob, Member, read_in_order
from ferdata.errors import FerdataError
from ferdata.vocabulary import partition_in

ABOUT = "ferdata"  # the name under which ferdata's own exports describe themselves
UNLABELLED = "unlabelled"
_LABEL_NAMES = ("target", "label", "labels", "expression", "emotion", "cls", "class")
_SHARD_NUMBER = re.compile(r"(^|[-_.])\d+(-of-\d+(-[0-9a-f]+)?)?$")


@dataclass
class Container:
    """A row for each image.

    Attributes:
        names: Each image's own file name, if it has one.
        partitions: "train", "val", "test" or "", by the names of the files.
        classes: For a column of codes, their names.
        about: The JSON by which an export of ferdata's describes itself.
    """

    path: str
    images: list[Member] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    partitions: list[str] = field(default_factory=list)
    columns: dict[str, list[Any]] = field(default_factory=dict)
    classes: dict[str, Sequence[str]] = field(default_factory=dict)
    about: bytes = b""

    @property
    def label(self) -> str | None:
        """The column with one class for each image."""
        scalars = {
            delimited.plain(name): name
            for name, values in self.columns.items()
            if values and not isinstance(values[0], list | dict | float)
        }
        usual = [scalars[name] for name in _LABEL_NAMES if name in scalars]
        named = [name for name in (*usual, *scalars.values()) if name in self.classes]
        return next(iter(named + usual), None)

    def values(self, column: str) -> list[Any]:
        """With names in place of any codes that have them, and None for a code of -1."""
        if column not in self.classes:
            return self.columns[column]
        names: dict[Any, str | None] = {
            -1: None,
            None: None,
            **dict(enumerate(self.classes[column])),
        }
        try:
            return [names[code] for code in self.columns[column]]
        except (KeyError, TypeError) as error:
            raise FerdataError(
                f"{self.path} has {error} in {column}, which is none of the "
                f"{len(self.classes[column])} classes that it names."
            ) from error

    def file_names(self, folders: Sequence[str]) -> list[str]:
        """A distinct path for each image in its folder. The row's number stands in for a name."""
        paths, rows = dict[str, None](), Counter[str]()
        for name, partition, folder in zip(self.names, self.partitions, folders, strict=True):
            file = unquote(name).replace("\\", "/").rpartition("/")[2]
            stem, path = file.rpartition(".")[0], f"{folder}/{file}".lstrip("/")
            if not (stem and file.lower().endswith(IMAGE_SUFFIXES)) or path in paths:
                stem = "_".join(filter(None, [stem or file, f"{rows[partition]:07}"]))
                path = f"{folder}/{stem}.jpg".lstrip("/")
            paths[path] = None
            rows[partition] += 1
        return list(paths)

    def in_class_folders(self) -> list[Member]:
        """The images as they would lie if they were unpacked to `partition/class/name`."""
        labels = self.values(self.label) if self.label else [None] * len(self.images)
        folders = [
            f"{partition}/{UNLABELLED if label in (None, -1, '') else label}".lstrip("/")
            for partition, label in zip(self.partitions, labels, strict=True)
        ]
        return list(_Renamed(self.path, self.images, self.file_names(folders)).members())


@dataclass
class Packed:
    """The files of one container. Reading gives None if they hold no images after all."""

    path: str
    members: list[Member]
    read: Callable[[], Container | None]


def shard_of(path: str) -> tuple[str, str]:
    """What the paths of all a container's shards have in common, and this shard's partition."""
    *above, folder, name = ["", *path.split("/")]
    stem = _SHARD_NUMBER.sub("", name.partition(".")[0])
    partition, rest = partition_in(stem)
    in_folder, rest_of_folder = partition_in(folder)
    if not partition and not rest_of_folder:
        partition, folder = in_folder, ""
    return "/".join([*above[1:], *filter(None, [folder, rest])]), partition


def text_of(member: Member) -> str:
    ((_, data),) = read_in_order([member], limits.LIST_BYTES)
    return delimited.as_text(data, member.path)


def class_list(member: Member) -> list[str]:
    """One name a line."""
    return [line.strip() for line in text_of(member).splitlines() if line.strip()]


class _Renamed(Archive):
    def __init__(self, path: str, images: list[Member], names: list[str]) -> None:
        self.path = path
        pairs = zip(images, names, strict=True)
        # In the order in which `read_in_order` gives the images.
        self._named = sorted(pairs, key=lambda pair: (pair[0].archive.path, pair[0].offset))

    def members(self) -> Iterator[Member]:
        for offset, (image, name) in enumerate(self._named):
            yield Member(self, name, image.size, offset)

    def blob(self, member: Member) -> Blob:
        image = self._named[member.offset][0]
        return image.archive.blob(image)

    def read(self, members: Sequence[Member]) -> Iterator[bytes]:
        images = [self._named[member.offset][0] for member in members]
        return (data for _, data in read_in_order(images, limits.IMAGE_BYTES))
