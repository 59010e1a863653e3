"""Transforms that move an image within its own size. All are bilinear, whatever `interpolation`."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from ferdata.augment.arguments import Amount, as_range, either_way, fill_colour, numbers
from ferdata.augment.draws import Draws, matrices
from ferdata.augment.groups import Transform
from ferdata.errors import FerdataError, require_between
from ferdata.store import Array


@dataclass
class RandomHorizontalFlip(Transform):
    """Mirror with the probability `p`. The batch's column `flipped` says which samples were."""

    p: float = 0.5

    def __post_init__(self) -> None:
        require_between("p", self.p, 0, 1)

    def draw(self, draws: Draws, where: Array) -> None:
        mirror(draws, draws.chance(self.p, where))


@dataclass
class RandomAffine(Transform):
    """Turn, shift, scale and shear about the centre.

    Args:
        degrees: Clockwise: a range, or the most in either direction.
        translate: The largest shifts, as shares of the width and the height.
        scale: A range.
        shear: Degrees along x, given like `degrees`; or four numbers, for x and then y.
        interpolation: Accepted, so that ported code runs.
        fill: The level, or the RGB, of what lies outside the image.
        center: (x, y) in pixels; by default the image's.
    """

    degrees: Amount
    translate: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    shear: Amount | None = None
    interpolation: object = None
    fill: Amount | None = 0
    center: Sequence[float] | None = None

    def __post_init__(self) -> None:
        self._degrees = either_way("degrees", self.degrees)
        self._translate = np.array(numbers("translate", self.translate or (0, 0), [2], 0, 1))
        self._scale = as_range("scale", self.scale or (1, 1), 1e-3)
        shear = either_way("shear", self.shear) if isinstance(self.shear, Real) else self.shear
        shears = (*numbers("shear", shear or (0, 0), [2, 4], -89, 89), 0, 0)
        self._shear_x, self._shear_y = as_range("shear", shears[:2]), as_range("shear", shears[2:4])
        self._fill = fill_colour(self.fill)
        self._centre = (
            None if self.center is None else np.array(numbers("center", self.center, [2]))
        )

    def draw(self, draws: Draws, where: Array) -> None:
        angle = np.radians(draws.uniform(self._degrees))
        shift = np.round((2 * draws.fractions(2) - 1) * self._translate * draws.size)
        scale = draws.uniform(self._scale)
        shear_x = np.radians(draws.uniform(self._shear_x))
        shear_y = np.radians(draws.uniform(self._shear_y))
        # Where the x and y axes go, as complex numbers.
        x_axis = np.exp(1j * (angle - shear_y)) / np.cos(shear_y)
        y_axis = 1j * np.exp(1j * angle) - x_axis * np.tan(shear_x)
        axes = scale[:, None] * np.column_stack([x_axis, y_axis])
        linear = np.stack([axes.real, axes.imag], axis=1)
        centre = draws.size / 2 if self._centre is None else np.tile(self._centre, (len(draws), 1))
        draws.move(matrices(linear, centre + shift - (linear @ centre[..., None])[..., 0]), where)
        draws.pad_with("constant", self._fill)


@dataclass
class RandomRotation(Transform):
    """Turn anticlockwise by `degrees`. The other arguments are those of `RandomAffine`."""

    degrees: Amount
    interpolation: object = None
    expand: bool = False
    center: Sequence[float] | None = None
    fill: Amount | None = 0

    def __post_init__(self) -> None:
        if self.expand:
            raise FerdataError("expand=True gives each image its own size, and a batch has one.")
        least, most = either_way("degrees", self.degrees)
        self._affine = RandomAffine((-most, -least), fill=self.fill, center=self.center)

    def draw(self, draws: Draws, where: Array) -> None:
        self._affine.draw(draws, where)


@dataclass
class RandomPerspective(Transform):
    """With the probability `p`, move each corner in by up to `distortion_scale` of half a side."""

    distortion_scale: float = 0.5
    p: float = 0.5
    interpolation: object = None
    fill: Amount | None = 0

    def __post_init__(self) -> None:
        require_between("distortion_scale", self.distortion_scale, 0, 1)
        require_between("p", self.p, 0, 1)
        self._fill = fill_colour(self.fill)

    def draw(self, draws: Draws, where: Array) -> None:
        sides = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        corners = sides * (draws.size[:, None] - 1)
        most = np.floor(self.distortion_scale * (draws.size // 2))
        most = np.minimum(most, (draws.size - 2) // 2)[:, None]  # so that no two corners meet
        inwards = np.floor(draws.fractions(8).reshape(-1, 4, 2) * (most + 1))
        matrix = homographies(corners, corners + inwards * (1 - 2 * sides))
        draws.move(matrix, draws.chance(self.p, where))
        draws.pad_with("constant", self._fill)


def mirror(draws: Draws, where: Array) -> None:
    draws.move(matrices(np.array([[-1, 1]]), draws.size * (1, 0)), where)


def homographies(starts: Array, ends: Array) -> Array:
    """The matrices that send four points to four others: samples x 4 x 2 of each."""
    with_one = np.concatenate([starts, np.ones_like(starts[..., :1])], axis=2)
    equations = np.zeros((len(starts), 4, 2, 8))
    equations[:, :, 0, 0:3] = equations[:, :, 1, 3:6] = with_one
    equations[..., 6:] = -ends[..., None] * starts[:, :, None]
    solved = np.linalg.solve(equations.reshape(-1, 8, 8), ends.reshape(-1, 8, 1))[..., 0]
    return np.column_stack([solved, np.ones(len(solved))]).reshape(-1, 3, 3)
