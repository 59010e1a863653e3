"""Putting draws to pixels on any device, a batch at a time: augment/with_opencv.py, in torch."""

from functools import cached_property

import numpy as np
import torch
from torch.nn.functional import grid_sample

from ferdata.augment.draws import NOISE_VALUES, Draws, Erasure, Noise, matrices, unit_noise
from ferdata.augment.recipe import colour_matrices, in_channels, warps
from ferdata.bridges.torch.tensors import to_device
from ferdata.store import Array

_PADDING_MODES = {
    "constant": "zeros",
    "edge": "border",
    "reflect": "reflection",
    "symmetric": "reflection",
}


class TorchPainter:
    def __init__(self, device: torch.device) -> None:
        self._device = device

    def paint(
        self, sources: torch.Tensor, draws: Draws, frames: Array, channels: int
    ) -> torch.Tensor:
        """From uint8 N x H x W x C to N x C x H x W, with this many `channels`."""
        images = sources.float()
        if draws.views > 1:
            images = images.repeat_interleave(draws.views, dim=0)
        if colour := colour_matrices(draws, images.shape[3]):
            on_pixel, on_mean = (self._floats(matrix.swapaxes(1, 2)) for matrix in colour)
            offset = images.mean((1, 2))[:, None] @ on_mean
            flat = torch.baddbmm(offset, images.flatten(1, 2), on_pixel)
            images = flat.view_as(images).clamp_(0, 255)
        for noise in draws.noises:
            if noise.before_warp:
                images = self._noisy(images, noise)
        images = self._warped(images, draws, frames)
        for noise in draws.noises:
            if not noise.before_warp:
                images = self._noisy(images, noise)
        for erasure in draws.erasures:
            images = self._erased(images, erasure)
        images = images.round_().expand(-1, -1, -1, channels)
        if normalisation := draws.final_normalisation or draws.normalisation:
            mean, deviation = (self._floats(255 * np.array(each)) for each in normalisation)
            images = (images - mean) / deviation
        else:
            images = images.to(torch.uint8)
        images = images.contiguous().permute(0, 3, 1, 2)
        return images if draws.views == 1 else torch.unflatten(images, 0, (-1, draws.views))

    def _floats(self, values: Array) -> torch.Tensor:
        return to_device(torch.from_numpy(np.array(values, np.float32, order="C")), self._device)

    def _warped(self, images: torch.Tensor, draws: Draws, frames: Array) -> torch.Tensor:
        _, height, width, channels = images.shape
        warp, extent = warps(draws, frames, (height, width, channels)), np.array([width, height])
        # grid_sample counts from -1 to 1: between the outer pixels' centres, or between the edges.
        to_centres = warp.mode == "reflect"
        edge = np.ones(2) if to_centres else 1 - 1 / extent  # where the outer centres lie
        scale = 2 * edge / np.maximum(extent - 1, 1)
        to_grid = matrices(scale[None], -edge[None]) @ warp.to_source
        is_affine = (to_grid[:, 2] == (0, 0, 1)).all()
        terms = self._floats(to_grid[:, :2] if is_affine else to_grid)[:, None, None]
        x, y = (torch.arange(int(n), device=self._device) for n in draws.size[0])
        # No matrix product: a GPU may be set to round those to three digits.
        grid = terms[..., 0] * x[:, None] + (terms[..., 1] * y[:, None, None] + terms[..., 2])
        if not is_affine:
            grid = grid[..., :2] / grid[..., 2:]
        # Where nothing beyond the image shows, its edge must not fade into the fill.
        bound = self._floats(np.where(warp.inside[:, None], edge, np.inf))[:, None, None]
        fill = self._floats(warp.fill) if warp.fill.any() and warp.mode == "constant" else None
        sampled = grid_sample(
            (images if fill is None else images - fill).permute(0, 3, 1, 2),
            grid.clamp_(-bound, bound),
            padding_mode=_PADDING_MODES[warp.mode],
            align_corners=to_centres,
        ).permute(0, 2, 3, 1)
        return sampled if fill is None else sampled + fill

    @cached_property
    def _unit_noise(self) -> torch.Tensor:
        return self._floats(unit_noise())

    def _noise_like(self, images: torch.Tensor, starts: Array) -> torch.Tensor:
        count = images[0].numel()
        endless = self._unit_noise.repeat(count // NOISE_VALUES + 2)
        stretches = endless.unfold(0, count, 1)
        return stretches[to_device(torch.from_numpy(starts), self._device)].view(images.shape)

    def _noisy(self, images: torch.Tensor, noise: Noise) -> torch.Tensor:
        mean, sigma = (
            self._floats(each)[:, None, None, None] for each in (noise.mean, noise.sigma)
        )
        return (images + mean + sigma * self._noise_like(images, noise.start)).clamp_(0, 255)

    def _erased(self, images: torch.Tensor, erasure: Erasure) -> torch.Tensor:
        _, height, width, channels = images.shape
        left, top, right, bottom = self._floats(erasure.boxes.round().T)[..., None]
        x, y = torch.arange(width, device=self._device), torch.arange(height, device=self._device)
        inside = ((top <= y) & (y < bottom))[:, :, None] & ((left <= x) & (x < right))[:, None]
        levels = self._floats(in_channels(erasure.level, channels))
        if erasure.spread is not None:
            spread = self._floats(in_channels(erasure.spread, channels))
            levels = levels + spread * self._noise_like(images, erasure.start)
        return torch.where(inside[..., None], levels.clamp(0, 255), images)
