"""Which square of each image becomes the output, and where points land in it.

A square is a row of centre x, centre y, side and angle (radians, clockwise on screen). The centre
of an image's top-left pixel is (0, 0). In between, a point is the complex number x + yj, so that
turning it is one multiplication.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ferdata import limits
from ferdata.errors import FerdataError, require_choice
from ferdata.store import Array, Column, Rows

CROPS = {
    "none": "centre square",
    "face": "face crop",
    "aligned": "aligned crop",
    "arcface": "ArcFace crop",
}
_DEFAULT_SIZES = {"face": 224, "aligned": 200, "arcface": 112}
_CHANNELS = {"grey": 1, "gray": 1, "rgb": 3}
_ROWS_AT_ONCE = 2048  # keeps the temporaries small
_ALIGNED_SIDE = 2.9  # JAA-Net's, in longer sides of the box round the anchors
# Where ArcFace puts the five anchors in 112 x 112.
_ARCFACE = np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)


@dataclass(frozen=True)
class Framing:
    """What is done to each image. Without a size, it keeps its own."""

    size: int | None
    crop: str
    channels: int

    @classmethod
    def of(cls, size: int | None, crop: str | None, colour: str) -> Framing:
        crop = "none" if crop is None else crop
        require_choice("crop", crop, CROPS)
        if str(colour).lower() not in _CHANNELS:
            raise FerdataError(f"The colour {colour!r} is unknown. Choose grey or rgb.")
        largest = int(limits.IMAGE_PIXELS**0.5)
        if size is not None and not (isinstance(size, int | np.integer) and 2 <= size <= largest):
            raise FerdataError(
                f"The size is one whole number of pixels from 2 to {largest}, not {size!r}."
            )
        return cls(int(size) if size else _DEFAULT_SIZES.get(crop), crop, _CHANNELS[colour.lower()])

    @property
    def outside(self) -> int:
        """The grey level beyond an image's edge, as the crop's authors have it."""
        return 0 if self.crop == "arcface" else 128

    def steps(self) -> list[str]:
        return [f"{CROPS[self.crop]}, resized to {self.size}x{self.size}"] if self.size else []

    def face_squares(self, columns: Mapping[str, Column], rows: Rows) -> Array | None:
        """A square for each row, all NaN where its geometry is unusable; None without a crop."""
        if self.crop == "none":
            return None
        landmarks, boxes = columns.get("landmarks"), columns.get("box")
        if landmarks is None and (self.crop != "face" or boxes is None):
            needed = "landmarks or boxes" if self.crop == "face" else "landmarks"
            advice = "Use the size alone, or attach some."
            if "original_landmarks" in columns:
                advice = "The file's belong to the original images: convert those instead."
            raise FerdataError(
                f"The {self.crop} crop needs {needed} in the pixels of these images, and there "
                f"are none. {advice}"
            )
        if landmarks and self.crop != "face" and "anchors" not in landmarks.attrs:
            raise FerdataError(
                f"The {self.crop} crop needs the eyes, nose and mouth, and their places among "
                f"{landmarks.values.shape[1]} points are unknown. Use the face crop, or give 5, "
                "49, 66 or 68 points."
            )
        blocks = []
        for some in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            points = landmarks.select(some) if landmarks else None
            blocks.append(self._squares(points, boxes.values[some] if boxes else None))
        squares = np.concatenate(blocks)
        squares[~(np.isfinite(squares).all(1) & (squares[:, 2] >= 2))] = np.nan
        return squares

    def _squares(self, landmarks: Column | None, boxes: Array | None) -> Array:
        if landmarks is None:
            return _square_round(np.asarray(boxes))
        if self.crop == "aligned":
            return _aligned(_anchors(landmarks), self.size or 0)
        if self.crop == "arcface":
            return _arcface(_anchors(landmarks))
        squares = _square_round_landmarks(landmarks)
        if boxes is None:
            return squares
        has_box = (boxes[:, 2:] > boxes[:, :2]).all(1, keepdims=True)
        return np.where(has_box, _square_round(boxes), squares)


def centre_squares(shapes: Array) -> Array:
    height, width = shapes[:, 0], shapes[:, 1]
    side = np.minimum(height, width)
    return np.column_stack([(width - 1) / 2, (height - 1) / 2, side, np.zeros(len(side))])


def in_output_pixels(geometry: Array, squares: Array, size: int) -> Array:
    """Points (N x P x 2) or boxes (N x 4). A turned box gives the box round it."""
    if geometry.ndim == 2:
        corners = in_output_pixels(geometry[:, [[0, 1], [2, 1], [0, 3], [2, 3]]], squares, size)
        return np.concatenate([corners.min(1), corners.max(1)], axis=1)
    turn = np.exp(-1j * squares[:, 3]) * (size / squares[:, 2])
    moved = (_complex(geometry) - _complex(squares[:, :2])[:, None]) * turn[:, None]
    return np.asarray(np.stack([moved.real, moved.imag], axis=-1) + (size - 1) / 2, np.float32)


def eye_angles(landmarks: Column) -> Array:
    """Of the line through the eyes: radians, clockwise on screen."""
    anchors = _anchors(landmarks)
    return np.asarray(np.angle(anchors[:, 1] - anchors[:, 0]))


def _aligned(anchors: Array, size: int) -> Array:
    """JAA-Net's closed form: level the eyes, then take a square on the box round the anchors."""
    angle = np.angle(anchors[:, 1] - anchors[:, 0])
    level = _square_round(_extent(anchors * np.exp(-1j * angle)[:, None]))
    centre = _complex(level[:, :2]) * np.exp(1j * angle)
    # Its side runs between the centres of the outer pixels, ours between their edges.
    side = _ALIGNED_SIDE * level[:, 2] * size / (size - 1)
    return np.column_stack([centre.real, centre.imag, side, angle])


def _arcface(anchors: Array) -> Array:
    """The similarity that brings the anchors nearest to the template, by least squares."""
    own, template = anchors - anchors.mean(1, keepdims=True), _ARCFACE - _ARCFACE.mean()
    with np.errstate(all="ignore"):
        to_image = (np.abs(own) ** 2).sum(1) / (own.conj() @ template)
        centre = anchors.mean(1) + to_image * (55.5 + 55.5j - _ARCFACE.mean())
    return np.column_stack([centre.real, centre.imag, 112 * np.abs(to_image), np.angle(to_image)])


def _square_round_landmarks(landmarks: Column) -> Array:
    """A fifth wider than the points, and wide enough for a face in schemes that have no jaw."""
    squares = _square_round(_extent(_complex(landmarks.values)))
    squares[:, 2] *= 1.2
    if "anchors" in landmarks.attrs:
        inner = _square_round(_extent(_anchors(landmarks)))
        squares[:, 2] = np.maximum(squares[:, 2], 2.4 * inner[:, 2])
    return squares


def _square_round(boxes: Array) -> Array:
    low, high = boxes[:, :2].astype(float), boxes[:, 2:].astype(float)
    return np.column_stack([(low + high) / 2, (high - low).max(1), np.zeros(len(boxes))])


def _anchors(landmarks: Column) -> Array:
    """The left and right eye, the nose tip, and the left and right mouth corner, as seen."""
    anchor_of = np.array(landmarks.attrs["anchors"])
    anchors = np.column_stack(
        [_complex(landmarks.values[:, anchor_of == anchor]).mean(1) for anchor in range(5)]
    )
    # Some released faces list a pair in the other order. The mouth says which way is up.
    down = anchors[:, 3:].mean(1) - anchors[:, :2].mean(1)
    for left, right in ((0, 1), (3, 4)):
        swapped = (down * (anchors[:, right] - anchors[:, left]).conj()).imag < 0
        anchors[np.ix_(swapped, [left, right])] = anchors[np.ix_(swapped, [right, left])]
    return anchors


def _extent(points: Array) -> Array:
    x, y = points.real, points.imag
    return np.column_stack([x.min(1), y.min(1), x.max(1), y.max(1)])


def _complex(points: Array) -> Array:
    return np.ascontiguousarray(points, float).view(complex)[..., 0]
