"""Pictures of faces. Every feature is drawn through its landmarks, so the two always agree."""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageChops, ImageDraw

from ferdata.images.mean_face import Points
from ferdata.synthetic.faces import JAW, Face
from ferdata.synthetic.looks import INK, WHITE, Colour, Looks, mix

_CIRCLE = np.exp(2j * np.pi * np.arange(28) / 28)
_DOME = np.exp(-1j * np.linspace(0, np.pi, 17))  # from the right ear over the crown to the left

# The folds of each action unit: a landmark on the left and its twin, and a curve relative to it.
_WRINKLES: dict[int, list[tuple[int, int, list[complex]]]] = {
    1: [(21, 22, [-0.12 - 0.12j, 0.02 - 0.16j, 0.16 - 0.17j])],
    2: [(19, 24, [-0.2 - 0.08j, -0.14j, 0.2 - 0.13j])],
    4: [(21, 22, [0.07 - 0.14j, 0.09 - 0.03j, 0.08 + 0.08j])],
    6: [(36, 45, [-0.05, -0.1 - 0.01j, -0.16 - 0.05j]),
        (36, 45, [-0.04 + 0.05j, -0.1 + 0.07j, -0.14 + 0.1j])],
    7: [(41, 46, [-0.06 + 0.05j, 0.07 + 0.08j, 0.21 + 0.05j])],
    9: [(27, 27, [-0.15 + 0.1j, -0.09 + 0.09j, -0.02 + 0.13j]),
        (28, 28, [-0.2 + 0.08j, -0.12 + 0.04j, -0.05 + 0.07j])],
    10: [(31, 35, [-0.05 - 0.08j, -0.17 + 0.04j, -0.24 + 0.24j])],
    11: [(31, 35, [-0.07 - 0.02j, -0.16 + 0.07j, -0.22 + 0.18j])],
    12: [(48, 54, [0.08 - 0.22j, -0.06 - 0.09j, -0.08 + 0.07j])],
    14: [(48, 54, [-0.02 - 0.08j, -0.07, -0.04 + 0.08j])],
    15: [(48, 54, [-0.04, -0.08 + 0.07j, -0.08 + 0.16j])],
    17: [(57, 57, [-0.18 + 0.17j, -0.1 + 0.11j, 0.09j])],
    20: [(48, 54, [-0.04 - 0.08j, -0.08 + 0.02j, -0.05 + 0.12j])],
}  # fmt: skip
_MOTTLES, _MOTTLE_SIZE, _DARKEST_MOTTLE = 24, 0.15, 192  # along a side; in face units; a level


@dataclass(frozen=True)
class Camera:
    """A picture's size and mode, and the share of its shorter side that an average face is wide."""

    width: int
    height: int
    mode: str = "RGB"
    zoom: float = 0.68

    def project(self, face: Face, points: Points) -> Points:
        """From face units to pixels, the centre of the top-left pixel being (0, 0)."""
        posed = (points - 0.1j) * face.pose.turn + face.pose.shift
        centre = complex(self.width - 1, self.height - 1) / 2
        return np.asarray(centre + posed * self.zoom * min(self.width, self.height) / 2)

    def landmarks(self, face: Face) -> NDArray[np.float64]:
        """The 68 points as x and y in pixels."""
        return self.project(face, face.shape).view(np.float64).reshape(68, 2)

    def shoot(self, face: Face, *, empty: bool = False) -> Image.Image:
        """The picture, or with `empty` only its background."""
        looks = _looks(face.person.looks)
        canvas = _Canvas(self, face, looks.wall)
        for centre, radius, colour in looks.backdrop:
            canvas.fill(centre + radius * _CIRCLE, colour)
        if not empty:
            for part in (_head, _wrinkles, _nose, _mouth, _eyes):
                part(canvas, face, looks)
        image = canvas.image.reduce(canvas.oversampling)
        if not empty:
            image = self._mottled(image, face)
        return _shaded(image, face.light) if face.light else image

    def _mottled(self, image: Image.Image, face: Face) -> Image.Image:
        """With the fine detail by which two people differ, even where their outlines agree."""
        rng = np.random.default_rng(face.person.looks)
        pattern = rng.integers(_DARKEST_MOTTLE, 256, (_MOTTLES, _MOTTLES), np.uint8)
        origin, right = self.project(face, np.array([0, _MOTTLE_SIZE], complex))
        step = right - origin
        start = origin - step * (1 + 1j) * _MOTTLES / 2
        placing = np.array(
            [[step.real, -step.imag, start.real], [step.imag, step.real, start.imag]]
        )
        shade = cv2.warpAffine(
            pattern, placing, image.size, borderValue=(_DARKEST_MOTTLE + 255) / 2
        )
        shades = shade if image.mode == "L" else cv2.cvtColor(shade, cv2.COLOR_GRAY2RGB)
        return Image.fromarray(cv2.multiply(np.asarray(image), shades, scale=1 / 255))


def stamp(image: Image.Image, frame: int) -> Image.Image:
    """Burn the frame number into the bottom edge, so that even thumbnails of a clip differ."""
    bits = Image.frombytes("L", (8, 1), bytes(220 if frame >> bit & 1 else 30 for bit in range(8)))
    strip = bits.resize((image.width, image.height // 32), Image.Resampling.NEAREST)
    image.paste(strip, (0, image.height - strip.height))
    return image


_looks = lru_cache(maxsize=4)(Looks.random)


class _Canvas:
    """Draws in face units, larger than asked, because Pillow's shapes are not anti-aliased."""

    def __init__(self, camera: Camera, face: Face, wall: Colour) -> None:
        self.oversampling = max(2, 200 // min(camera.width, camera.height))
        origin, one = (camera.project(face, np.array([0j, 1])) + 0.5 + 0.5j) * self.oversampling
        self._origin, self._unit = complex(origin), complex(one - origin)
        self._grey = camera.mode == "L"
        size = (camera.width * self.oversampling, camera.height * self.oversampling)
        self.image = Image.new(camera.mode, size, self._ink(wall))
        self._draw = ImageDraw.Draw(self.image)

    def fill(self, points: Points, colour: Colour) -> None:
        self._draw.polygon(self._pixels(points), self._ink(colour))

    def stroke(self, points: Points, colour: Colour, width: ArrayLike) -> None:
        """A line as a polygon, which unlike Pillow's wide lines has no gaps at its bends."""
        along = np.concatenate([points[1:], points[-1:]]) - np.concatenate(
            [points[:1], points[:-1]]
        )
        across = 0.5j * np.asarray(width) * along / (np.abs(along) + 1e-9)
        self.fill(np.concatenate([points + across, (points - across)[::-1]]), colour)

    def _pixels(self, points: Points) -> list[float]:
        pixels: list[float] = (points * self._unit + self._origin).view(np.float64).tolist()
        return pixels

    def _ink(self, colour: Colour) -> Colour | int:
        red, green, blue = colour
        return (299 * red + 587 * green + 114 * blue) // 1000 if self._grey else colour


@cache
def _spline(count: int) -> Points:
    """Weights that turn `count` points into a Catmull-Rom curve through them."""
    knots = np.eye(count)
    padded = np.vstack([2 * knots[0] - knots[1], knots, 2 * knots[-1] - knots[-2]])
    basis = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2
    steps = np.vander(np.arange(4) / 4, 4, increasing=True) @ basis
    return np.vstack([*(steps @ padded[i : i + 4] for i in range(count - 1)), knots[-1]]).astype(
        complex
    )


def _curve(points: Points) -> Points:
    return np.asarray(_spline(len(points)) @ points)


def _between(upper: Points, lower: Points) -> Points:
    """The outline of the area between two curves that run the same way."""
    return np.concatenate([upper, lower[::-1]])


def _stretched(points: Points, width: float, height: float) -> Points:
    return np.asarray(width * points.real + 1j * height * points.imag)


def _shaded(image: Image.Image, light: complex) -> Image.Image:
    corners = np.array([[-1 - 1j, 1 - 1j], [-1 + 1j, 1 + 1j]])
    depth = (corners * light).real
    shade = Image.fromarray((255 * (1 + (depth - depth.max()) / 2)).astype(np.uint8))
    return ImageChops.multiply(
        image, shade.resize(image.size, Image.Resampling.BILINEAR).convert(image.mode)
    )


def _head(canvas: _Canvas, face: Face, looks: Looks) -> None:
    jaw = _curve(face.shape[JAW])
    ear = face.person.shape[16]
    shadow = mix(looks.skin, INK, 0.16)
    hair = 1j * ear.imag + _stretched(_DOME, ear.real + looks.hair_volume, 1.2 + looks.hair_volume)
    ends = hair[-1].real * np.array([1.03, 0.9, -0.9, -1.03]) + 1j * (
        looks.hair_length - np.array([0.2, 0, 0, 0.2])
    )
    canvas.fill(_curve(np.concatenate([hair, ends, hair[:1]])), looks.hair)
    canvas.fill(3.3j + _stretched(_CIRCLE, 2.1, 1.85), looks.shirt)
    canvas.fill(1.1j + _stretched(_CIRCLE, 0.52, 0.8), shadow)
    for point in (0, 16):
        canvas.fill(face.shape[point] + 0.17j + _stretched(_CIRCLE, 0.13, 0.24), shadow)
    forehead = 1j * ear.imag + _stretched(_DOME, ear.real, 1.12)
    canvas.fill(np.concatenate([jaw, forehead]), looks.skin)
    if looks.beard:
        cheeks = np.array([jaw[6], -0.55 + 0.52j, 0.46j, 0.55 + 0.52j, jaw[-7]])
        canvas.fill(_between(jaw[6:-6], _curve(cheeks)), mix(looks.skin, looks.hair, looks.beard))
    else:
        for point in (41, 46):
            cheek = face.shape[point] * 1.12 + 0.42j
            canvas.fill(cheek + _stretched(_CIRCLE, 0.19, 0.13), mix(looks.skin, looks.lips, 0.18))
    for mole in looks.moles:
        canvas.fill(mole + 0.025 * _CIRCLE, mix(looks.skin, INK, 0.5))
    for sweep in (
        np.array([ear, 0.86 * ear.real - 0.68j]),
        np.array([-ear.conjugate(), -0.86 * ear.real - 0.68j]),
    ):
        side = hair[:9] if sweep[0].real > 0 else hair[:7:-1]
        fringe = np.concatenate(
            [sweep, [(sweep[1] + looks.parting) / 2 - 1j * looks.fringe, looks.parting]]
        )
        canvas.fill(_between(side, _curve(fringe)), looks.hair)


def _wrinkles(canvas: _Canvas, face: Face, looks: Looks) -> None:
    for unit, intensity in face.action_units.items():
        colour = mix(looks.skin, INK, 0.1 * intensity)
        for left, right, offsets in _WRINKLES.get(unit, []):
            fold = _curve(np.array(offsets))
            for side, points in (
                (-1, face.shape[left] + fold),
                (1, face.shape[right] - fold.conj()),
            ):
                if face.person.shows(unit, side):
                    canvas.stroke(points, colour, 0.018)


def _nose(canvas: _Canvas, face: Face, looks: Looks) -> None:
    shape = face.shape
    canvas.fill(np.append(_curve(shape[31:36]), shape[28]), mix(looks.skin, INK, 0.07))
    canvas.stroke(shape[27:31], mix(looks.skin, WHITE, 0.14), 0.05)
    canvas.stroke(_curve(shape[31:36]), mix(looks.skin, INK, 0.45), 0.035)


def _mouth(canvas: _Canvas, face: Face, looks: Looks) -> None:
    shape = face.shape
    canvas.fill(
        _between(_curve(shape[48:55]), _curve(shape[[48, 59, 58, 57, 56, 55, 54]])), looks.lips
    )
    upper, lower = _curve(shape[60:65]), _curve(shape[[60, 67, 66, 65, 64]])
    canvas.fill(_between(upper, lower), (60, 22, 28))
    if (shape[66] - shape[62]).imag > 0.05:
        edge = np.clip(shape[62].imag + 0.07, upper.imag, lower.imag)
        canvas.fill(_between(upper, upper.real + 1j * edge), WHITE)
    canvas.stroke(upper, mix(looks.lips, INK, 0.6), 0.018)


def _eyes(canvas: _Canvas, face: Face, looks: Looks) -> None:
    shape = face.shape
    taper = np.linspace(0.45, 1, 17) * looks.brow_width
    for brow in (shape[17:22], shape[26:21:-1]):
        canvas.stroke(_curve(brow), mix(looks.hair, INK, 0.65), taper)
    for first in (36, 42):
        eye = shape[first : first + 6]
        upper, lower = _curve(eye[:4]), _curve(eye[[0, 5, 4, 3]])
        canvas.fill(_between(upper, lower), WHITE)
        centre = face.person.shape[first : first + 6].mean()
        for radius, colour in ((0.088, looks.iris), (0.042, INK)):
            disc = centre + radius * _CIRCLE
            top, bottom = (np.interp(disc.real, lid.real, lid.imag) for lid in (upper, lower))
            canvas.fill(disc.real + 1j * np.minimum(np.maximum(disc.imag, top), bottom), colour)
        canvas.stroke(upper, INK, 0.028)
        if looks.glasses:
            rim = centre + _stretched(np.append(_CIRCLE, _CIRCLE[:2]), 0.31, 0.24)
            canvas.stroke(rim, looks.glasses, 0.025)
            canvas.stroke(
                np.array([rim[0 if first == 36 else 14], shape[27]]), looks.glasses, 0.025
            )
