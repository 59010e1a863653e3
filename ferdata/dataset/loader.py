"""Loading some samples of a selection into arrays."""

from typing import Protocol

import numpy as np

from ferdata.dataset.options import Loading
from ferdata.dataset.selection import Selection
from ferdata.errors import FerdataError, ImageError
from ferdata.images import (
    Framing,
    Pixels,
    in_output_pixels,
    is_in_stored_pixels,
    mirrored,
    random_squares,
    render,
)
from ferdata.store import Array, Rows
from ferdata.wording import counted, some
from ferdata.work import cores

Batch = dict[str, Array]
Images = Pixels | list[Pixels]

# What is random about each sample is a row of fractions, so that it depends on no thread.
ACROSS, DOWN, FLIP, CLASS, FRACTIONS = range(5)

_SMALL_BYTES = 40_000


class Loads(Protocol):
    shapes: Array  # height, width and channels of each sample's image; no columns where there are no images
    threads: int  # how many it is worth running
    decodes_in_place: bool  # whether image files go straight into the batch

    def load(self, positions: Rows, images: Images | None, chances: Array) -> Batch:
        """The columns at some positions, with their images written into `images`. Safe to call from any thread."""


class Loader:
    """Checks once that every sample of a selection can be framed as asked."""

    def __init__(self, selection: Selection, options: Loading) -> None:
        self._selection, self._store, self._options = selection, selection.store, options
        self._store.require_unchanged()
        self._framing = Framing.of(
            options.size, options.crop, options.colour or self._store.metadata.colour
        )
        usual = [name for name in selection.names() if name != "image_hash"]
        self._names = (
            usual
            if options.columns is None
            else [name for name in options.columns if name != "image"]
        )
        for name in self._names:
            selection.values(name, np.arange(0))  # refuses an unknown one
        self._geometry = [
            n
            for n in self._names
            if n != "target" and is_in_stored_pixels(selection.column(n).path)
        ]
        self.shapes = np.zeros((len(selection), 0), int)
        self._squares: Array | None = None
        wants_pixels = self._framing.size or options.flip or options.random_crop
        if len(selection) and (self._store.storage != "none" or wants_pixels):
            self._plan()
        # Each call on a small image is so short that threads would only queue for the interpreter.
        stored, by_image = self._store.images, self._squares is not None or options.flip
        small = stored is not None and max(stored[0].size, self.shapes[:1].prod()) < _SMALL_BYTES
        self.threads = 1 if small and by_image else cores()
        self.decodes_in_place = stored is None and self._squares is None

    def load(self, positions: Rows, images: Images | None, chances: Array) -> Batch:
        self._store.require_unchanged()
        batch = {name: self._selection.values(name, positions) for name in self._names}
        if (
            "target" in batch
            and self._selection.target
            and self._selection.target.kind == "drawn class"
        ):
            cumulative = batch["target"].cumsum(1, dtype=float)
            batch["target"] = (cumulative <= chances[:, CLASS, None] * cumulative[:, -1:]).sum(1)
        squares = None if self._squares is None else self._squares[positions]
        if squares is not None and self._options.random_crop:
            squares = random_squares(
                squares, self._frame, self._options.random_crop, chances[:, [ACROSS, DOWN]]
            )
        flipped = chances[:, FLIP] < 0.5 if self._options.flip else None
        if images is not None:
            self._fill(images, self._selection.rows(positions), squares, flipped)
        for name in self._geometry:
            if squares is not None:
                batch[name] = in_output_pixels(batch[name], squares, self.shapes[0, 0])
            if flipped is not None:
                batch[name][flipped] = mirrored(batch[name][flipped], self.shapes[0, 1])
        self._store.require_unchanged()
        return batch if flipped is None else batch | {"flipped": flipped}

    def _fill(
        self, images: Images, rows: Rows, squares: Array | None, flipped: Array | None
    ) -> None:
        stored = self._store.images
        unchanged = squares is None and flipped is None
        if (
            unchanged
            and stored is not None
            and isinstance(images, np.ndarray)
            and stored.shape[3] == images.shape[3]
        ):
            np.take(
                stored, rows, axis=0, out=images, mode="wrap"
            )  # the default mode goes through a copy
            return
        each = [
            [None] * len(rows) if column is None else column.tolist()
            for column in (squares, flipped)
        ]
        for row, source, out, square, mirror in zip(
            rows, self._store.sources(rows), images, *each, strict=True
        ):
            try:
                render(source, out, square, mirror)
            except ImageError as error:
                raise self._store.damaged(int(row), error) from error

    def _plan(self) -> None:
        rows, size, smaller = self._selection.rows(), self._framing.size, self._options.random_crop
        stored = self._store.shapes(rows)
        self._frame = height, width = (
            (size, size) if size else (int(stored[0, 0]), int(stored[0, 1]))
        )
        fits = bool(((stored[:, 0] == height) & (stored[:, 1] == width)).all())
        if not fits and not size:
            self.shapes = np.column_stack(
                [stored[:, :2], np.full(len(rows), self._framing.channels)]
            )
            return
        if smaller and smaller > min(height, width):
            raise FerdataError(
                f"A random crop of {smaller} does not fit in {width}x{height}. Give a larger size."
            )
        self.shapes = np.broadcast_to(
            [smaller or height, smaller or width, self._framing.channels], (len(rows), 3)
        )
        if self._framing.crop != "none":
            self._squares = self._face_squares(rows)
        elif smaller or not fits:
            self._squares = self._framing.centre_squares(stored)

    def _face_squares(self, rows: Rows) -> Array:
        squares = self._framing.face_squares(
            self._store.geometry("landmarks"), self._store.geometry("box"), rows
        )
        assert squares is not None
        if (unusable := np.isnan(squares[:, 0])).any():
            ids = self._store.columns["id"].array(rows[unusable]).tolist()
            raise FerdataError(
                f"Cannot crop {counted(len(ids), 'sample')} without usable landmarks or a box: {some(ids)}. "
                f'Leave them out with ds[ds.croppable("{self._framing.crop}")], before any split.'
            )
        return squares
