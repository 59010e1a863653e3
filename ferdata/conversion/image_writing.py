"""Sending a feed's images through the preparer and into the file."""

import math
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from ferdata.conversion.feeds import Chunk, Feed
from ferdata.conversion.preparer import Preparer
from ferdata.errors import FerdataError, ImageError
from ferdata.images import Shape, probe
from ferdata.parallel import Job, cores
from ferdata.progress import progress
from ferdata.store import Array, Column, Writer

CORES_FOR_PROCESSES = 4  # with fewer, threads keep up, and need not copy the images


@dataclass
class WrittenImages:
    hashes: Array  # of each row's source
    shapes: Array
    failures: dict[int, str] = field(default_factory=dict)  # row: why
    turned: int = 0


def write_images(writer: Writer, feed: Feed, preparer: Preparer, slots: Array) -> WrittenImages:
    """`slots` holds each row's place in the file, or -1."""
    written = WrittenImages(np.zeros(len(slots), "S16"), np.ones((len(slots), 3), np.int32))

    def wanted(chunk: Chunk) -> Chunk:
        rows, sources = chunk
        kept = np.flatnonzero(slots[rows] >= 0)
        if len(kept) == len(rows):
            return chunk
        return rows[kept], [sources[index] for index in kept.tolist()]

    if feed.video:  # few, long native calls, on frames too large to send
        job = Job(preparer, cores(), threads=cores(), processes=False)
    else:
        job = Job(preparer, cores(), processes=cores() >= CORES_FOR_PROCESSES)
    with (
        progress("Converting", int((slots >= 0).sum()), " images") as bar,
        closing(job.map(map(wanted, feed.chunks()))) as results,
    ):
        for done in results:
            written.failures |= done.failures
            written.turned += done.turned
            bar.update(len(done.rows) + len(done.failures))
            if not done.rows:
                continue
            written.hashes[done.rows], written.shapes[done.rows] = done.hashes, done.source_shapes
            if done.pixels is None:
                writer.append(slots[done.rows], done.files, np.array(done.file_shapes))
            else:
                writer.put(slots[done.rows], done.pixels)
    return written


def first_shape(feed: Feed) -> tuple[int, int] | None:
    return next((shape[:2] for shape in _shapes(feed)), None)


def has_colour(feed: Feed) -> bool:
    return any(channels == 3 for _, _, channels in _shapes(feed))


def require_room(
    path: Path, feed: Feed, preparer: Preparer, count: int, columns: Mapping[str, Column]
) -> None:
    needed = _image_bytes(feed, preparer, count) + sum(c.values.nbytes for c in columns.values())
    if needed > (free := shutil.disk_usage(path.parent).free):
        raise FerdataError(
            f"There is no space for {path}: it needs about {needed / 1e6:,.1f} MB, and the disk "
            f"has {free / 1e6:,.1f} MB free. Write it elsewhere, or give a smaller --size."
        )


def _shapes(feed: Feed) -> Iterator[Shape]:
    for _, sources in feed.chunks():
        for source in sources:
            try:
                yield probe(source)
            except ImageError:
                continue


def _image_bytes(feed: Feed, preparer: Preparer, count: int) -> int:
    """Where the images are encoded anew, the first few stand for all."""
    if preparer.array_shape:
        return count * math.prod(preparer.array_shape)
    if feed.size and preparer.keep_channels and not preparer.framing.size:
        return feed.size
    files = [file for chunk in islice(feed.chunks(), 1) for file in preparer(chunk).files]
    return count * sum(map(len, files)) // max(len(files), 1)
