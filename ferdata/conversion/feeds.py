"""Where a file's images come from: image files, pixels, videos, or another ferdata file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash

from ferdata import limits
from ferdata.adapters import Samples
from ferdata.adapters.parsing import conflict
from ferdata.archives import Member, open_in_order, read_in_order
from ferdata.errors import FerdataError
from ferdata.images import Pixels, Source
from ferdata.images.video import frames
from ferdata.store import Array, Rows, Store
from ferdata.wording import counted

Chunk = tuple[Rows, Sequence[Any] | Array]  # rows, and the Source of each

_CHUNK_BYTES, _CHUNK_IMAGES = 4 << 20, 64


@dataclass(frozen=True)
class Feed:
    rows: Rows  # those that have an image
    chunks: Callable[[], Iterator[Chunk]]  # in the order that is cheapest to read
    size: int = 0  # in bytes, where the images are files
    video: bool = False


def download_feed(samples: Samples) -> Feed | None:
    if samples.pixels is not None:
        return array_feed(samples.pixels)
    if samples.videos:
        rows = np.unique(np.concatenate([np.array(own) for own in samples.videos.values()]))
        return Feed(rows, lambda: _chunked(_video_frames(samples)), video=True)
    return files_feed(samples.files) if samples.files else None


def files_feed(files: dict[Member, int]) -> Feed:
    sizes = {row: member.size for member, row in files.items()}
    return Feed(np.array(sorted(sizes)), lambda: _chunked(_files(files)), sum(sizes.values()))


def pixels_feed(pixels: Mapping[int, Pixels]) -> Feed:
    return Feed(np.array(sorted(pixels), np.intp), lambda: _chunked(pixels.items()))


def stored_feed(store: Store) -> Feed | None:
    if store.images is not None:
        return array_feed(store.images)
    if store.storage == "none":
        return None
    rows = store.rows_as_stored()

    def images() -> Iterator[tuple[int, Source]]:
        for some in np.array_split(rows, len(rows) // 1024 + 1):
            yield from zip(some.tolist(), map(bytes, store.sources(some)), strict=True)
            store.free_pages()

    return Feed(np.arange(store.size), lambda: _chunked(images()), store.path.stat().st_size)


def array_feed(pixels: Array, order: Rows | None = None) -> Feed:
    """Row i takes the image `order[i]`, by default the image i."""
    rows = np.arange(len(pixels))
    step = max(min(_CHUNK_BYTES // pixels[0].nbytes, 8 * _CHUNK_IMAGES), 1)

    def chunks() -> Iterator[Chunk]:
        for start in range(0, len(rows), step):
            span = slice(start, start + step)
            yield rows[span], np.ascontiguousarray(pixels[span if order is None else order[span]])

    return Feed(rows, chunks)


def _files(files: dict[Member, int]) -> Iterator[tuple[int, Source]]:
    """Each row's image once. Where a download holds it twice, the copies must be the same."""
    repeated = {row for row, count in Counter(files.values()).items() if count > 1}
    first: dict[int, tuple[Member, int]] = {}
    for member, data in read_in_order(files, limits.IMAGE_BYTES):
        if (row := files[member]) in repeated:
            digest = xxhash.xxh3_64_intdigest(data)
            other, other_digest = first.setdefault(row, (member, digest))
            if digest != other_digest:
                raise conflict(other, member)
            if other is not member:
                continue
        yield row, data


def _video_frames(samples: Samples) -> Iterator[tuple[int, Source]]:
    first: dict[range, Member] = {}
    for member, rows in samples.videos.items():
        if first.setdefault(rows, member).size != member.size:
            raise conflict(first[rows], member)
    for member, stream in open_in_order(first.values()):
        rows, count, repeats = samples.videos[member], 0, 0
        for count, (pixels, repeat) in enumerate(frames(stream, member.path), 1):
            if count <= len(rows):
                repeats += repeat
                yield rows[count - 1], pixels
            elif count > 2 * len(rows) + 100:
                raise FerdataError(
                    f"{member.path} is far longer than its labels. It is not the released video."
                )
        if count < len(rows):
            raise FerdataError(
                f"{member.path} is cut short: it has {count:,} frames, and its labels have "
                f"{len(rows):,}. "
                "Get the video again."
            )
        if count > len(rows):
            surplus = counted(count - len(rows), "surplus frame")
            samples.notes.append(f"{member.basename} has {surplus} after its last label, left out.")
        if repeats:
            dropped = counted(repeats, "dropped frame")
            samples.notes.append(
                f"{member.basename} has {dropped}, for which the frame before stands."
            )


def _chunked(images: Iterable[tuple[int, Source]]) -> Iterator[Chunk]:
    rows, sources, size = [], [], 0
    for row, source in images:
        rows.append(row)
        sources.append(source)
        size += source.nbytes if isinstance(source, np.ndarray) else len(source)
        if size >= _CHUNK_BYTES or len(rows) == _CHUNK_IMAGES:
            yield np.array(rows), sources
            rows, sources, size = [], [], 0
    if rows:
        yield np.array(rows), sources
