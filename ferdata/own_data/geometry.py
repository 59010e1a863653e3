"""The landmarks and boxes in a user's table."""

import re
from collections import defaultdict

import numpy as np

from ferdata import delimited
from ferdata.errors import FerdataError
from ferdata.own_data.user_table import UserTable
from ferdata.store import Array

_BOX_PREFIXES = ("box_", "bbox_", "face_", "")
_CORNERS = [
    ("left", "top", "right", "bottom"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("x_min", "y_min", "x_max", "y_max"),
    ("x1", "y1", "x2", "y2"),
]
_CORNER_AND_SIZE = [
    ("x", "y", "w", "h"),
    ("x", "y", "width", "height"),
    ("left", "top", "width", "height"),
]
_POINT = re.compile(r"(?:(?:landmarks?|lm|point)_?)?(?:([xy])_?(\d+)|(\d+)_?([xy]))")
_FEWEST_POINTS = 3  # x1, y1, x2 and y2 alone are a box


def find_landmarks(table: UserTable) -> tuple[list[str], Array] | None:
    """The columns that hold them, and rows x points x 2."""
    if (column := table.find("landmarks")) and table.columns[column].dtype.kind != "T":
        values = table.numbers(column).reshape(len(table), -1)
        if values.shape[1] % 2 or table.numbers(column).shape[2:] not in ((), (2,)):
            raise FerdataError(f"{table.name} needs an x and a y for each point in {column}.")
        return [column], values.reshape(len(table), -1, 2)
    points: dict[int, dict[str, str]] = defaultdict(dict)
    for name in table.columns:
        if match := _POINT.fullmatch(delimited.plain(name)):
            points[int(match[2] or match[3])][match[1] or match[4]] = name
    if len(points) < _FEWEST_POINTS:
        return None
    columns = []
    for point in range(min(points), max(points) + 1):
        if len(points[point]) < 2:
            raise FerdataError(f"{table.name} lacks the x or the y of landmark {point}.")
        columns += [points[point]["x"], points[point]["y"]]
    values = np.empty((len(table), len(columns)), np.float32)
    for index, column in enumerate(columns):
        values[:, index] = table.numbers(column)
    return columns, values.reshape(len(table), -1, 2)


def find_boxes(table: UserTable, taken: list[str]) -> tuple[list[str], Array] | None:
    """The columns that hold them, and rows x (left, top, right, bottom)."""
    if (column := table.find("box")) and table.columns[column].dtype.kind != "T":
        if table.numbers(column).shape[1:] != (4,):
            raise FerdataError(f"{table.name} needs left, top, right and bottom in {column}.")
        return [column], _checked(table, table.numbers(column))
    for prefix in _BOX_PREFIXES:
        for names in _CORNERS + _CORNER_AND_SIZE:
            found = [table.find(prefix + name) for name in names]
            columns = [column for column in found if column and column not in taken]
            if len(columns) == 4:
                boxes = np.column_stack([table.numbers(column) for column in columns])
                if names in _CORNER_AND_SIZE:
                    boxes[:, 2:] += boxes[:, :2]
                return columns, _checked(table, boxes)
    return None


def _checked(table: UserTable, boxes: Array) -> Array:
    if (inverted := np.flatnonzero((boxes[:, 2:] < boxes[:, :2]).any(1))).size:
        raise table.error(
            int(inverted[0]),
            "the box ends before it starts. For a corner and a size, name the columns x, y, "
            "width and height.",
        )
    return boxes
