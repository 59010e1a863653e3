"""The work on each image: hash it, check that it decodes, and make what is stored."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import xxhash

from ferdata.archives import wrong_content
from ferdata.conversion.feeds import Chunk
from ferdata.errors import FerdataError, ImageError, SizeError
from ferdata.images import (
    Framing,
    Pixels,
    Shape,
    Source,
    centre_squares,
    decode,
    encode_jpeg,
    encode_png,
    is_turned,
    probe,
    render,
    upright,
    verified_shape,
)
from ferdata.store import Array
from ferdata.wording import counted


@dataclass
class Prepared:
    rows: list[int] = field(default_factory=list)
    hashes: list[str] = field(default_factory=list)
    source_shapes: list[Shape] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
    turned: int = 0
    pixels: Array | None = None  # for array storage
    files: list[bytes] = field(default_factory=list)  # for encoded storage, with their shapes
    file_shapes: list[Shape] = field(default_factory=list)


@dataclass(frozen=True)
class Preparer:
    framing: Framing
    squares: Array | None  # by row, for a face crop
    array_shape: Shape | None  # None for encoded storage
    keep_channels: bool  # whether no one asked for a colour, so that an image keeps its own
    video: bool
    upright: bool | None  # whether to turn photos as their camera says; None to refuse any

    def __call__(self, chunk: Chunk) -> Prepared:
        rows, sources = chunk
        is_ready = isinstance(sources, np.ndarray) and sources.shape[1:] == self.array_shape
        if is_ready and self.array_shape and not self.framing.size:
            hashes = list(map(xxhash.xxh3_64_hexdigest, sources))
            shapes = [self.array_shape] * len(rows)
            return Prepared(rows.tolist(), hashes, shapes, pixels=np.asarray(sources))
        done = Prepared()
        block = np.empty((len(rows), *self.array_shape), np.uint8) if self.array_shape else None
        for row, source in zip(rows.tolist(), sources, strict=True):
            try:
                shown = self._as_shown(source)
                if block is None:
                    shape = self._encode(row, shown, done, self.video or shown is not source)
                else:
                    shape = self._render(row, shown, block[len(done.rows)])
            except ImageError as error:
                what = wrong_content(bytes(source[:512])) if len(source) else None
                done.failures[row] = f"the image file is {what}" if what else str(error)
                continue
            done.rows.append(row)
            done.hashes.append(xxhash.xxh3_64_hexdigest(source))
            done.source_shapes.append(shape)
            done.turned += shown is not source
        done.pixels = None if block is None else block[: len(done.rows)]
        return done

    def steps(self, source_shapes: Array, turned: int) -> list[str]:
        """What it has done to the pixels, in words."""
        steps = [f"{counted(turned, 'photo')} turned upright"] if turned else []
        steps += self.framing.steps()
        is_redrawn = self.framing.size or self.array_shape
        recoloured = is_redrawn or not self.keep_channels
        if recoloured and (source_shapes[:, 2] != self.framing.channels).any():
            steps.append("made grey" if self.framing.channels == 1 else "grey made RGB")
        if (self.video or turned) and not is_redrawn:
            steps.append(
                f"{'video frames' if self.video else 'those'} saved as JPEG, quality 95, no "
                "chroma subsampling (--size or --storage array avoids this)"
            )
        return steps

    def _as_shown(self, source: Source) -> Source:
        if self.upright is False or isinstance(source, np.ndarray) or not is_turned(source):
            return source
        if self.upright is None:
            raise FerdataError(
                "A camera marked some of these photos as turned, and programs differ on whether "
                "landmarks and boxes follow that. Give --upright if yours belong to the photos as "
                "a viewer shows them (OpenCV's imread), or --no-upright if not (Pillow's open)."
            )
        return upright(source)

    def _render(self, row: int, source: Source, out: Pixels) -> Shape:
        shape = probe(source)
        if self.framing.size:
            square = _centre_square(shape) if self.squares is None else self.squares[row].tolist()
            render(source, out, square, self.framing.outside)
        elif self.keep_channels and shape[2] > out.shape[2] and _has_colour(source):
            raise SizeError("grey and colour")
        else:
            render(source, out)
        return shape

    def _encode(self, row: int, source: Source, done: Prepared, is_lossy: bool) -> Shape:
        size, channels = self.framing.size, self.framing.channels
        if size or not (self.keep_channels or probe(source)[2] == channels):
            height, width, _ = probe(source)
            pixels = np.empty((size or height, size or width, channels), np.uint8)
            shape = self._render(row, source, pixels)
        elif isinstance(source, np.ndarray):
            pixels, shape = source, probe(source)
        else:
            done.file_shapes.append(verified_shape(source))
            done.files.append(bytes(source))
            return done.file_shapes[-1]
        done.file_shapes.append(probe(pixels))
        done.files.append(encode_jpeg(pixels) if is_lossy and not size else encode_png(pixels))
        return shape


def _has_colour(source: Source) -> bool:
    """A grey palette, or three equal channels, lose nothing as one."""
    pixels = source if isinstance(source, np.ndarray) else decode(source)
    return bool((pixels != pixels[..., :1]).any())


@lru_cache(64)
def _centre_square(shape: Shape) -> list[float]:
    return list(centre_squares(np.array([shape]))[0].tolist())
