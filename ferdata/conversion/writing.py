"""Writing one dataset, wherever its columns and images come from."""

import math
import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec.structs import replace as changed

from ferdata.conversion.counts import compare
from ferdata.conversion.feeds import Chunk, Feed
from ferdata.conversion.options import Options
from ferdata.conversion.preparer import Preparer
from ferdata.errors import FerdataError, ImageError, SizeError
from ferdata.images import Framing, in_output_pixels, is_in_stored_pixels, probe
from ferdata.manifests import Manifest
from ferdata.store import Array, Column, Count, Metadata, Writer, fingerprint, writing
from ferdata.wording import counted, natural
from ferdata.work import progress, threaded

_FOLLOW_ROWS = 4096
_NO_GEOMETRY = "it has no landmarks or box to crop by"


@dataclass(frozen=True)
class Draft:
    """A file to be. Its metadata still lacks what depends on the rows that stay."""

    manifest: Manifest
    metadata: Metadata
    columns: dict[str, Column]
    excluded: dict[str, str]
    feed: Feed | None
    array_shape: tuple[int, int] | None  # images of this size go into an array by default
    notes: Callable[[], list[str]]  # some come only as the images are read


def write(draft: Draft, path: Path, options: Options) -> None:
    framing = options.framing(draft.metadata.colour)
    if draft.feed is None or options.storage == "encoded":
        shape = None
    elif framing.size:
        shape = (framing.size, framing.size)
    else:
        shape = _first_shape(draft.feed) if options.storage == "array" else draft.array_shape
    try:
        _write(draft, path, options, framing, shape)
    except SizeError as error:
        if options.storage:
            raise SizeError(
                f"The images have mixed sizes ({error}), and cannot share one array. "
                "Give a --size, or leave out --storage array."
            ) from error
        # They are not the release's usual images, so they are kept exactly as they are.
        metadata = changed(draft.metadata, completeness="repackaged")
        _write(replace(draft, metadata=metadata), path, options, framing, None)


def _write(
    draft: Draft, path: Path, options: Options, framing: Framing, shape: tuple[int, int] | None
) -> None:
    columns, feed, ids = dict(draft.columns), draft.feed, draft.columns["id"].array()
    landmarks, boxes = (
        columns[name].values if name in columns else None for name in ("landmarks", "box")
    )
    squares = framing.face_squares(landmarks, boxes, np.arange(len(ids))) if feed else None
    reasons = _unusable(feed, squares, len(ids)) | _known_exclusions(draft.manifest, ids)
    kept = np.ones(len(ids), bool)
    kept[list(reasons)] = False
    slots, metadata = np.where(kept, kept.cumsum() - 1, -1), draft.metadata
    with writing(path, int(kept.sum()), options.force) as writer:
        if feed:
            array_shape = (*shape, framing.channels) if shape else None
            keep_channels = not (options.colour or options.storage == "array")
            preparer = Preparer(framing, squares, array_shape, keep_channels, feed.video)
            room = _image_bytes(feed, preparer, int(kept.sum())) + sum(
                c.values.nbytes for c in columns.values()
            )
            _require_room(path, room)
            hashes, shapes, failures = _write_images(writer, feed, preparer, slots)
            reasons |= failures
            kept[list(failures)] = False
            columns.setdefault("image_hash", Column("samples/image_hash", hashes))
            if framing.size:
                squares = framing.centre_squares(shapes) if squares is None else squares
                columns |= _followed(columns, squares, framing.size)
            steps = metadata.pixel_steps + _steps(preparer, shapes[kept])
            metadata = changed(
                metadata, pixel_steps=steps, colour="grey" if framing.channels == 1 else "rgb"
            )
        if not kept.any():
            row, why = next(iter(reasons.items()))
            raise FerdataError(
                f"None of {counted(len(ids), 'sample')} is usable. The first, {ids[row]}: {why}."
            )
        counts = _counts(draft, columns, kept, ids)
        if metadata.completeness == "complete" and not all(count.agrees for count in counts):
            metadata = changed(metadata, completeness="partial")
        if reasons:
            columns = {name: column.select(kept) for name, column in columns.items()}
        notes = list(dict.fromkeys(draft.notes()))
        metadata = changed(metadata, counts=counts, fingerprint=fingerprint(columns), notes=notes)
        excluded = draft.excluded | {str(ids[row]): why for row, why in reasons.items()}
        writer.finish(
            slots[kept],
            columns.values(),
            {k: excluded[k] for k in sorted(excluded, key=natural)},
            metadata,
        )


def _unusable(feed: Feed | None, squares: Array | None, count: int) -> dict[int, str]:
    uncroppable = [] if squares is None else np.flatnonzero(np.isnan(squares[:, 0])).tolist()
    absent = (
        []
        if feed is None
        else np.setdiff1d(np.arange(count), feed.rows, assume_unique=True).tolist()
    )
    return dict.fromkeys(uncroppable, _NO_GEOMETRY) | dict.fromkeys(absent, "the image is missing")


def _write_images(
    writer: Writer, feed: Feed, preparer: Preparer, slots: Array
) -> tuple[Array, Array, dict[int, str]]:
    """Return the hash and the shape of each row's source, and why some failed."""
    hashes, shapes, failures = (
        np.zeros(len(slots), "S16"),
        np.ones((len(slots), 3), np.int32),
        dict[int, str](),
    )

    def wanted(chunk: Chunk) -> Chunk:
        rows, sources = chunk
        at = np.flatnonzero(slots[rows] >= 0)
        return (
            chunk if len(at) == len(rows) else (rows[at], [sources[index] for index in at.tolist()])
        )

    with (
        progress("Converting", int((slots >= 0).sum()), " images") as bar,
        closing(threaded(preparer, map(wanted, feed.chunks()))) as results,
    ):
        for done in results:
            failures |= done.failures
            bar.update(len(done.rows) + len(done.failures))
            if done.rows:
                hashes[done.rows], shapes[done.rows] = done.hashes, done.source_shapes
                if done.pixels is None:
                    writer.append(slots[done.rows], done.files, np.array(done.file_shapes))
                else:
                    writer.put(slots[done.rows], done.pixels)
    return hashes, shapes, failures


def _known_exclusions(manifest: Manifest, ids: Array) -> dict[int, str]:
    certain = (exclusion for exclusion in manifest.errata.exclusions if exclusion.certain)
    return {
        int(row): exclusion.reason
        for exclusion in certain
        for row in np.flatnonzero(ids == exclusion.id)
    }


def _counts(draft: Draft, columns: dict[str, Column], kept: Array, ids: Array) -> list[Count]:
    published = draft.manifest.counts(draft.metadata.release)
    excused = ~kept & np.isin(ids, [e.id for e in draft.manifest.errata.exclusions if e.counted])
    earlier = {count.what: count.explained for count in draft.metadata.counts}
    counts = [
        changed(count, explained=count.explained + earlier.get(count.what, 0))
        for count in compare(published, columns, kept, excused)
    ]
    return counts if draft.feed else [*counts, Count("images", 0, published.samples)]


def _followed(columns: dict[str, Column], squares: Array, size: int) -> dict[str, Column]:
    """The landmarks and boxes in the pixels of the new images."""
    moved = {
        name: replace(c, values=np.empty_like(c.values))
        for name, c in columns.items()
        if is_in_stored_pixels(c.path)
    }
    for name, column in moved.items():
        for start in range(0, len(squares), _FOLLOW_ROWS):
            rows = slice(start, start + _FOLLOW_ROWS)
            column.values[rows] = in_output_pixels(columns[name].values[rows], squares[rows], size)
    return moved


def _steps(preparer: Preparer, source_shapes: Array) -> list[str]:
    steps = preparer.framing.steps()
    recoloured = steps or preparer.array_shape or not preparer.keep_channels
    if recoloured and (source_shapes[:, 2] != preparer.framing.channels).any():
        steps.append("made grey" if preparer.framing.channels == 1 else "grey made RGB")
    if preparer.video and not preparer.array_shape and not preparer.framing.size:
        steps.append(
            "video frames saved as JPEG, quality 95, no chroma subsampling (--size or --storage array avoids this)"
        )
    return steps


def _first_shape(feed: Feed) -> tuple[int, int] | None:
    for _, sources in feed.chunks():
        for source in sources:
            try:
                return probe(source)[:2]
            except ImageError:
                continue
    return None


def _image_bytes(feed: Feed, preparer: Preparer, count: int) -> int:
    """Where the images are encoded anew, the first few stand for all."""
    if preparer.array_shape:
        return count * math.prod(preparer.array_shape)
    if feed.size and preparer.keep_channels and not preparer.framing.size:
        return feed.size
    files = preparer(next(feed.chunks())).files
    return count * sum(map(len, files)) // max(len(files), 1)


def _require_room(path: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(path.parent).free):
        raise FerdataError(
            f"There is no space for {path}: it needs about {needed / 1e6:,.1f} MB, and the disk has "
            f"{free / 1e6:,.1f} MB free. Write it elsewhere, or give a smaller --size."
        )
