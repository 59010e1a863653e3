"""Reading label files, and saying what is wrong with one."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ferdata import limits
from ferdata.archives import Member, read_in_order, wrong_content
from ferdata.delimited import as_text, decimal
from ferdata.errors import FerdataError
from ferdata.progress import progress
from ferdata.store import Array

BAD_CONTENT = (ValueError, LookupError, OverflowError, TypeError, AttributeError, RecursionError)
_DECIMAL_COMMA = re.compile(r"\d,\d[\deE+-]*[ \t;]+-?\d")  # as something else parts the numbers
_TITLES = re.compile(r"\A(?:\s*+[^\s\d.+-][^\r\n]*+[\r\n]++)*(?=\s*+[\d.+-])")


def read_labels(
    members: Iterable[Member], most: int = limits.LIST_BYTES
) -> Iterator[tuple[Member, bytes]]:
    members = list(members)
    with progress("Reading labels", len(members)) as bar:
        for item in read_in_order(members, most):
            yield item
            bar.update()


def numbers(data: bytes, member: Member) -> list[float]:
    """All the numbers in a text file, however they are spaced."""
    return [float(word) for word in _spaced(data, member).split()]


def pairs(data: bytes, member: Member, what: str) -> Array:
    """The two numbers of each line."""
    text = _spaced(data, member)
    values = [float(word) for word in text.split()]
    if not values or len(values) != 2 * sum(map(bool, map(str.strip, text.splitlines()))):
        raise ValueError(f"it does not hold {what} on each line")
    return np.reshape(values, (-1, 2))


def _spaced(data: bytes, member: Member) -> str:
    """Without titles and quotes, and with spaces between the numbers."""
    text = as_text(data, member.path).replace('"', "")
    text = decimal(text) if _DECIMAL_COMMA.search(text, 0, 200) else text
    return _TITLES.sub("", text.replace(",", " ").replace(";", " "), 1)


def whole(number: float | str, allowed: range) -> int:
    if float(number) not in allowed:
        raise ValueError(
            f"{number} stands where a whole number from {allowed[0]} to {allowed[-1]} belongs"
        )
    return int(float(number))


def points(values: Any, count: int) -> Array:
    if np.size(values) != 2 * count:
        raise ValueError(f"it has {np.size(values)} numbers where {count} points have {2 * count}")
    return np.reshape(values, (count, 2))


@contextmanager
def parsing(member: Member, data: bytes = b"?", line: int | None = None) -> Iterator[None]:
    """Turn a failure to parse into a message that names the file."""
    try:
        yield
    except BAD_CONTENT as error:
        raise unreadable(member, data, error, line) from error


def unreadable(
    member: Member, data: bytes, error: Exception, line: int | None = None
) -> FerdataError:
    if what := wrong_content(data[:512]):
        return FerdataError(f"{member.path} is {what}.")
    where = f"{member.path}, line {line}," if line else member.path
    why = f"{error} is missing" if isinstance(error, KeyError) else str(error)
    return FerdataError(f"{where} is cut short or altered: {why[:200]}. Get the file again.")


def conflict(one: Member, other: Member) -> FerdataError:
    return FerdataError(
        f"{one.path} and {other.path} describe the same sample, but differ. "
        "They belong to different copies or versions: give only one."
    )
