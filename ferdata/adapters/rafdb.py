"""RAF-DB: crowd-labelled web photos. Its basic and compound sets differ in their names' digits."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ferdata import delimited
from ferdata.adapters.class_folders import CLASS, folder_name, read_class_folders
from ferdata.adapters.contract import COPY, IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.parsing import (
    conflict,
    numbers,
    parsing,
    points,
    read_labels,
    unreadable,
    whole,
)
from ferdata.adapters.samples import Samples
from ferdata.archives import Member, wrong_content
from ferdata.errors import ArchiveError, FerdataError, UnusableError
from ferdata.vocabulary import CODES

_NATIVE = [
    CODES[name]
    for name in ("surprise", "fear", "disgust", "happiness", "sadness", "anger", "neutral")
]
_COMPOUND_CLASSES = 11
_ANY_STEM = re.compile(r"\b(?:train|test)_\d+", re.IGNORECASE)
_CLASS_FOLDER = rf"(?:\d|{CLASS})"


def _patterns(stem: str) -> dict[str, Pattern]:
    listed = re.compile(rf"\b{stem}(?!\d)".encode(), re.IGNORECASE).search
    other_folder = f"(?!{_CLASS_FOLDER}$)[^/]*"

    def lists_stems(member: Member) -> bool:
        if what := wrong_content(head := member.head()):
            raise ArchiveError(f"{member.path} is {what}.")
        return listed(head) is not None

    return {
        # Only these two names: noisy lists of the same format are often kept beside the real one.
        "list": Pattern(rf"list_par?tition_label{COPY}\.txt", test=lists_stems),
        "aligned": Pattern(f"{stem}_aligned{IMAGE}", other_folder),
        "original": Pattern(stem + IMAGE, other_folder),
        "manual": Pattern(rf"{stem}_manu_attri\.txt"),
        "auto": Pattern(rf"{stem}_auto_attri\.txt"),
        "boxes": Pattern(rf"{stem}_boundingbox\.txt"),
    }


def read(parts: Parts, request: Request, *, compound: bool) -> Samples:
    kind = request.options["images"]
    if request.release == "official":
        samples = _read_official(parts, request, compound)
    elif kind == "original":
        raise FerdataError(
            "This copy of RAF-DB has aligned images only. Leave out --images original."
        )
    else:
        samples = _read_folders(parts, request)
    samples.images_are_usual = kind == "aligned"
    samples.add_text("samples/partition", lambda id_: id_.partition("_")[0])
    _read_annotations(samples, parts, "geometry/" if kind == "original" else "geometry/original_")
    if parts["distribution"]:
        shares = samples.add("labels/vote_shares", np.float32, len(_NATIVE))
        for id_, values in _entries(parts["distribution"], _parse_shares).items():
            if id_ in samples.row:
                shares[samples.row[id_]] = values
    return samples


def _read_official(parts: Parts, request: Request, compound: bool) -> Samples:
    if not parts["list"]:
        raise UnusableError("RAF-DB's label list is missing. Add EmoLabel/list_patition_label.txt.")
    kind = request.options["images"]
    other = "aligned" if kind == "original" else "original"
    if parts[other] and not parts[kind] and not request.labels_only:
        raise FerdataError(
            f"RAF-DB's {kind} images are missing. Add Image/{kind}.zip, "
            f"or use the others with --images {other}."
        )
    samples = _read_lists(parts["list"], compound)
    samples.add_files(parts[kind], _id)
    return samples


def _read_folders(parts: Parts, request: Request) -> Samples:
    images, lists = parts["class folders"], list(parts["list"])
    # Kaggle's copy has a table for each partition. Without one of them, the folders say the labels.
    tabled = {member.basename[:4].lower() for member in parts["tables"]}
    if tabled >= {_id(image)[:4] for image in images}:
        lists += parts["tables"]
    if lists:
        samples = _read_lists(lists, compound=False)
        samples.add_files(images, _id)
        return samples
    samples = read_class_folders(images, _id, _folder_codes(images, request))
    codes = [_NATIVE.index(code) + 1 for code in samples.columns["labels/expression"]]
    samples.add("labels/native_code", np.int8)[:] = codes
    return samples


def _id(member: Member) -> str:
    return "_".join(re.split(r"[_.]", member.basename.lower())[:2])


def _read_lists(members: list[Member], compound: bool) -> Samples:
    allowed = range(1, 1 + (_COMPOUND_CLASSES if compound else len(_NATIVE)))

    def parse(cells: list[str]) -> int:
        if len(cells) != 1:
            raise ValueError("it does not hold an image's name and one code")
        return whole(cells[0], allowed)

    codes = _entries(members, parse)
    samples = Samples(codes)
    native = samples.add("labels/native_code", np.int8)
    native[:] = [codes[id_] for id_ in samples.ids]
    if compound:
        samples.columns["labels/compound"] = native - 1
    else:
        samples.columns["labels/expression"] = np.array(_NATIVE, np.int8)[native - 1]
    return samples


def _parse_shares(cells: list[str]) -> list[float]:
    shares = [float(cell) for cell in cells]
    if len(shares) != len(_NATIVE) or not all(0 <= share <= 1 for share in shares):
        raise ValueError(f"it does not hold {len(_NATIVE)} shares from 0 to 1, with decimal points")
    return shares


def _entries(members: list[Member], parse: Callable[[list[str]], Any]) -> dict[str, Any]:
    """What follows each image's name in some lists, which must agree."""
    entries: dict[str, Any] = {}
    source: dict[str, Member] = {}
    for member, data in read_labels(members):
        for line, id_, cells in _named_lines(member, data):
            with parsing(member, line=line):
                value = parse(cells)
            if entries.setdefault(id_, value) != value:
                raise conflict(source[id_], member)
            source[id_] = member
    return entries


def _named_lines(member: Member, data: bytes) -> Iterator[tuple[int, str, list[str]]]:
    started = False  # a header or a title may stand above the first name
    for number, line in enumerate(delimited.lines(delimited.as_text(data, member.path)), 1):
        cells = re.findall(r"[^\s,;|\"]+", line)
        at = next((index for index, cell in enumerate(cells) if _ANY_STEM.search(cell)), None)
        if at is not None:
            started = True
            yield number, _ANY_STEM.findall(cells[at])[-1].lower(), cells[at + 1 :]
        elif cells and started:
            raise unreadable(member, data, ValueError("it names no image"), number)
    if not started:
        raise unreadable(member, data, ValueError("it names no image"))


def _folder_codes(images: list[Member], request: Request) -> dict[str, int]:
    """The folders' classes: by name, by Kaggle's numbers 1 to 7, or by their published sizes."""
    sizes = Counter(
        folder for folder, _ in {(folder_name(member), _id(member)) for member in images}
    )
    if all(CODES.get(folder) in _NATIVE for folder in sizes):
        return CODES
    by_size = {
        size: CODES[name]
        for name, size in request.manifest.counts("official").by["expression"].items()
    }
    if sorted(sizes.values()) == sorted(by_size):
        return {folder: by_size[size] for folder, size in sizes.items()}
    official = {str(number): code for number, code in enumerate(_NATIVE, 1)}
    if set(sizes) == set(official):
        return official
    raise FerdataError(
        f"This copy of RAF-DB has the folders {', '.join(sorted(sizes))}. Projects number the "
        "classes in "
        "different orders, so their meaning is ambiguous. Add list_patition_label.txt, or name "
        "the folders."
    )


def _read_annotations(samples: Samples, parts: Parts, geometry: str) -> None:
    """Points and boxes belong to the original images, and are named so beside the aligned ones."""
    if parts["manual"]:
        attributes = [
            samples.add(f"attributes/{name}", np.int8) for name in ("gender", "race", "age")
        ]
        landmarks = samples.add(f"{geometry}landmarks", np.float32, 5, 2)
        samples.fill(parts["manual"], _id, _parse_manual, landmarks, *attributes)
    if parts["auto"]:
        landmarks = samples.add(f"{geometry}auto_landmarks", np.float32, 37, 2)
        samples.fill(parts["auto"], _id, _parse_auto, landmarks)
    if parts["boxes"]:
        box = samples.add(f"{geometry}box", np.float32, 4)
        samples.fill(
            parts["boxes"],
            _id,
            lambda data, member: [points(numbers(data, member), 2).ravel()],
            box,
        )
    elif parts["manual"]:
        samples.notes.append(
            "There are no boxes: this is version 1.0, or boundingbox.zip is missing."
        )


def _parse_manual(data: bytes, member: Member) -> list[Any]:
    *landmarks, gender, race, age = numbers(data, member)
    return [
        points(landmarks, 5),
        whole(gender, range(3)),
        whole(race, range(3)),
        whole(age, range(5)),
    ]


def _parse_auto(data: bytes, member: Member) -> list[Any]:
    values = numbers(data, member)
    return [points(values, 37) if values else np.nan]  # the detector may have found no face


_BASIC_STEM = r"(?:train_\d{5}|test_\d{4})"
_BASIC_PATTERNS = _patterns(_BASIC_STEM)
BASIC = Adapter(
    _BASIC_PATTERNS
    | {
        "distribution": Pattern(rf"distribution_basic{COPY}\.txt"),
        "class folders": Pattern(f"{_BASIC_STEM}(?:_aligned)?{IMAGE}", _CLASS_FOLDER),
        "tables": Pattern(rf"(?:train|test)_labels{COPY}\.csv", test=_BASIC_PATTERNS["list"].test),
    },
    partial(read, compound=False),
)
COMPOUND = Adapter(_patterns(r"(?:train_\d{4}|test_\d{3})"), partial(read, compound=True))
