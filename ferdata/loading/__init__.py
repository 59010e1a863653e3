"""From rows to batches: which samples, their pixels, and their columns."""

from ferdata.loading.batches import Batches, Epochs
from ferdata.loading.columns import Batch, BatchColumns
from ferdata.loading.frames import Frames, default_colour, framing_of
from ferdata.loading.options import ImageFunction, LoadOptions
from ferdata.loading.renderer import Renderer

__all__ = [
    "Batch",
    "BatchColumns",
    "Batches",
    "Epochs",
    "Frames",
    "ImageFunction",
    "LoadOptions",
    "Renderer",
    "default_colour",
    "framing_of",
]
