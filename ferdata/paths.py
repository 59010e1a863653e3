"""Paths as callers give them."""

import os
from collections.abc import Iterable
from pathlib import Path

from ferdata.errors import ArgumentError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


def as_path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise ArgumentError(f"A path is needed here, not a {type(given).__name__}.")
    if not os.fspath(given) or "\0" in os.fspath(given):
        raise ArgumentError(f"{given!r} is no path.")
    return Path(given).expanduser()


def as_paths(given: Paths) -> list[Path]:
    if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable):
        return [as_path(given)]
    return [as_path(each) for each in given]
