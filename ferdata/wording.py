"""Small helpers for ids and messages."""

import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

_WIDTH = 100
_NUMBER = re.compile(r"0*([0-9]+)")


def natural(text: str) -> str:
    """A sort key under which numbers compare by value: `train/9` comes before `train/10`."""
    # Each number gets its count of digits in front. The text itself settles ties.
    return _NUMBER.sub(lambda number: f"0{chr(len(number[1]))}{number[1]}", text) + "\0" + text


def some(items: Collection[object], most: int = 3) -> str:
    """`a, b, c and 12 more`."""
    shown = ", ".join(map(str, islice(items, most)))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """The lines of an indented table. A column that holds numbers is set to the right."""
    columns = []
    for column in zip(*rows, strict=True):
        cells = [f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in column]
        width = max(map(len, cells))
        justify = str.rjust if isinstance(column[-1], int) else str.ljust
        columns.append([justify(cell, width) for cell in cells])
    return ["  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def layout(fields: list[tuple[str, str]]) -> Iterator[str]:
    """Indented lines of a name and its wrapped text."""
    for name, text in fields:
        first = f"  {name:<12}"
        yield textwrap.fill(
            text,
            _WIDTH,
            initial_indent=first,
            subsequent_indent=" " * len(first),
            break_long_words=False,
            break_on_hyphens=False,
        )
