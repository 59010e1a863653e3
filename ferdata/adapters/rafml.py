"""RAF-ML, RAF-AU and RAF-CE: three sets of labels for one pool of web faces, joined by name."""

import re
from functools import partial
from typing import Any

import numpy as np

from ferdata.adapters.contract import COPY, IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.name_lists import Parse, parse_code, parse_shares, read_entries
from ferdata.adapters.parsing import whole
from ferdata.adapters.samples import Samples
from ferdata.errors import UnusableError
from ferdata.wording import counted

_STEM = re.compile(r"\b\d{4}(?=(?:_aligned)?\.[a-z]{3}\b)", re.IGNORECASE)
_CLASSES, _COMPOUND_CLASSES = 6, 14
_PARTITIONS = ("train", "test", "val")  # in the order of their codes
_UNIT_CODE = re.compile(r"[a-z]{0,2}(\d{1,2})[a-z]?", re.IGNORECASE)  # with the side that shows it


def _parse_flags(cells: list[str]) -> list[int]:
    if len(cells) != _CLASSES:
        raise ValueError(f"it does not hold {_CLASSES} flags")
    return [whole(cell, range(2)) for cell in cells]


def _parse_units(cells: list[str]) -> str:
    codes = "".join(cells)
    if codes.lower() != "null" and not all(map(_UNIT_CODE.fullmatch, codes.split("+"))):
        raise ValueError("it does not hold action units joined by +, or null")
    return codes


_LISTS: dict[str, Parse] = {
    "distribution": partial(parse_shares, _CLASSES),
    "multilabel": _parse_flags,
    "partitions": partial(parse_code, range(2)),
    "au list": _parse_units,
    "ce classes": partial(parse_code, range(_COMPOUND_CLASSES)),
    "ce partitions": partial(parse_code, range(3)),
    "ce au list": _parse_units,
}


def _everyday(name: str) -> Pattern:
    """Other downloads have files of these names too."""
    return Pattern(
        rf"{name}{COPY}\.txt",
        test=lambda member: _STEM.search(member.head().decode(errors="replace")) is not None,
    )


PATTERNS = {
    "distribution": _everyday("distribution"),
    "multilabel": _everyday("multilabel"),
    "partitions": _everyday("par?tition_label"),
    "au list": Pattern(rf"rafau_label{COPY}\.txt"),
    "ce classes": Pattern(rf"rafce_emolabel{COPY}\.txt"),
    "ce partitions": Pattern(rf"rafce_partition{COPY}\.txt"),
    "ce au list": Pattern(rf"rafce_aulabel{COPY}\.txt"),
    "aligned": Pattern(rf"\d{{4}}_aligned{IMAGE}"),
}


def read(parts: Parts, request: Request) -> Samples:
    lists = {part: read_entries(parts[part], _STEM, parse) for part, parse in _LISTS.items()}
    if not any(lists.values()):
        raise UnusableError("RAF-ML's labels are missing. Add EmoLabel/distribution.txt.")
    samples = Samples(id_ for entries in lists.values() for id_ in entries)
    samples.add_files(parts["aligned"], lambda member: member.basename[:4])

    def add(part: str, path: str, dtype: Any, *shape: int) -> None:
        if entries := lists[part]:
            rows = [samples.row[id_] for id_ in entries]
            samples.add(path, dtype, *shape)[rows] = list(entries.values())

    add("distribution", "labels/vote_shares", np.float32, _CLASSES)
    add("multilabel", "labels/multilabel", np.int8, _CLASSES)
    add("ce classes", "labels/compound", np.int8)
    add("partitions", "attributes/rafml_partition", np.int8)
    if codes := lists["ce partitions"] or lists["partitions"]:
        whose = "RAF-CE's" if lists["ce partitions"] else "RAF-ML's own"
        samples.notes.append(f"The partitions are {whose}.")
        samples.add_text(
            "samples/partition", lambda id_: _PARTITIONS[codes[id_]] if id_ in codes else ""
        )
    _add_action_units(samples, lists["au list"], lists["ce au list"], request)
    return samples


def _add_action_units(
    samples: Samples, earlier: dict[str, str], later: dict[str, str], request: Request
) -> None:
    if not (codes := earlier | later):
        return
    present = {id_: _units(own) for id_, own in codes.items()}
    known = request.manifest.columns["labels/au_presence"].action_units
    units = sorted(set(known).union(*present.values()))
    column = samples.add("labels/au_presence", np.int8, len(units))
    for id_, own in present.items():
        column[samples.row[id_]] = [unit in own for unit in units]
    samples.attributes["labels/au_presence"] = {"action_units": units}
    samples.add_text("attributes/au_codes", lambda id_: codes.get(id_, ""))
    if differing := sum(_units(own) != present[id_] for id_, own in earlier.items()):
        samples.notes.append(
            f"RAF-AU and RAF-CE give {counted(differing, 'image')} different action units. "
            "RAF-CE's are stored."
        )


def _units(codes: str) -> set[int]:
    return set(map(int, re.findall(r"\d+", codes)))


ADAPTER = Adapter(PATTERNS, read)
