"""An invented neutral face of 68 points, to draw synthetic faces from and to warp real ones onto.

A point is a complex number, x + yj. The ears are at -1 and 1, and y grows downwards.
"""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complexfloating]
HalfFace = dict[int | tuple[int, ...], complex]

# Points on the image's left, each with its opposite on the right. The others lie on the midline.
_OPPOSITES = {point: 16 - point for point in range(8)} | {
    point: 43 - point for point in range(17, 22)
}
_OPPOSITES |= {31: 35, 32: 34, 36: 45, 37: 44, 38: 43, 39: 42, 40: 47, 41: 46}
_OPPOSITES |= {48: 54, 49: 53, 50: 52, 58: 56, 59: 55, 60: 64, 61: 63, 67: 65}


def symmetrical(half: HalfFace) -> Points:
    """All 68 points, from those on the left and the midline. A tuple's points share one value."""
    points = np.zeros(68, complex)
    for key, value in half.items():
        points[np.array(key)] += value
    points.real[[point for point in range(68) if point not in _OPPOSITES]] = 0
    points[list(_OPPOSITES.values())] = -points[list(_OPPOSITES)].conj()
    return points


# fmt: off
MEAN_FACE = symmetrical({
    0: -1 - .2j, 1: -.99 + .06j, 2: -.96 + .32j, 3: -.9 + .57j, 4: -.79 + .8j, 5: -.63 + 1j,
    6: -.44 + 1.15j, 7: -.23 + 1.26j, 8: 1.3j,
    17: -.76 - .48j, 18: -.64 - .56j, 19: -.49 - .59j, 20: -.34 - .57j, 21: -.19 - .53j,
    27: -.24j, 28: -.08j, 29: .08j, 30: .23j, 31: -.18 + .32j, 32: -.09 + .36j, 33: .39j,
    36: -.64 - .21j, 37: -.52 - .3j, 38: -.37 - .3j, 39: -.24 - .2j, 40: -.37 - .14j,
    41: -.52 - .14j,
    48: -.36 + .72j, 49: -.23 + .66j, 50: -.09 + .62j, 51: .64j, 57: .85j,
    58: -.11 + .84j, 59: -.25 + .8j,
    60: -.32 + .72j, 61: -.12 + .715j, 62: .72j, 66: .73j, 67: -.12 + .725j,
})
# fmt: on
