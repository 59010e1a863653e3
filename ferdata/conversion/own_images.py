"""A user's images: files in a folder or an archive, matched to rows by path; or arrays."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ferdata import containers
from ferdata.archives import IMAGE_SUFFIXES, Member, walk
from ferdata.conversion.feeds import Feed, array_feed, files_feed, pixels_feed
from ferdata.errors import ArgumentError, FerdataError
from ferdata.images import Pixels
from ferdata.images.codec import check_size, from_pillow
from ferdata.paths import PathLike, as_path
from ferdata.store import Rows
from ferdata.wording import counted, some

Images = PathLike | np.ndarray[Any, Any] | Sequence[Any]
_SUFFIXES = (*IMAGE_SUFFIXES, ".ppm", ".jfif", ".heic")  # one that cannot be decoded is reported


class ImageFiles:
    """The images below a path, in archives too, by their paths from there.

    Attributes:
        container: The Parquet, WebDataset or YOLO copy that they are the rows of, if any.
    """

    def __init__(self, root: PathLike, *, unpack: bool = False) -> None:
        self.root = as_path(root)
        listing = walk([self.root])
        contents = containers.unpack(listing) if unpack else containers.Contents()
        if problems := listing.problems + contents.problems:
            raise FerdataError(problems[0].message)
        if len(contents.containers) > 1:
            paths = some([each.path for each in contents.containers])
            raise FerdataError(f"{self.root} holds several datasets: {paths}. Give one.")
        self.container = next(iter(contents.containers), None)
        top = f"{Path(os.path.abspath(self.root)).as_posix()}/"  # noqa: PTH100  # as `walk` has it
        self.members: dict[str, Member] = {}
        for member in listing.members:
            if member.name.lower().endswith(_SUFFIXES):
                self.members[member.path.removeprefix(top)] = member
        if self.container:
            names = self.container.file_names(self.container.partitions)
            self.members = dict(zip(names, self.container.images, strict=True))
        if not self.members:
            raise FerdataError(f"There are no images in {self.root}.")
        self._by_ending: dict[str, list[str]] = {}

    def match(self, path: str) -> str | None:
        """The image that a table means: by its path, or by the end of it, in any letter case."""
        if path in self.members:
            return path
        parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
        folded = [part.casefold() for part in parts]
        candidates = self._ending_in(folded)
        # A path may begin above the folder, as one from another machine does.
        top = Path(os.path.realpath(self.root)).name.casefold()
        for start in (index + 1 for index, part in enumerate(folded) if part == top):
            candidates = candidates or self._ending_in(folded[start:])
        if len(candidates) > 1:
            whole = [name for name in candidates if name.count("/") == len(parts) - 1 > 0]
            candidates = whole or candidates
        if len(candidates) > 1:
            raise FerdataError(
                f"{path} matches several images in {self.root}: {some(candidates)}. "
                "Give more of its path."
            )
        return candidates[0] if candidates else None

    def feed(self, paths: Sequence[str]) -> tuple[Feed, list[str]]:
        """For rows with these paths, and a note on any image that none of them has."""
        files: dict[Member, int] = {}
        for row, path in enumerate(paths):
            if name := self.match(path):
                member = self.members[name]
                files[replace(member) if member in files else member] = row  # faces of one photo
        if not files:
            raise FerdataError(
                f"No image in {self.root} matches a row. The rows have paths such as "
                f"{paths[0]!r}, and the images such as {next(iter(self.members))!r}."
            )
        unused = [name for name, member in self.members.items() if member not in files]
        notes = [f"Ignored {counted(len(unused), 'image')} of no row: {some(unused)}."]
        return files_feed(files), notes if unused else []

    def _ending_in(self, parts: list[str]) -> list[str]:
        if not self._by_ending:
            self._by_ending = defaultdict(list)
            for name in self.members:
                for ending in _endings(name.casefold()):
                    self._by_ending[ending].append(name)
        return self._by_ending.get("/".join(parts), [])


def arrays_feed(images: Any, order: Rows) -> tuple[Feed, tuple[int, int] | None]:
    """For arrays or Pillow images, of which row i takes number `order[i]`; and their one size."""
    if not hasattr(images, "__len__") or isinstance(images, dict | set):
        raise ArgumentError("images is a folder, an archive, an array, or a list of arrays.")
    if len(images) != len(order):
        raise FerdataError(f"There are {len(images):,} images for {len(order):,} rows.")
    if isinstance(images, np.ndarray) and images.dtype != object:
        _as_pixels(images[0])
        pixels = images if images.ndim == 4 else images[..., None]
        return array_feed(pixels[..., :3], order), (pixels.shape[1], pixels.shape[2])
    listed = list(images)
    each = {row: _as_pixels(listed[i]) for row, i in enumerate(order) if listed[i] is not None}
    sizes = {pixels.shape[:2] for pixels in each.values()}
    return pixels_feed(each), sizes.pop() if len(sizes) == 1 else None


def _endings(name: str) -> Iterator[str]:
    """`a/b.jpg`, `b.jpg`, and both without the suffix."""
    while name:
        yield name
        yield name.rpartition(".")[0]
        name = name.partition("/")[2]


def _as_pixels(image: Any) -> Pixels:
    if hasattr(image, "getpixel"):
        image = from_pillow(image if image.mode == "L" else image.convert("RGB"))
    pixels = np.asarray(image)
    is_image = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4))
    if pixels.dtype != np.uint8 or not is_image or not pixels.size:
        raise FerdataError(
            "An image is a uint8 array of H x W, or of H x W x C in grey or RGB, not a "
            f"{pixels.dtype} array of {' x '.join(map(str, pixels.shape)) or 'one value'}."
        )
    check_size(pixels.shape[1], pixels.shape[0])
    return np.ascontiguousarray(np.atleast_3d(pixels)[..., :3])
