"""Which square of each image becomes the output, and where points land in it.

A square is a row of centre x, centre y, side and angle (radians, clockwise on screen). The centre of an
image's top-left pixel is (0, 0).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ferdata import limits
from ferdata.errors import FerdataError

Floats = NDArray[np.floating[Any]]

CROPS = ("none", "face", "aligned")
_DEFAULT_SIZES = {"face": 224, "aligned": 200}
_CHANNELS = {"grey": 1, "gray": 1, "rgb": 3}
_BLOCK_ROWS = 2048  # keeps the temporaries small
_ALIGNED_SIDE = 2.9  # JAA-Net's, in longer sides of the box round the anchors

# The points whose means are the five anchors: two eyes, nose tip, two mouth corners.
_ANCHORS_68 = (range(36, 42), range(42, 48), [30], [48], [54])
_ANCHORS = {
    68: _ANCHORS_68,
    66: _ANCHORS_68,
    37: (range(13, 19), range(19, 25), [7], [25], [31]),
    5: ([0], [1], [2], [3], [4]),
}


@dataclass(frozen=True)
class Framing:
    """What is done to each image. Without a size, it keeps its own."""

    size: int | None
    crop: str
    channels: int

    @classmethod
    def of(cls, size: int | None, crop: str | None, colour: str) -> "Framing":
        crop = crop or "none"
        if crop not in CROPS:
            raise FerdataError(f"The crop {crop!r} is unknown. Choose from {', '.join(CROPS)}.")
        if colour.lower() not in _CHANNELS:
            raise FerdataError(f"The colour {colour!r} is unknown. Choose grey or rgb.")
        largest = int(limits.IMAGE_PIXELS**0.5)
        if size is not None and not (isinstance(size, int | np.integer) and 2 <= size <= largest):
            raise FerdataError(
                f"The size is one whole number of pixels from 2 to {largest}, not {size!r}."
            )
        return cls(int(size) if size else _DEFAULT_SIZES.get(crop), crop, _CHANNELS[colour.lower()])

    def steps(self) -> list[str]:
        crop = {"none": "centre square", "face": "face crop", "aligned": "aligned crop"}[self.crop]
        return [f"{crop}, resized to {self.size}x{self.size}"] if self.size else []

    def face_squares(
        self, landmarks: Floats | None, boxes: Floats | None, rows: NDArray[np.intp]
    ) -> Floats | None:
        """A square for each row, all NaN where its geometry is missing or unusable; None without a crop."""
        if self.crop == "none":
            return None
        blocks = np.array_split(rows, len(rows) // _BLOCK_ROWS + 1)
        return np.concatenate(
            [
                self._squares(
                    *(None if each is None else each[some] for each in (landmarks, boxes))
                )
                for some in blocks
            ]
        )

    def _squares(self, landmarks: Floats | None, boxes: Floats | None) -> Floats:
        assert self.size
        if self.crop == "aligned" and landmarks is not None:
            squares = _aligned(landmarks, self.size)
        elif self.crop == "face" and landmarks is not None:
            squares = _round_landmarks(landmarks)
            if boxes is not None:
                squares = np.where(
                    (boxes[:, 2:] > boxes[:, :2]).all(1, keepdims=True), _round(boxes), squares
                )
        elif self.crop == "face" and boxes is not None:
            squares = _round(boxes)
        else:
            raise FerdataError(
                f"The {self.crop} crop needs landmarks{' or boxes' if self.crop == 'face' else ''} in the pixels "
                "of these images, and there are none. Use the size alone, or convert a release that has them "
                "(RAF-DB: --images original; its default images are aligned already)."
            )
        squares[~(np.isfinite(squares).all(1) & (squares[:, 2] >= 2))] = np.nan
        return squares

    @staticmethod
    def centre_squares(shapes: NDArray[np.integer[Any]]) -> Floats:
        height, width = shapes[:, 0], shapes[:, 1]
        return np.stack(
            [(width - 1) / 2, (height - 1) / 2, np.minimum(height, width), 0 * width], axis=1
        )


def is_in_stored_pixels(path: str) -> bool:
    """Whether a column holds positions in the stored images."""
    return path.startswith("geometry/") and not path.startswith("geometry/original_")


def in_output_pixels(geometry: Floats, squares: Floats, size: int) -> NDArray[np.float32]:
    """Points (N x P x 2) or boxes (N x 4) in the pixels of the output. A turned box gives the box round it."""
    if geometry.ndim == 2:
        corners = in_output_pixels(geometry[:, [[0, 1], [2, 1], [0, 3], [2, 3]]], squares, size)
        return np.concatenate([corners.min(1), corners.max(1)], axis=1)
    turn = np.exp(-1j * squares[:, 3]) * (size / squares[:, 2])
    moved = (_complex(geometry) - _complex(squares[:, :2])[:, None]) * turn[:, None]
    return np.asarray(np.stack([moved.real, moved.imag], axis=-1) + (size - 1) / 2, np.float32)


def _aligned(landmarks: Floats, size: int) -> Floats:
    """JAA-Net's closed form: level the eyes, then take a square on the box round the five anchors."""
    anchors = _anchors(landmarks)
    across = anchors[:, 1] - anchors[:, 0]
    # Some released faces list the eyes in the other order; the mouth says which way is up.
    down = anchors[:, 3:].mean(1) - anchors[:, :2].mean(1)
    angle = np.angle(np.where((down * across.conj()).imag < 0, -across, across))
    level = _round(_extent(anchors * np.exp(-1j * angle)[:, None]))
    centre = _complex(level[:, :2]) * np.exp(1j * angle)
    # Its side runs between the centres of the outer pixels, ours between their edges.
    side = _ALIGNED_SIDE * level[:, 2] * size / (size - 1)
    return np.stack([centre.real, centre.imag, side, angle], axis=1)


def _round_landmarks(landmarks: Floats) -> Floats:
    """A fifth wider than the points, and wide enough for the whole face in schemes that have no jaw."""
    squares = _round(_extent(_complex(landmarks)))
    squares[:, 2] = np.maximum(
        1.2 * squares[:, 2], 2.4 * _round(_extent(_anchors(landmarks)))[:, 2]
    )
    return squares


def _round(boxes: Floats) -> Floats:
    low, high = boxes[:, :2].astype(float), boxes[:, 2:].astype(float)
    return np.column_stack([(low + high) / 2, (high - low).max(1), np.zeros(len(boxes))])


def _anchors(landmarks: Floats) -> NDArray[Any]:
    return np.stack(
        [_complex(landmarks[:, group]).mean(1) for group in _ANCHORS[landmarks.shape[1]]], axis=1
    )


def _extent(points: NDArray[Any]) -> Floats:
    return np.stack(
        [points.real.min(1), points.imag.min(1), points.real.max(1), points.imag.max(1)], axis=1
    )


def _complex(points: Floats) -> NDArray[Any]:
    return np.ascontiguousarray(points, float).view(complex)[..., 0]
