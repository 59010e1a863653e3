"""The colours, hair, marks and surroundings by which one invented person differs from the next."""

import colorsys
from dataclasses import dataclass
from typing import Self

import numpy as np

Colour = tuple[int, int, int]

INK: Colour = (28, 20, 22)
WHITE: Colour = (250, 248, 244)
_HAIR = [(30, 26, 30), (66, 44, 34), (116, 74, 44), (164, 82, 44), (216, 178, 108), (188, 188, 192)]
_IRISES = [(84, 52, 32), (58, 40, 30), (70, 116, 156), (82, 118, 78)]


def mix(base: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(base, other, strict=True))
    return red, green, blue


@dataclass(frozen=True)
class Looks:
    """Lengths and places are in face units."""

    skin: Colour
    lips: Colour
    iris: Colour
    hair: Colour
    hair_length: float
    hair_volume: float
    parting: complex
    fringe: float
    brow_width: float
    beard: float  # how much of the hair's colour it has; 0 for none
    glasses: Colour | None
    moles: list[complex]
    shirt: Colour
    wall: Colour
    backdrop: list[tuple[complex, float, Colour]]  # discs: centre, radius and colour

    @classmethod
    def random(cls, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        uniform = rng.uniform

        def paint(hue: float) -> Colour:
            red, green, blue = colorsys.hls_to_rgb(hue % 1, uniform(0.25, 0.9), uniform(0.15, 0.45))
            return round(255 * red), round(255 * green), round(255 * blue)

        def pick(colours: list[Colour]) -> Colour:
            return colours[rng.integers(len(colours))]

        skin = mix((255, 222, 196), (124, 78, 52), uniform())
        hue, long_hair = uniform(), uniform() < 0.5
        return cls(
            skin=skin,
            lips=mix(skin, (160, 44, 60), uniform(0.4, 0.75)),
            iris=pick(_IRISES),
            hair=mix(pick(_HAIR), pick(_HAIR), uniform(0, 0.3)),
            hair_length=uniform(0.7, 1.8) if long_hair else uniform(0.05, 0.3),
            hair_volume=uniform(0.12, 0.36) if long_hair else uniform(0.02, 0.2),
            parting=complex(uniform(-0.5, 0.5), uniform(-1.25, -1)),
            fringe=uniform(0, 0.12),
            brow_width=uniform(0.06, 0.12),
            beard=uniform(0.25, 0.6) if not long_hair and uniform() < 0.4 else 0,
            glasses=mix(paint(uniform()), INK, 0.6) if uniform() < 0.2 else None,
            moles=[complex(uniform(-0.75, 0.75), uniform(0, 0.5)) for _ in range(rng.integers(3))],
            shirt=paint(uniform()),
            wall=paint(hue),
            backdrop=[
                (
                    complex(uniform(-2.6, 2.6), uniform(-2, 2)),
                    uniform(0.5, 1.3),
                    paint(hue + uniform(0, 0.15)),
                )
                for _ in range(5)
            ],
        )
