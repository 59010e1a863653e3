"""FER2013's CSV, in every form: any order of `emotion`, `pixels` and `Usage`."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ferdata import delimited, limits
from ferdata.adapters.parsing import unreadable, whole
from ferdata.adapters.pixel_text import fault, parse_pixels
from ferdata.archives import Member, open_in_order
from ferdata.errors import FerdataError
from ferdata.parallel import threaded
from ferdata.progress import progress
from ferdata.store import Array

SIDE = 48
USAGES = {"training": "train", "publictest": "val", "privatetest": "test"}
_BLOCK_BYTES = 1 << 21
_ROWS_AT_ONCE = 48  # their text and its temporaries stay in the processor's cache
_PADDING = b" \t\r\n\"'"


@dataclass
class PixelTable:
    codes: list[int]
    partitions: list[str]
    pixels: Array


def partition_of(usage: str) -> str:
    if usage.lower() not in USAGES:
        raise ValueError(f"its Usage is {usage[:20]!r}, not Training, PublicTest or PrivateTest")
    return USAGES[usage.lower()]


def header_of(member: Member) -> delimited.Header | None:
    if member.size < 2 * SIDE * SIDE:
        return None
    if not member.archive.sniffs_cheaply and not member.name.lower().endswith(".csv"):
        return None
    head = member.head().decode("utf-8-sig", errors="replace")
    header = delimited.find_header(delimited.lines(head), lambda names: "pixels" in names)
    return header if header and ("emotion" in header.names or header.names == ["pixels"]) else None


def read_pixel_table(
    member: Member, header: delimited.Header, digest: Callable[[bytes], None]
) -> PixelTable:
    """Parse the file, and pass all its bytes through `digest`."""
    codes, partitions, pixels = [], [], bytearray()
    for block in threaded(partial(_parse, member, header), _blocks(member, header, digest)):
        codes += block.codes
        partitions += block.partitions
        pixels += block.pixels.data
    return PixelTable(codes, partitions, np.frombuffer(pixels, np.uint8).reshape(-1, SIDE, SIDE, 1))


def _blocks(
    member: Member, header: delimited.Header, digest: Callable[[bytes], None]
) -> Iterator[list[tuple[int, bytes]]]:
    """The numbered lines below the header, a few hundred at a time."""
    number, rest = 0, b""
    with progress("Reading pixels", member.size, "B") as bar:
        for _, stream in open_in_order([member]):
            while data := stream.read(_BLOCK_BYTES):
                digest(data)
                bar.update(len(data))
                # splitlines() is the slower, and needed only for the lone CRs of Excel on old Macs.
                lines = (
                    io.BytesIO(data).readlines()
                    if b"\n" in data
                    else data.splitlines(keepends=True)
                )
                lines[0] = rest + lines[0]
                rest = b"" if lines[-1].endswith(b"\n") else lines.pop()
                if rest.endswith(b"\r") and b"\n" not in data:
                    lines, rest = [*lines, rest], b""
                if max(map(len, [rest, *lines])) > limits.LINE_BYTES:
                    raise FerdataError(
                        f"{member.path} has a line past the limit of {limits.LINE_BYTES:,} bytes."
                    )
                yield [line for line in enumerate(lines, number + 1) if line[0] > header.line]
                number += len(lines)
    if rest and number >= header.line:
        yield [(number + 1, rest)]


def _parse(member: Member, header: delimited.Header, lines: list[tuple[int, bytes]]) -> PixelTable:
    delimiter = header.delimiter.encode()
    codes, partitions, texts, numbers = [], [], [], []
    for number, line in lines:
        cells: dict[str, Any] = {}
        rest = line
        for name in header.names:
            cell, _, rest = rest.partition(delimiter)
            cells[name] = cell.strip(_PADDING)
        if not any(cells.values()):
            continue
        try:
            if rest.strip(_PADDING + delimiter):
                raise ValueError(f"it has more than the header's {len(header.names)} cells")
            partitions.append(
                partition_of(cells["usage"].decode(errors="replace")) if "usage" in cells else ""
            )
            codes.append(whole(cells["emotion"].decode(errors="replace"), range(8)))
        except ValueError as error:
            raise unreadable(
                member, line, ValueError(fault(cells["pixels"], SIDE * SIDE) or error), number
            ) from error
        texts.append(cells["pixels"])
        numbers.append(number)
    pixels = np.empty((len(texts), SIDE * SIDE), np.uint8)
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        if (parsed := parse_pixels(texts[rows], SIDE * SIDE)) is None:
            faults = (
                (number, fault(text, SIDE * SIDE))
                for number, text in zip(numbers, texts, strict=True)
            )
            number, why = next(found for found in faults if found[1])
            raise unreadable(member, b"?", ValueError(why), number)
        pixels[rows] = parsed
    return PixelTable(codes, partitions, pixels)
