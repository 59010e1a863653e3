"""Each sample's image as it is before any augmentation: decoded, cropped and resized."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ferdata.errors import FerdataError, ImageError, SizeError
from ferdata.images import Framing, Pixels, centre_squares, render, render_whole
from ferdata.loading.cache import FrameCache
from ferdata.store import Array, Rows
from ferdata.table import Table
from ferdata.wording import counted, some

_WORTH_SHRINKING = 1.2  # a smaller reduction hardly aliases


def default_colour(table: Table) -> str:
    """Grey if any file is: otherwise colour would tell a model which dataset a face is from."""
    return "grey" if any(file.metadata.colour == "grey" for file in table.files) else "rgb"


def framing_of(table: Table, size: int | None, crop: str | None, colour: str | None) -> Framing:
    return Framing.of(size, crop, default_colour(table) if colour is None else colour)


def face_squares(table: Table, framing: Framing) -> Array:
    squares = np.empty((len(table), 4))
    for file, positions, rows in table.parts():
        squares[positions] = framing.face_squares(file.columns, rows)
    return squares


class Frames:
    """Checks once that every sample of a table can be framed as asked.

    Attributes:
        sizes: The width and height of each frame.
        squares: Where each frame lies in its stored image; None for the whole image.
        shape: Of the pixels that stand for every frame; None while their sizes are mixed.
    """

    def __init__(self, table: Table, framing: Framing) -> None:
        self._table, self.framing = table, framing
        self._cache: FrameCache | None = None
        self._is_stretched = False
        stored = self._stored_shapes()
        self._largest = stored[:, 1].max(), stored[:, 0].max()
        is_uniform = (stored[:, 1].min(), stored[:, 0].min()) == self._largest
        self.source_bytes = int(np.prod(self._largest if is_uniform else stored[:, :2].mean(0))) * 3
        width, height = (framing.size, framing.size) if framing.size else self._largest
        self.shape: tuple[int, ...] | None = None
        if framing.size or is_uniform:
            self.shape = int(height), int(width), framing.channels
            self.sizes = np.broadcast_to([width, height], (len(table), 2))
        else:
            self.sizes = stored[:, [1, 0]]
        self.squares = None
        if framing.crop != "none":
            self.squares = self._usable(face_squares(table, framing))
        elif framing.size and not (is_uniform and self._largest == (width, height)):
            self.squares = centre_squares(stored)

    def require_shape(self) -> tuple[int, ...]:
        if self.shape is None:
            other = self.sizes[(self.sizes != self.sizes[0]).any(1).argmax()]
            sizes = ", ".join(f"{width}x{height}" for width, height in (self.sizes[0], other))
            raise SizeError(
                f"The images have mixed sizes ({sizes}), and cannot share an array. "
                "Give a size, such as size=224."
            )
        return self.shape

    def resolve_for_warping(self, detail: tuple[int, int]) -> None:
        """Hold no more pixels than the sources have, nor many more than the output can show."""
        size, channels = self.framing.size, self.framing.channels
        most = np.array(self._largest)
        if size:
            side = size if self.framing.crop != "none" else min(size, *self._largest)
            most, detail = np.array([side, side]), (max(detail), max(detail))
        width, height = np.where(most > _WORTH_SHRINKING * np.array(detail), detail, most).tolist()
        self._is_stretched = not size and self.shape != (height, width, channels)
        self.shape = height, width, channels
        if size and self.squares is None and height != size:
            self.squares = centre_squares(self._stored_shapes())

    @property
    def stored_array(self) -> Pixels | None:
        """The file's own images, where they are the frames already."""
        file, *others = self._table.files
        if others or file.images is None or file.images.shape[1:] != self.shape:
            return None
        return file.images if self.framing.crop == "none" else None

    @property
    def decodes_in_place(self) -> bool:
        return self.squares is None and self.stored_array is None

    def use_cache(self, even_if_large: bool) -> FrameCache | None:
        """Share the table's one cache, so that a loader made in each epoch finds it filled."""
        if self.shape is None or self.stored_array is not None:
            return None
        key, caches = (self.framing, self.shape), self._table.frame_caches
        if key not in caches and (even_if_large or FrameCache.fits(len(self._table), self.shape)):
            caches.clear()
            caches[key] = FrameCache(len(self._table), self.shape)
        self._cache = caches.get(key)
        return self._cache

    def fill(self, positions: Rows, images: Pixels) -> None:
        if ready := self._ready(positions):
            pixels, rows = ready
            np.take(pixels, rows, axis=0, out=images, mode="wrap")  # other modes make a copy
        else:
            deque(self._frames(positions, images), maxlen=0)
        self._require_readable()

    def separately(self, positions: Rows) -> list[Pixels]:
        """An array for each frame, so that their sizes may be mixed."""
        self._require_readable()
        shapes = [(height, width, self.framing.channels) for width, height in self.sizes[positions]]
        return list(self._frames(positions, [np.empty(shape, np.uint8) for shape in shapes]))

    def each(self, positions: Rows) -> Iterator[Pixels]:
        """The frames in turn, each valid until the next, and not to be changed."""
        if ready := self._ready(positions):
            pixels, rows = ready
            yield from (pixels[row] for row in rows.tolist())
        else:
            scratch = np.empty(self.require_shape(), np.uint8)
            yield from self._frames(positions, [scratch] * len(positions))
        self._require_readable()

    def _ready(self, positions: Rows) -> tuple[Pixels, Rows] | None:
        """An array that holds all these frames, and their rows in it."""
        self._require_readable()
        if (stored := self.stored_array) is not None:
            return stored, self._table.rows(positions)
        if self._cache and self._cache.is_filled[positions].all():
            return self._cache.pixels, positions
        return None

    def _frames(self, positions: Rows, images: Pixels | Sequence[Pixels]) -> Iterator[Pixels]:
        sources = self._table.sources(positions)
        squares = [None] * len(positions)
        if self.squares is not None:
            squares = self.squares[positions].tolist()
        samples = zip(positions.tolist(), sources, squares, images, strict=True)
        if not (self._cache and self._cache.is_on):
            for position, source, square, out in samples:
                self._render(position, source, square, out)
                yield out
            return
        kept, is_kept = self._cache.pixels, self._cache.is_filled
        for position, source, square, out in samples:
            if is_kept[position]:
                out[...] = kept[position]
            else:
                self._render(position, source, square, out)
                self._cache.keep(position, out)
            yield out

    def _render(self, position: int, source: Any, square: list[float] | None, out: Pixels) -> None:
        try:
            if square is None and self._is_stretched:
                render_whole(source, out)
            else:
                render(source, out, square, self.framing.outside)
        except (ImageError, SizeError) as error:
            for file, _, rows in self._table.parts(np.array([position])):
                for row in rows.tolist():
                    raise file.damaged(row, error) from error

    def _require_readable(self) -> None:
        for file in self._table.files:
            file.require_readable()

    def _stored_shapes(self) -> Array:
        if len(self._table.files) == 1:
            return self._table.only_file("").shapes(self._table.rows())
        shapes = np.empty((len(self._table), 3), np.int32)
        for file, positions, rows in self._table.parts():
            shapes[positions] = file.shapes(rows)
        return shapes

    def _usable(self, squares: Array) -> Array:
        if (unusable := np.isnan(squares[:, 0])).any():
            ids = self._table.text("id")[unusable].tolist()
            raise FerdataError(
                f"Cannot crop {counted(len(ids), 'sample')} without usable landmarks or a box: "
                f'{some(ids)}. Leave them out with ds[ds.croppable("{self.framing.crop}")], '
                "before any split."
            )
        return squares
