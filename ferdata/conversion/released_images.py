"""A copy's images beside what is known of the released ones."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from ferdata.manifests import Manifest
from ferdata.manifests.datasets import KnownPixels
from ferdata.store import Array, Column, Metadata
from ferdata.wording import counted, some

OTHER_SIZES = "Not of the released size:"  # begins a note, which outlasts any resizing


def sizes_remark(shapes: Array, released: tuple[str, ...]) -> str | None:
    """Of images with these heights and widths."""
    is_released = np.full(len(shapes), not released)
    for size in released:
        width, height = map(int, size.split("x"))
        is_released |= (shapes[:, 0] == height) & (shapes[:, 1] == width)
    if is_released.all():
        return None
    sizes = Counter(f"{width}x{height}" for height, width in shapes[~is_released, :2].tolist())
    others = [size for size, _ in sizes.most_common()]
    count = counted(sizes.total(), "image")
    return (
        f"{OTHER_SIZES} {count} of {some(others)}, where the release has {' or '.join(released)}."
    )


def known_pixels(
    manifest: Manifest, metadata: Metadata, columns: Mapping[str, Column]
) -> KnownPixels | None:
    """What is known of a copy with as many labelled images as this one."""
    if "image_hash" not in columns or not manifest.has_usual_images(metadata.options):
        return None
    count = len(_labelled_hashes(columns))
    return next((known for known in manifest.pixels if known.images == count), None)


def digest(columns: Mapping[str, Column]) -> str:
    return hashlib.sha256(b"\n".join(sorted(_labelled_hashes(columns).tolist()))).hexdigest()


def digest_remarks(
    manifest: Manifest, metadata: Metadata, columns: Mapping[str, Column]
) -> Iterator[str]:
    known = known_pixels(manifest, metadata, columns)
    if known and metadata.release in known.releases and digest(columns) != known.digest:
        yield (
            f"The image files are not those of {known.copy}, which are {known.size}. "
            "`ferdata check` compares the pixels."
        )


def _labelled_hashes(columns: Mapping[str, Column]) -> Array:
    hashes = columns["image_hash"].values
    return np.asarray(
        hashes[columns["expression"].present()] if "expression" in columns else hashes
    )
