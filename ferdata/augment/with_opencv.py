"""Putting draws to pixels on the CPU. bridges/torch does the same on any device."""

from collections.abc import Sequence

import cv2
import numpy as np

from ferdata.augment.draws import Draws, Erasure, Noise, Normalisation, noise_from
from ferdata.augment.recipe import colour_matrices, in_channels, warps
from ferdata.images import Pixels, plane
from ferdata.store import Array

_BILINEAR = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
_BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "edge": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT_101,
    "symmetric": cv2.BORDER_REFLECT,
}


class Painter:
    """Turns the draws into plain Python values at once, so that each image needs little Python."""

    def __init__(self, draws: Draws, frames: Array, source: tuple[int, ...]) -> None:
        self._draws, channels = draws, source[2]
        warp = warps(draws, frames, source)
        self._matrices, self._fill = warp.to_source, tuple(warp.fill.tolist())
        self._borders = np.where(warp.inside, cv2.BORDER_REPLICATE, _BORDERS[warp.mode]).tolist()
        self._is_affine = (warp.to_source[:, 2] == (0, 0, 1)).all(1).tolist()
        self._windows = _windows(warp.to_source, warp.inside)
        self._colour = colour_matrices(draws, channels)
        if self._colour:
            on_pixel, on_mean = self._colour
            self._needs_mean: list[bool] = (on_mean != 0).any((1, 2)).tolist()
            self._recolours = (on_pixel != np.eye(channels)).any((1, 2)).tolist()
            self._with_offset = np.concatenate([on_pixel, 0 * on_pixel[..., :1]], axis=2)
        self._erasures = [
            (erasure, erasure.boxes.round().clip(0).astype(int).tolist())
            for erasure in draws.erasures
        ]

    def paint(self, row: int, source: Pixels, out: Pixels) -> None:
        """`source` has the channels of `out`, and is left as it is."""
        if self._colour and (self._recolours[row] or self._needs_mean[row]):
            matrix = self._with_offset[row]
            if self._needs_mean[row]:
                matrix[:, -1] = self._colour[1][row] @ cv2.mean(source)[: source.shape[2]]
            source = np.asarray(cv2.transform(source, matrix), np.uint8).reshape(source.shape)
        for noise in self._draws.noises:
            if noise.before_warp:
                source = _noisy(source, noise, row)
        self._warp(row, source, out)
        for noise in self._draws.noises:
            if not noise.before_warp:
                out[...] = _noisy(out, noise, row)
        for erasure, boxes in self._erasures:
            _erase(out, erasure, row, boxes[row])

    def _warp(self, row: int, source: Pixels, out: Pixels) -> None:
        height, width, _ = out.shape
        if window := self._windows[row]:
            x, y, step = window
            if step > 0:
                out[...] = source[y : y + height, x : x + width]
            else:
                cv2.flip(plane(source[y : y + height, x - width + 1 : x + 1]), 1, plane(out))
            return
        matrix, border = self._matrices[row], self._borders[row]
        if self._is_affine[row]:
            cv2.warpAffine(
                source, matrix[:2], (width, height), plane(out), _BILINEAR, border, self._fill
            )
        else:
            cv2.warpPerspective(
                source, matrix, (width, height), plane(out), _BILINEAR, border, self._fill
            )


def normalising_table(normalisation: Normalisation, channels: int) -> Array:
    """The float that each level of each channel becomes."""
    mean, deviation = (np.resize(each, channels) for each in normalisation)
    return np.asarray((np.arange(256)[:, None, None] / 255 - mean) / deviation, np.float32)


def normalise(image: Pixels, table: Array, out: Array) -> None:
    cv2.LUT(plane(image), plane(table), plane(out))


def _windows(to_source: Array, inside: Array) -> Sequence[list[int] | None]:
    """Where a warp only copies pixels: the first one's x and y, and the step across."""
    whole = to_source.round()
    copies = inside & (np.abs(to_source - whole) < 1e-6).all((1, 2))
    copies &= (np.abs(whole[:, :, :2]) == np.eye(3, 2)).all((1, 2)) & (whole[:, 1, 1] == 1)
    windows = whole[:, [0, 1, 0], [2, 2, 0]].astype(int).tolist()
    return [window if copy else None for window, copy in zip(windows, copies, strict=True)]


def _noisy(image: Pixels, noise: Noise, row: int) -> Pixels:
    if not (noise.sigma[row] or noise.mean[row]):
        return image
    values = noise_from(noise.start[row], image.size).reshape(image.shape)
    noisy = cv2.addWeighted(image, 1, values, noise.sigma[row], noise.mean[row], dtype=cv2.CV_8U)
    return np.asarray(noisy, np.uint8).reshape(image.shape)


def _erase(image: Pixels, erasure: Erasure, row: int, box: list[int]) -> None:
    left, top, right, bottom = box
    if left >= right or top >= bottom:
        return
    level = in_channels(erasure.level, image.shape[2])
    if erasure.spread is None:
        cv2.rectangle(plane(image), (left, top), (right - 1, bottom - 1), level.tolist(), -1)
    else:
        noise = noise_from(erasure.start[row], image.size).reshape(image.shape)
        levels = level + in_channels(erasure.spread, image.shape[2]) * noise[top:bottom, left:right]
        image[top:bottom, left:right] = levels.round().clip(0, 255)
