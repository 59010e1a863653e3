"""Invented people, and the shapes that FACS action units give their faces.

A point is a complex number, x + yj, so a pose is one multiplication and one addition. In face units
the origin lies between the ears, the ears are at -1 and 1, and y grows downwards.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ferdata.images.mean_face import MEAN_FACE, HalfFace, Points, symmetrical

ActionUnits = Mapping[int, float]

# Each class's action units, with their usual intensities on the FACS scale of 1 to 5.
EXPRESSIONS: dict[str, ActionUnits] = {
    "neutral": {},
    "happiness": {6: 3, 12: 4, 25: 3},
    "sadness": {1: 3.5, 4: 2, 11: 2, 15: 3.5, 17: 2},
    "surprise": {1: 3.5, 2: 4, 5: 3, 25: 2, 26: 3, 27: 2},
    "fear": {1: 3.5, 2: 1.5, 4: 2.5, 5: 3.5, 20: 3.5, 25: 3, 26: 1.5},
    "disgust": {4: 2, 6: 1.5, 7: 2, 9: 4, 10: 3, 17: 2},
    "anger": {4: 4, 5: 1.5, 7: 3, 17: 2, 23: 3, 24: 3},
    "contempt": {12: 1, 14: 4},
}

JAW, BROWS, NOSE, EYES, MOUTH = (
    slice(17),
    slice(17, 27),
    slice(27, 36),
    slice(36, 48),
    slice(48, 68),
)
_CORNER, _UPPER_LIP, _LOWER_LIP = (48, 60), (49, 50, 51, 61, 62), (57, 58, 59, 66, 67)
_CHIN, _UPPER_LID, _LOWER_LID = (6, 7, 8), (37, 38), (40, 41)


# fmt: off
# How far each action unit moves the points at intensity 5.
_HALF_MOVES: dict[int, HalfFace] = {
    1: {21: -.22j, 20: -.15j, 19: -.06j},
    2: {17: -.15j, 18: -.19j, 19: -.16j, 20: -.07j},
    4: {21: .08 + .17j, 20: .06 + .13j, 19: .04 + .07j, 18: .02 + .02j},
    5: {_UPPER_LID: -.09j, _LOWER_LID: .015j},
    6: {_LOWER_LID: -.06j, _UPPER_LID: .01j, (2, 3): -.03},
    7: {_LOWER_LID: -.04j, _UPPER_LID: .035j},
    9: {(31, 32): -.02 - .09j, (30, 33): -.04j, (20, 21): .06j, _UPPER_LIP: -.06j,
        _LOWER_LIP: -.04j},
    10: {_UPPER_LIP: -.09j, 31: -.03 - .02j},
    11: {(49, 31): -.03 - .025j},
    12: {_CORNER: -.15 - .17j, (49, 59): -.09 - .06j, (50, 58, 61, 67): -.04 - .015j},
    14: {_CORNER: -.12 - .15j, (49, 59): -.06 - .06j},
    15: {_CORNER: -.02 + .17j, (49, 59): .05j},
    17: {_LOWER_LIP: -.06j, (50, 51, 61, 62): -.05j, _CHIN: -.05j},
    20: {_CORNER: -.17 + .06j, (49, 59): -.11 + .02j, (50, 58, 61, 67): -.05},
    23: {_CORNER: .09, (49, 59): .05, (50, 51): .025j, (57, 58): -.03j},
    24: {(49, 50, 51): .04j, (57, 58, 59): -.05j},
    25: {_UPPER_LIP: -.04j, _LOWER_LIP: .13j},
    26: {_LOWER_LIP: .18j, _CORNER: .03 + .08j, _CHIN: .16j, (4, 5): .08j},
    27: {_LOWER_LIP: .24j, _CORNER: .08 + .11j, (49, 59): .02, _CHIN: .22j, (4, 5): .12j},
}
# fmt: on
_MOVES = {unit: symmetrical(half) for unit, half in _HALF_MOVES.items()}
_ONE_SIDED = 14


@dataclass(frozen=True, eq=False)
class Person:
    """What stays the same in all pictures of one subject."""

    shape: Points
    style: Mapping[int, float]  # how strongly this person uses each action unit
    side: int  # where a one-sided action shows: -1 on the image's left, 1 on its right
    looks: int  # the seed of skin, hair, marks and background

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        shape = MEAN_FACE.copy()
        for part, width, height, drop in (
            (JAW, 0.06, 0.05, 0.0),
            (BROWS, 0.06, 0.2, 0.025),
            (NOSE, 0.2, 0.12, 0.02),
            (EYES, 0.08, 0.2, 0.02),
            (MOUTH, 0.13, 0.25, 0.03),
        ):
            wider, taller, lower = rng.uniform(-1, 1, 3) * (width, height, drop)
            points = shape[part]
            points += wider * points.real + 1j * (
                taller * (points.imag - points.imag.mean()) + lower
            )
        shape[JAW] += (
            rng.uniform(-0.1, 0.16) * shape[JAW].real * shape[JAW].imag
        )  # a pointed or square jaw
        shape.real *= rng.uniform(0.9, 1.04)
        strengths = rng.uniform(0.75, 1.15) * rng.uniform(0.7, 1.3, len(_MOVES))
        style = dict(zip(_MOVES, strengths.tolist(), strict=True))
        return cls(
            shape, style, side=1 if rng.random() < 0.5 else -1, looks=int(rng.integers(2**63))
        )

    def shows(self, unit: int, side: int) -> bool:
        return unit != _ONE_SIDED or side == self.side

    def perform(self, expression: str, rng: np.random.Generator) -> dict[int, int]:
        """The intensities of one performance. Names joined by "+" are blended."""
        units: dict[int, float] = {}
        for name in expression.split("+"):
            for unit, usual in EXPRESSIONS[name].items():
                units[unit] = max(
                    units.get(unit, 0), usual * self.style[unit] * rng.uniform(0.5, 1.2)
                )
        # Traces of another expression keep the classes from being told apart by any single unit.
        if rng.random() < 0.5:
            for unit, usual in list(EXPRESSIONS.values())[rng.integers(len(EXPRESSIONS))].items():
                if rng.random() < 0.6:
                    units.setdefault(unit, usual * rng.uniform(0.2, 0.8))
        return {unit: min(max(round(units[unit]), 1), 5) for unit in sorted(units)}


@dataclass(frozen=True)
class Pose:
    """A rotation and scale, as one complex factor, and a shift in face units."""

    turn: complex = 1
    shift: complex = 0

    @classmethod
    def random(cls, rng: np.random.Generator, spread: float = 1) -> Self:
        zoom, roll, x, y = rng.uniform(-spread, spread, 4) * (0.07, 0.14, 0.1, 0.1)
        return cls(complex(np.exp(zoom + 1j * roll)), complex(x, y))

    def then(self, other: Pose) -> Pose:
        return Pose(self.turn * other.turn, self.shift * other.turn + other.shift)


@dataclass(frozen=True, eq=False)
class Face:
    """One person at one moment."""

    person: Person
    action_units: ActionUnits
    shape: Points
    pose: Pose
    light: complex = 0  # the direction and depth of shading across the picture

    @classmethod
    def of(
        cls,
        person: Person,
        units: ActionUnits,
        pose: Pose,
        rng: np.random.Generator,
        light: complex = 0,
    ) -> Self:
        shape = person.shape + rng.normal(0, 0.004, 136).view(complex)
        for unit, intensity in units.items():
            reach = np.where(person.shape.real < 0, person.shows(unit, -1), person.shows(unit, 1))
            shape += _MOVES[unit] * reach * intensity / 5
        # Lids and lips meet, but never pass through each other.
        for upper, lower in (([37, 38, 43, 44], [41, 40, 47, 46]), ([61, 62, 63], [67, 66, 65])):
            shape.imag[upper] = np.minimum(shape.imag[upper], shape.imag[lower] - 0.01)
        return cls(person, units, shape, pose, light)

    @classmethod
    def stranger(cls, seed: int, expression: str) -> Self:
        """A snapshot of somebody who appears only once, as in the datasets from the web."""
        rng = np.random.default_rng(seed)
        person = Person.random(rng)
        light = complex(*rng.uniform(-0.2, 0.2, 2))
        return cls.of(person, person.perform(expression, rng), Pose.random(rng), rng, light)
