"""Lists with an image's name and its labels on each line, as the RAF datasets have them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from ferdata import delimited
from ferdata.adapters.parsing import conflict, parsing, read_labels, unreadable, whole
from ferdata.archives import Member

Parse = Callable[[list[str]], Any]


def read_entries(members: list[Member], stem: re.Pattern[str], parse: Parse) -> dict[str, Any]:
    """What follows each image's name in some lists, which must agree."""
    entries: dict[str, Any] = {}
    source: dict[str, Member] = {}
    for member, data in read_labels(members):
        for line, id_, cells in _named_lines(member, data, stem):
            with parsing(member, line=line):
                value = parse(cells)
            if entries.setdefault(id_, value) != value:
                raise conflict(source[id_], member)
            source[id_] = member
    return entries


def parse_code(allowed: range, cells: list[str]) -> int:
    if len(cells) != 1:
        raise ValueError("it does not hold an image's name and one code")
    return whole(cells[0], allowed)


def parse_shares(count: int, cells: list[str]) -> list[float]:
    shares = [float(cell) for cell in cells]
    if len(shares) != count or not all(0 <= share <= 1 for share in shares):
        raise ValueError(f"it does not hold {count} shares from 0 to 1, with decimal points")
    return shares


def _named_lines(
    member: Member, data: bytes, stem: re.Pattern[str]
) -> Iterator[tuple[int, str, list[str]]]:
    started = False  # a header or a title may stand above the first name
    for number, line in enumerate(delimited.lines(delimited.as_text(data, member.path)), 1):
        cells = re.findall(r"[^\s,;|\"]+", line)
        at = next((index for index, cell in enumerate(cells) if stem.search(cell)), None)
        if at is not None:
            started = True
            yield number, stem.findall(cells[at])[-1].lower(), cells[at + 1 :]
        elif cells and started:
            raise unreadable(member, data, ValueError("it names no image"), number)
    if not started:
        raise unreadable(member, data, ValueError("it names no image"))
