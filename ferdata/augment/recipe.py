"""A list of transforms, checked once against the frames that it will be given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from ferdata.augment.arguments import Amount
from ferdata.augment.colour import TO_GREY, Grayscale
from ferdata.augment.crops import TenCrop
from ferdata.augment.draws import IMAGENET, Draws, Normalisation, matrices, moved_points
from ferdata.augment.groups import Compose, Transform
from ferdata.augment.pixels import Normalize
from ferdata.augment.warps import RandomHorizontalFlip
from ferdata.errors import FerdataError, SizeError
from ferdata.randomness import RandomGenerator
from ferdata.store import Array

Normalise = str | Sequence[float | Sequence[float]]

_TRIAL_SAMPLES = 512


@dataclass(frozen=True)
class Outline:
    """What a recipe does to all its samples, from a trial."""

    size: tuple[int, int]  # width and height of the output
    views: int
    normalisation: Normalisation | None
    resamples: bool  # whether it does more than copy pixels
    moves: bool
    turns: bool
    detail: tuple[int, int]  # how many pixels across and down a frame the output can show


@dataclass(frozen=True)
class Warps:
    """Draws in the form that both OpenCV and torch put to pixels."""

    to_source: Array  # rows x 3 x 3, from the output's pixel indices to the source's
    inside: Array  # whether the output shows nothing beyond the source's edge
    mode: str
    fill: Array  # for each channel


class Recipe:
    def __init__(self, transforms: Sequence[Transform], normalise: Normalise | None) -> None:
        self._transforms = Compose(list(transforms))
        self._normalisation = _normalisation(normalise)
        steps = list(self._transforms.steps())
        self.is_empty = not steps and normalise is None
        self.mirrors = any(isinstance(step, RandomHorizontalFlip | TenCrop) for step in steps)
        greys = [step.num_output_channels for step in steps if isinstance(step, Grayscale)]
        self.grey_channels = greys[-1] if greys else None

    def draw(self, keys: Array, frames: Array) -> Draws:
        """`frames` holds the width and height of each sample before the recipe."""
        draws = Draws.of(keys, frames, self._normalisation)
        self._transforms.draw(draws, np.ones(len(keys), bool))
        return draws

    def outline(self, frames: Array) -> Outline:
        frames = frames[np.linspace(0, len(frames) - 1, _TRIAL_SAMPLES).astype(np.intp)]
        draws = self.draw(RandomGenerator(0).keys(_TRIAL_SAMPLES), frames)
        width, height = draws.size[0].astype(int).tolist()
        require_size(draws, (width, height))
        linear = draws.matrix[:, :2, :2]
        shown = np.repeat(frames, draws.views, axis=0) * np.linalg.norm(linear, axis=1)
        across, down = np.round(np.quantile(shown, 0.9, axis=0)).astype(int).tolist()
        copies = (np.abs(linear) == np.eye(2)).all() and (draws.matrix[:, 2, :2] == 0).all()
        return Outline(
            size=(width, height),
            views=draws.views,
            normalisation=draws.final_normalisation or draws.normalisation,
            resamples=not copies or draws.colour is not None,
            moves=bool((draws.matrix != np.eye(3)).any()),
            turns=bool((np.abs(linear[:, 1, 0]) > 1e-9).any()),
            detail=(max(across, 2), max(down, 2)),
        )


def require_size(draws: Draws, size: tuple[int, int]) -> None:
    if (odd := (draws.size != size).any(1)).any():
        width, height = draws.size[odd.argmax()]
        raise SizeError(
            f"The images end in mixed sizes ({size[0]}x{size[1]}, {width:g}x{height:g}), and "
            "cannot share an array. Give a size, such as size=224, or end with a crop."
        )


def warps(draws: Draws, frames: Array, source: tuple[int, ...]) -> Warps:
    """`source` is the shape of the pixels that stand for each frame, at any resolution."""
    height, width, channels = source
    frames = np.repeat(frames, draws.views, axis=0)
    to_pixels = matrices(np.array([width, height]) / frames, np.full(frames.shape, -0.5))
    to_source = to_pixels @ np.linalg.inv(draws.matrix)
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * draws.size[:, None]
    reached = moved_points(corners, to_source) + 0.5
    inside = ((reached > -1e-6) & (reached < np.array([width, height]) + 1e-6)).all((1, 2))
    to_source[:, :, 2] += to_source[:, :, :2].sum(2) / 2  # the centre of an output pixel
    mode, fill = draws.outside or ("constant", (0, 0, 0))
    return Warps(to_source, inside, mode, in_channels(np.array(fill), channels))


def colour_matrices(draws: Draws, channels: int) -> tuple[Array, Array] | None:
    """Rows x channels x channels: on a pixel, and on the source's mean."""
    if draws.colour is None:
        return None
    on_pixel, on_mean = draws.colour[..., :3], draws.colour[..., 3:]
    if channels == 3:
        return on_pixel, on_mean
    grey = TO_GREY[:1]
    return grey @ on_pixel.sum(2, keepdims=True), grey @ on_mean.sum(2, keepdims=True)


def in_channels(levels: Array, channels: int) -> Array:
    if len(levels) > channels:
        return np.asarray(TO_GREY[:1] @ levels)
    return np.resize(levels, channels).astype(float)


def _normalisation(given: Normalise | None) -> Normalisation | None:
    if given is None:
        return None
    if isinstance(given, str) and given.lower() == "imagenet":
        return IMAGENET
    if isinstance(given, str) or not isinstance(given, Sequence) or len(given) != 2:
        raise FerdataError(f'normalise is "imagenet" or (mean, std), not {given!r}.')
    mean, deviation = cast(Sequence[Amount], given)
    return Normalize(mean, deviation).normalisation
