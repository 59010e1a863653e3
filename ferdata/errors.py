"""The errors that a user can cause and mend. Each message says what was found and what to do."""

from collections.abc import Collection
from numbers import Integral, Real


class FerdataError(Exception):
    """Base of every error that ferdata raises on purpose."""


class ArgumentError(FerdataError, TypeError):
    """An argument is not of a kind that the function takes."""


class RowError(FerdataError, IndexError):
    """A position, mask or id does not fit the rows that it should choose from."""


class ArchiveError(FerdataError):
    """A download is cut, damaged, locked or not what its name says."""


class ImageError(FerdataError):
    """An image does not decode."""


class SizeError(FerdataError):
    """Images of different sizes were asked to share one array."""


class UnusableError(FerdataError):
    """Files that resemble a dataset but can never be converted, such as an unlabelled test set."""


class PartialCopyError(FerdataError):
    """A copy lacks the rows or the labels that a protocol was published on."""


def require_whole(name: str, value: object, smallest: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < smallest:
        raise FerdataError(f"{name} is a whole number of {smallest} or more, not {value!r}.")


def require_between(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise FerdataError(f"{name} is a number from {low:g} to {high:g}, not {value!r}.")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise FerdataError(f"The {name} {value!r} is unknown. Choose from {', '.join(choices)}.")


def require_flags(**flags: object) -> None:
    """Python would take 0.1, or the text "false", for true."""
    for name, value in flags.items():
        if value not in (True, False):
            raise FerdataError(f"{name} is True or False, not {value!r}.")
