"""Writing one dataset, wherever its columns and images come from."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from ferdata.conversion import released_images
from ferdata.conversion.choices import ConvertOptions
from ferdata.conversion.counts import counts_of
from ferdata.conversion.feeds import Feed
from ferdata.conversion.image_writing import first_shape, has_colour, require_room, write_images
from ferdata.conversion.preparer import Preparer
from ferdata.errors import FerdataError, SizeError
from ferdata.images import Framing, centre_squares, in_output_pixels
from ferdata.manifests import Manifest
from ferdata.manifests.datasets import Release
from ferdata.output import OutputFile
from ferdata.store import (
    Array,
    Column,
    Count,
    Metadata,
    fingerprint,
    labels_checksum,
    trimmed,
    writing,
)
from ferdata.wording import counted, natural

_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Draft:
    """A file to be. Its metadata still lacks what depends on the rows that stay."""

    metadata: Metadata
    columns: dict[str, Column]
    excluded: dict[str, str]
    feed: Feed | None
    array_shape: tuple[int, int] | None = None  # images of this size go into an array by default
    manifest: Manifest | None = None  # with the counts to compare, and the known exclusions
    released: Release | None = None  # which says what the images should be like
    colour_from_images: bool = False  # whether the default is grey only if all of them are
    upright: bool | None = False  # whether to turn photos as their camera says; None to refuse any
    image_attributes: dict[str, object] | None = None  # of the column `image_hash`


def write(draft: Draft, out: OutputFile, options: ConvertOptions) -> None:
    framing, feed = options.framing(draft.metadata.colour), draft.feed
    if feed is None and (framing.size or options.colour or options.storage):
        raise FerdataError("There are no images here to give a size, crop, colour or storage.")
    shape = draft.array_shape
    if feed is None or options.storage == "encoded":
        shape = None
    elif framing.size:
        shape = (framing.size, framing.size)
    elif options.storage == "array":
        shape = first_shape(feed)
    if feed and draft.colour_from_images and (shape or framing.size):
        framing = options.framing("rgb" if has_colour(feed) else "grey")
    try:
        _write(draft, out, options, framing, shape)
    except SizeError as error:
        if options.storage:
            raise SizeError(
                f"The images have mixed sizes ({error}), and cannot share one array. "
                "Give a --size, or leave out --storage array."
            ) from error
        # They are not the release's usual images, so they are kept exactly as they are.
        _write(draft, out, options, framing, None)


def _write(
    draft: Draft,
    out: OutputFile,
    options: ConvertOptions,
    framing: Framing,
    shape: tuple[int, int] | None,
) -> None:
    columns, feed, metadata = dict(draft.columns), draft.feed, draft.metadata
    count = len(columns["id"].values)
    squares = framing.face_squares(columns, np.arange(count)) if feed else None
    reasons = _unusable(draft, squares)
    kept = np.ones(count, bool)
    kept[list(reasons)] = False
    slots = np.where(kept, kept.cumsum() - 1, -1)
    with writing(out, int(kept.sum())) as writer:
        if feed:
            preparer = Preparer(
                framing,
                squares,
                array_shape=(*shape, framing.channels) if shape else None,
                keep_channels=not (options.colour or options.storage == "array"),
                video=feed.video,
                upright=draft.upright,
            )
            require_room(out.path, feed, preparer, int(kept.sum()), columns)
            images = write_images(writer, feed, preparer, slots)
            reasons |= images.failures
            kept[list(images.failures)] = False
            hashes = Column("samples/image_hash", images.hashes, draft.image_attributes or {})
            columns.setdefault("image_hash", hashes)
            if framing.size:
                squares = centre_squares(images.shapes) if squares is None else squares
                columns |= _moved_geometry(columns, squares, framing.size)
            is_grey = framing.channels == 1
            if draft.colour_from_images and not options.colour:
                is_grey = bool((images.shapes[kept, 2] == 1).all())
            metadata = structs.replace(
                metadata,
                pixel_steps=metadata.pixel_steps
                + preparer.steps(images.shapes[kept], images.turned),
                colour="grey" if is_grey else "rgb",
            )
            metadata = _with_sizes_compared(metadata, draft.released, images.shapes[kept])
        excluded = {columns["id"].values[row].decode(): why for row, why in reasons.items()}
        if not kept.any():
            id_, why = next(iter(excluded.items()))
            raise FerdataError(
                f"None of {counted(count, 'sample')} is usable. The first, {id_}: {why}."
            )
        metadata = _with_counts(metadata, draft, columns, kept)
        columns = {name: _as_stored(column, kept) for name, column in columns.items()}
        notes = list(metadata.notes)
        if draft.manifest and draft.released:
            notes += released_images.digest_remarks(draft.manifest, metadata, columns)
        metadata = structs.replace(
            metadata,
            notes=list(dict.fromkeys(notes)),
            fingerprint=fingerprint(columns),
            labels_checksum=labels_checksum(columns),
        )
        excluded = draft.excluded | excluded
        in_order = {id_: excluded[id_] for id_ in sorted(excluded, key=natural)}
        writer.finish(slots[kept], columns.values(), in_order, metadata)


def _unusable(draft: Draft, squares: Array | None) -> dict[int, str]:
    """The rows that are known to be left out before any image is read, with their reasons."""
    ids, reasons = draft.columns["id"], dict[int, str]()
    if squares is not None:
        uncroppable = np.flatnonzero(np.isnan(squares[:, 0])).tolist()
        reasons |= dict.fromkeys(uncroppable, "it has no landmarks or box to crop by")
    if draft.feed:
        absent = np.setdiff1d(np.arange(len(ids.values)), draft.feed.rows, assume_unique=True)
        reasons |= dict.fromkeys(absent.tolist(), "the image is missing")
    for exclusion in draft.manifest.errata.exclusions if draft.manifest else ():
        if exclusion.certain:
            rows = np.flatnonzero(ids.equals(exclusion.id)).tolist()
            reasons |= dict.fromkeys(rows, exclusion.reason)
    return reasons


def _with_sizes_compared(metadata: Metadata, released: Release | None, shapes: Array) -> Metadata:
    if not released or not (remark := released_images.sizes_remark(shapes, released.image_sizes)):
        return metadata
    completeness = "repackaged" if released.crops else metadata.completeness
    return structs.replace(metadata, completeness=completeness, notes=[remark, *metadata.notes])


def _with_counts(
    metadata: Metadata, draft: Draft, columns: dict[str, Column], kept: Array
) -> Metadata:
    if draft.manifest is None:
        return metadata
    counts = counts_of(draft.manifest, metadata, columns, kept)
    if draft.feed is None:
        counts.append(Count("images", 0, counts[0].published))
    if metadata.completeness == "complete" and not all(count.agrees for count in counts):
        metadata = structs.replace(metadata, completeness="partial")
    return structs.replace(metadata, counts=counts)


def _as_stored(column: Column, kept: Array) -> Column:
    column = column if kept.all() else column.select(kept)
    return replace(column, values=trimmed(column.values)) if column.is_text else column


def _moved_geometry(columns: dict[str, Column], squares: Array, size: int) -> dict[str, Column]:
    """The landmarks and boxes in the pixels of the new images."""
    moved = {}
    for name, column in columns.items():
        if column.is_in_stored_pixels:
            moved[name] = replace(column, values=np.empty_like(column.values))
            for start in range(0, len(squares), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                moved[name].values[rows] = in_output_pixels(
                    column.values[rows], squares[rows], size
                )
    return moved
