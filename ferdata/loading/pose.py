"""Head pose in a mirrored or turned image."""

import numpy as np

from ferdata.images import eye_angles
from ferdata.store import Array, Column, Store

_UNITS = np.array([1, -1, 180 / np.pi, -180 / np.pi])  # radians or degrees, either way round
_SAMPLE, _FEWEST = 4096, 8
_LEAST_CORRELATION = 0.7


def angles_of(column: Column) -> list[str]:
    """The last word of each of its values' names, if it holds a yaw or a roll."""
    if column.group != "attributes" or column.is_text:
        return []
    names = column.classes if column.values.ndim == 2 else [column.name]
    words = [name.rpartition("_")[2] for name in names]
    return words if {"yaw", "roll"} & set(words) else []


def roll_per_radian(file: Store, name: str) -> float | None:
    """What a clockwise turn adds to the roll, or None if that cannot be told.

    Files do not state the unit or the direction. The line through the eyes shows both.
    """
    landmarks, column = file.columns.get("landmarks"), file.columns[name]
    if landmarks is None or "anchors" not in landmarks.attrs:
        return None
    rows = slice(None, None, file.size // _SAMPLE + 1)
    tilt = eye_angles(landmarks.select(rows))
    roll = column.values[rows].reshape(len(tilt), -1)[:, angles_of(column).index("roll")]
    known = np.isfinite(tilt + roll)
    if known.sum() < _FEWEST or not (tilt[known].std() and roll[known].std()):
        return None
    if abs(np.corrcoef(tilt[known], roll[known])[0, 1]) < _LEAST_CORRELATION:
        return None
    ratios = np.polyfit(tilt[known], roll[known], 1)[0] / _UNITS
    fitting = _UNITS[(ratios > 0.5) & (ratios < 2)]
    return float(fitting[0]) if len(fitting) else None


def moved_pose(values: Array, angles: list[str], matrices: Array, roll_unit: float) -> Array:
    """A mirror changes the sign of yaw and roll, and a turn adds to the roll."""
    sign = np.where(is_mirrored(matrices), -1, 1)
    turn = np.arctan2(sign * matrices[:, 1, 0], sign * matrices[:, 0, 0])
    pose = values.reshape(len(values), -1).astype(float)
    for index, angle in enumerate(angles):
        if angle in ("yaw", "roll"):
            pose[:, index] *= sign
        if angle == "roll":
            pose[:, index] += roll_unit * turn
    return pose.astype(values.dtype).reshape(values.shape)


def is_mirrored(matrices: Array) -> Array:
    return np.asarray(np.linalg.det(matrices) < 0)
