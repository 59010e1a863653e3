"""Grey levels written as decimal text, parsed by arithmetic on whole blocks of bytes."""

from collections.abc import Sequence

import numpy as np

from ferdata.store import Array


def parse_pixels(rows: Sequence[bytes], width: int) -> Array | None:
    """`width` numbers from 0 to 255 out of each row, or None if any row holds something else."""
    text = np.frombuffer(b" ".join([b"  ", *rows, b""]), np.uint8)
    digits = text - np.uint8(ord("0"))
    is_digit = digits < 10
    if np.count_nonzero(is_digit) + np.count_nonzero(text == ord(" ")) != len(text):
        return None
    mask = is_digit.view(np.uint8)
    digits *= mask
    # Each position is taken for the last digit of a number; the positions that really are get
    # picked below.
    ones, pairs = digits[3:-1], mask[2:-2] & mask[3:-1]
    value = digits[1:-3] * pairs
    value *= 10
    value += digits[2:-2]
    too_long = pairs & mask[1:-3] & mask[:-4]
    if too_long.any() or ((value + (ones > 5)) * pairs).max(initial=0) > 25:
        return None
    value *= 10
    value += ones
    ends = np.flatnonzero(is_digit[3:-1] > is_digit[4:])
    row_ends = np.cumsum([len(row) + 1 for row in rows], dtype=np.intp)
    if (np.diff(np.searchsorted(ends, row_ends - 1), prepend=0) != width).any():
        return None
    return value.take(ends, mode="wrap").reshape(len(rows), width)


def fault(row: bytes, width: int) -> str | None:
    """What is wrong with one row, in words."""
    words = [word for word in row.split(b" ") if word]
    for word in words:
        if not (word.isdigit() and len(word) <= 3 and int(word) <= 255):
            return f"{word[:20].decode(errors='replace')!r} is no grey level from 0 to 255"
    return None if len(words) == width else f"it has {len(words):,} pixels, not {width:,}"
