"""Where a conversion's images come from: files, parsed pixels, videos, or another ferdata file."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash

from ferdata import limits
from ferdata.adapters import Samples
from ferdata.adapters.parsing import conflict
from ferdata.archives import Member, open_in_order, read_in_order
from ferdata.errors import FerdataError
from ferdata.images import Source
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
        return _array_feed(samples.pixels)
    if samples.videos:
        rows = np.unique(np.concatenate([np.array(own) for own in samples.videos.values()]))
        return Feed(rows, lambda: _chunked(_video_frames(samples)), video=True)
    if samples.files:
        sizes = {row: member.size for member, row in samples.files.items()}
        return Feed(
            np.array(sorted(sizes)), lambda: _chunked(_files(samples.files)), sum(sizes.values())
        )
    return None


def stored_feed(store: Store) -> Feed | None:
    if store.images is not None:
        return _array_feed(store.images)
    if store.storage == "none":
        return None
    rows = store.rows_as_stored()

    def images() -> Iterator[tuple[int, Source]]:
        for some in np.array_split(rows, len(rows) // 1024 + 1):
            yield from zip(some.tolist(), store.sources(some), strict=True)
            store.free_pages()

    return Feed(np.arange(store.size), lambda: _chunked(images()), store.path.stat().st_size)


def _array_feed(pixels: Array) -> Feed:
    rows, step = (
        np.arange(len(pixels)),
        max(min(_CHUNK_BYTES // pixels[0].nbytes, 8 * _CHUNK_IMAGES), 1),
    )
    spans = [slice(start, start + step) for start in range(0, len(rows), step)]
    return Feed(rows, lambda: ((rows[span], pixels[span]) for span in spans))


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
                f"{member.path} is cut short: it has {count:,} frames, and its labels have {len(rows):,}. "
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
