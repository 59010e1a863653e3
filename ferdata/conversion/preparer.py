"""The work on each image, which runs on threads: hash it, prove that it decodes, and make what is stored."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import xxhash

from ferdata.archives import wrong_content
from ferdata.conversion.feeds import Chunk
from ferdata.errors import ImageError, SizeError
from ferdata.images import (
    Framing,
    Pixels,
    Shape,
    Source,
    encode_jpeg,
    encode_png,
    probe,
    render,
    verified_shape,
)
from ferdata.store import Array


@dataclass
class Prepared:
    rows: list[int] = field(default_factory=list)
    hashes: list[str] = field(default_factory=list)
    source_shapes: list[Shape] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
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

    def __call__(self, chunk: Chunk) -> Prepared:
        rows, sources = chunk
        if (
            isinstance(sources, np.ndarray)
            and sources.shape[1:] == self.array_shape
            and not self.framing.size
        ):
            hashes = list(map(xxhash.xxh3_64_hexdigest, sources))
            return Prepared(rows.tolist(), hashes, [self.array_shape] * len(rows), pixels=sources)
        done = Prepared()
        block = np.empty((len(rows), *self.array_shape), np.uint8) if self.array_shape else None
        for row, source in zip(rows.tolist(), sources, strict=True):
            try:
                if block is None:
                    shape = self._encode(row, source, done)
                else:
                    shape = self._render(row, source, block[len(done.rows)])
            except ImageError as error:
                what = len(source) and wrong_content(bytes(source[:512]))
                done.failures[row] = f"the image file is {what}" if what else str(error)
                continue
            done.rows.append(row)
            done.hashes.append(xxhash.xxh3_64_hexdigest(source))
            done.source_shapes.append(shape)
        done.pixels = None if block is None else block[: len(done.rows)]
        return done

    def _render(self, row: int, source: Source, out: Pixels) -> Shape:
        shape = probe(source)
        if self.framing.size:
            render(
                source,
                out,
                _centre_square(shape) if self.squares is None else self.squares[row].tolist(),
            )
        elif self.keep_channels and shape[2] > out.shape[2]:
            raise SizeError("grey and colour")
        else:
            render(source, out)
        return shape

    def _encode(self, row: int, source: Source, done: Prepared) -> Shape:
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
        done.files.append(encode_jpeg(pixels) if self.video and not size else encode_png(pixels))
        return shape


@lru_cache(64)
def _centre_square(shape: Shape) -> list[float]:
    return list(Framing.centre_squares(np.array([shape]))[0].tolist())
