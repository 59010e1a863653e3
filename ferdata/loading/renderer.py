"""The pixels of a batch: frames, then the recipe, a user's function, and normalisation."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ferdata.augment.draws import Draws
from ferdata.augment.recipe import Outline, require_size
from ferdata.augment.with_opencv import Painter, normalise, normalising_table
from ferdata.errors import FerdataError, SizeError
from ferdata.images import Pixels, plane
from ferdata.loading.frames import Frames, framing_of
from ferdata.loading.options import LoadOptions
from ferdata.store import Array, Rows
from ferdata.table import Table


class Renderer:
    """Safe to call from any thread, and to pickle for a worker.

    Attributes:
        outline: What the recipe does; None without one.
        channels: Of the output. A grey frame can become three equal channels.
    """

    def __init__(self, table: Table, options: LoadOptions) -> None:
        self.recipe, self._transform = options.recipe(), options.transform
        framing = framing_of(table, options.size, options.crop, options.colour)
        self.channels = self.recipe.grey_channels or framing.channels
        if self.recipe.grey_channels:
            framing = replace(framing, channels=1)
        self.frames = Frames(table, framing)
        self.outline: Outline | None = None
        self._table: Array | None = None
        if not self.recipe.is_empty:
            self.outline = self.recipe.outline(self.frames.sizes)
            if self.outline.resamples or self.frames.shape is None:
                self.frames.resolve_for_warping(self.outline.detail)
            if normalisation := self.outline.normalisation:
                self.channels = max(self.channels, len(normalisation[0]))
                self._table = normalising_table(normalisation, self.channels)

    @classmethod
    def if_wanted(cls, table: Table, options: LoadOptions) -> Renderer | None:
        """None for no rows, and for a file of labels of which no option asks for pixels."""
        framing = framing_of(table, options.size, options.crop, options.colour)
        asks = framing.size or options.transform or not options.recipe().is_empty
        holds_images = any(file.storage != "none" for file in table.files)
        return cls(table, options) if len(table) and (holds_images or asks) else None

    @property
    def only_frames(self) -> bool:
        return self.outline is None and self._transform is None

    def example(self) -> Array:
        """An array of the shape and type of one sample's image."""
        image = np.zeros(self._warped_shape(), np.uint8)
        if self._transform:  # only it knows what it makes, and it may need a real image
            frame = next(self.frames.each(np.arange(1)))
            image[...] = np.resize(frame, image.shape)
        image = self._transformed(image)
        if self._table is not None:
            if image.dtype != np.uint8 or image.shape[-1] != self.channels:
                raise FerdataError("To be normalised, a transform's images must stay 8-bit HxWxC.")
            image = image.astype(np.float32)
        views = self.outline.views if self.outline else 1
        return image if views == 1 else np.stack([image] * views)

    def draw(self, positions: Rows, keys: Array) -> Draws:
        draws = self.recipe.draw(keys, self.frames.sizes[positions])
        if self.outline:
            require_size(draws, self.outline.size)
        return draws

    def render(self, positions: Rows, keys: Array, images: Array) -> Array | None:
        """Fill `images`, and return the matrices that their geometry must follow, if any."""
        if self.only_frames:
            self.frames.fill(positions, images)
            return None
        draws = self.draw(positions, keys)
        source = self.frames.require_shape()
        painter = Painter(draws, self.frames.sizes[positions], source)
        outs = images if draws.views == 1 else images.reshape(-1, *images.shape[2:])
        is_final = not self._transform and self._table is None and self.channels == source[2]
        warped = np.empty((*self._warped_shape()[:2], source[2]), np.uint8)
        for sample, frame in enumerate(self.frames.each(positions)):
            for row in range(sample * draws.views, (sample + 1) * draws.views):
                if is_final:
                    painter.paint(row, frame, outs[row])
                else:
                    painter.paint(row, frame, warped)
                    self._finish(warped, outs[row])
        return draws.matrix if self.outline and self.outline.moves else None

    def _warped_shape(self) -> tuple[int, ...]:
        if self.outline:
            return *self.outline.size[::-1], self.channels
        return self.frames.require_shape()

    def _finish(self, image: Pixels, out: Array) -> None:
        if image.shape[2] < self.channels:
            image = np.asarray(cv2.cvtColor(plane(image), cv2.COLOR_GRAY2RGB), np.uint8)
        image = self._transformed(image)
        if image.shape != out.shape or (self._table is None and image.dtype != out.dtype):
            raise SizeError(
                f"The transform gives images of mixed sizes or types ({image.dtype} {image.shape} "
                f"and {out.dtype} {out.shape}), which cannot share an array."
            )
        if self._table is None:
            out[...] = image
        else:
            normalise(image, self._table, out)

    def _transformed(self, image: Pixels) -> Array:
        if self._transform is None:
            return image
        result: Any
        if type(self._transform).__module__.startswith("albumentations"):
            result = self._transform(image=image)
        else:
            result = self._transform(image)
        result = np.asarray(result["image"] if isinstance(result, dict) else result)
        if result.ndim not in (2, 3) or result.dtype.kind not in "buif":
            raise FerdataError("A transform must return an image, as an array of H x W x C.")
        return np.asarray(np.atleast_3d(result))
