"""The columns of a batch. Landmarks, boxes and pose follow the pixels."""

import numpy as np

from ferdata.augment.draws import moved_boxes, moved_points
from ferdata.errors import FerdataError
from ferdata.images import in_output_pixels
from ferdata.loading import pose
from ferdata.loading.options import LoadOptions
from ferdata.loading.renderer import Renderer
from ferdata.randomness import keyed_fractions
from ferdata.store import Array, Column, Rows
from ferdata.table import Table

Batch = dict[str, Array]

_CLASS_DRAW = 1 << 32  # a place among a sample's random numbers that no recipe reaches


class BatchColumns:
    """A column that cannot follow the pixels is left out or, if asked for by name, refused."""

    def __init__(self, table: Table, options: LoadOptions, renderer: Renderer | None) -> None:
        self._table, self._renderer = table, renderer
        self._has_own_transform = options.transform is not None
        self._outline = renderer.outline if renderer else None
        self._mirrors = bool(renderer and renderer.recipe.mirrors)
        self._roll_units: dict[str, float] = {}
        self._stored: dict[str, Column] = {}
        self._wants_target = False
        usual = [name for name in table.column_names if name != "image_hash"]
        for name in usual if options.columns is None else options.columns:
            if name == "target" and name in usual:
                self._wants_target = True
            elif name != "image" and not (name == "flipped" and self._mirrors):
                self._include(table.facts(name), is_named=options.columns is not None)

    def load(self, positions: Rows, keys: Array | None, matrices: Array | None = None) -> Batch:
        """Safe to call from any thread.

        Args:
            keys: Of each sample's random numbers. Without them, a drawn class stays as weights.
            matrices: Those that the recipe applied to the images.
        """
        batch = {}
        for name, facts in self._stored.items():
            values = self._table.column(name, positions).array()
            if facts.is_in_stored_pixels:
                values = self._framed(values, positions)
            batch[name] = values if matrices is None else self._moved(facts, values, matrices)
        if self._wants_target:
            batch["target"] = self._target(positions, keys)
        if self._mirrors:
            flipped = np.zeros(len(positions), bool)
            if matrices is not None:
                flipped = self._by_sample(pose.is_mirrored(matrices))
            batch["flipped"] = flipped
        return batch

    def _include(self, facts: Column, is_named: bool) -> None:
        obstacle = self._obstacle(facts)
        if not obstacle:
            self._stored[facts.name] = facts
        elif is_named:
            raise FerdataError(f"`{facts.name}` cannot follow the pixels: {obstacle}.")

    def _obstacle(self, facts: Column) -> str | None:
        angles = pose.angles_of(facts)
        if self._has_own_transform and (facts.is_in_stored_pixels or angles):
            return "what transform= does to an image is unknown. Use augment="
        is_points = facts.is_in_stored_pixels and facts.values.ndim == 3
        if is_points and self._mirrors and "mirror" not in facts.attrs:
            return "the order of its points is undocumented, so a mirror cannot renumber them"
        if "roll" in angles and self._outline and self._outline.turns:
            units = {pose.roll_per_radian(file, facts.name) for file in self._table.files}
            if len(units) > 1 or not (unit := units.pop()):
                return "the unit of its roll cannot be told from the landmarks, so it cannot turn"
            self._roll_units[facts.name] = unit
        return None

    def _framed(self, geometry: Array, positions: Rows) -> Array:
        frames = self._renderer.frames if self._renderer else None
        if frames is None or frames.squares is None or not frames.framing.size:
            return geometry
        return in_output_pixels(geometry, frames.squares[positions], frames.framing.size)

    def _moved(self, facts: Column, values: Array, matrices: Array) -> Array:
        angles = pose.angles_of(facts)
        if not (angles or facts.is_in_stored_pixels):
            return values
        values = np.repeat(values, len(matrices) // len(values), axis=0)
        if angles:
            moved = pose.moved_pose(values, angles, matrices, self._roll_units.get(facts.name, 0))
        elif values.ndim == 2:
            moved = moved_boxes(values.astype(float) + 0.5, matrices) - 0.5
        else:
            moved = moved_points(values.astype(float) + 0.5, matrices) - 0.5
            if self._mirrors:  # so that the first eye is still the left one
                mirrored = pose.is_mirrored(matrices)
                moved[mirrored] = moved[mirrored][:, facts.attrs["mirror"]]
        return self._by_sample(moved.astype(values.dtype))

    def _by_sample(self, rows: Array) -> Array:
        views = self._outline.views if self._outline else 1
        return rows if views == 1 else rows.reshape(-1, views, *rows.shape[1:])

    def _target(self, positions: Rows, keys: Array | None) -> Array:
        target = self._table.labels()
        values = target.values[positions]
        if target.kind != "drawn class" or keys is None:
            return np.asarray(values)
        cumulative = values.cumsum(1, dtype=float)
        drawn = keyed_fractions(keys, _CLASS_DRAW, 1) * cumulative[:, -1:]
        return np.asarray((cumulative <= drawn).sum(1))
