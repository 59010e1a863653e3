"""RAF-DB: crowd-labelled web photos. Its basic and compound sets differ in their names' digits."""

import re
from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ferdata import limits
from ferdata.adapters.class_folders import (
    CLASS_OR_NUMBER,
    OTHER_IMAGES,
    read_class_folders,
    read_other_images,
    require_one_copy,
)
from ferdata.adapters.contract import COPY, IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.name_lists import parse_code, parse_shares, read_entries
from ferdata.adapters.parsing import numbers, points, whole
from ferdata.adapters.samples import Samples
from ferdata.archives import Member, read_in_order, wrong_content
from ferdata.errors import ArchiveError, FerdataError, ImageError, UnusableError
from ferdata.images import probe
from ferdata.vocabulary import CODES, EXPRESSIONS
from ferdata.wording import some

_NATIVE = [
    CODES[name]
    for name in ("surprise", "fear", "disgust", "happiness", "sadness", "anger", "neutral")
]
_COMPOUND_CLASSES = 11
_ANY_STEM = re.compile(r"\b(?:train|test)_\d+", re.IGNORECASE)
_CROP_SIDE, _IMAGES_TO_TELL = 100, 8


def _patterns(stem: str) -> dict[str, Pattern]:
    listed = re.compile(rf"\b{stem}(?!\d)".encode(), re.IGNORECASE).search
    other_folder = f"(?!{CLASS_OR_NUMBER}$)[^/]*"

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
    elif request.release == "other-folders":
        return read_other_images(parts["other images"], request.manifest)
    else:
        samples = _read_folders(parts, request)
    samples.add_text("samples/partition", lambda id_: id_.partition("_")[0])
    _read_annotations(samples, parts, "geometry/" if kind == "original" else "geometry/original_")
    if parts["distribution"]:
        shares = samples.add("labels/vote_shares", np.float32, len(_NATIVE))
        for id_, values in read_entries(
            parts["distribution"], _ANY_STEM, partial(parse_shares, len(_NATIVE))
        ).items():
            if id_ in samples.row:
                shares[samples.row[id_]] = values
    return samples


def _read_official(parts: Parts, request: Request, compound: bool) -> Samples:
    if not parts["list"]:
        raise UnusableError("RAF-DB's label list is missing. Add EmoLabel/list_patition_label.txt.")
    kind = request.options["images"]
    other = "aligned" if kind == "original" else "original"
    images: dict[str, list[Member]] = {"aligned": list(parts["aligned"]), "original": []}
    for members in _by_folder(parts["original"]).values():
        are_crops = _are_renamed_crops(members, beside_crops=bool(parts["aligned"]))
        images["aligned" if are_crops else "original"] += members
    if images[other] and not images[kind] and not request.labels_only:
        raise FerdataError(
            f"RAF-DB's {kind} images are missing. Add Image/{kind}.zip, "
            f"or use the others with --images {other}."
        )
    samples = _read_lists(parts["list"], compound)
    chosen = _released_crops(samples, images[kind]) if kind == "aligned" else images[kind]
    samples.add_files(chosen, _id)
    return samples


def _by_folder(members: list[Member]) -> dict[str, list[Member]]:
    folders = defaultdict(list)
    for member in members:
        folders[member.path.split("/")[-2].lower()].append(member)
    return folders


def _are_renamed_crops(members: list[Member], beside_crops: bool) -> bool:
    """Crops have the photos' names once `_aligned` is cut off. Photos differ in size."""
    folder = members[0].path.split("/")[-2].lower()
    if re.search("align|crop", folder):
        return True
    if "origin" in folder and beside_crops:
        return False
    sizes = set()
    for _, data in read_in_order(members[:_IMAGES_TO_TELL], limits.IMAGE_BYTES):
        with suppress(ImageError):
            sizes.add(probe(data)[:2])
    if "origin" in folder:
        return sizes == {(_CROP_SIDE, _CROP_SIDE)}
    return len(sizes) == 1 and all(height == width for height, width in sizes)


def _released_crops(samples: Samples, crops: list[Member]) -> list[Member]:
    """Those with the released names and folder or, failing them, someone's own."""
    redone = re.compile(r"align\w*[_-]\w+|re-?align\w*|\w*crop\w*")
    released, others = list[Member](), list[Member]()
    for folder, members in _by_folder(crops).items():
        for member in members:
            is_released = "_aligned" in member.basename.lower() and not redone.fullmatch(folder)
            (released if is_released else others).append(member)
    if others:
        folders = some(list(_by_folder(others)))
        verdict = "are left out" if released else "stand in for the released ones"
        samples.notes.append(f"The crops in {folders} were renamed or aligned anew, and {verdict}.")
        samples.is_repackaged = not released
    return released or others


def _read_folders(parts: Parts, request: Request) -> Samples:
    images, lists = parts["class folders"], list(parts["list"])
    # Kaggle's copy has a table for each partition. Without one of them, the folders say the labels.
    tabled = {member.basename[:4].lower() for member in parts["tables"]}
    if tabled >= {_id(image)[:4] for image in images}:
        lists += parts["tables"]
    if lists:
        require_one_copy(images, request.manifest)
        samples = _read_lists(lists, compound=False)
        samples.add_files(images, _id)
        return samples
    samples = read_class_folders(images, _id, request.manifest)
    expression = samples.columns["labels/expression"].tolist()
    if others := sorted(EXPRESSIONS[code] for code in set(expression) - set(_NATIVE)):
        raise FerdataError(
            f"This copy has a folder for {some(others)}, which is no class of RAF-DB."
        )
    codes = [_NATIVE.index(code) + 1 for code in expression]
    samples.add("labels/native_code", np.int8)[:] = codes
    return samples


def _id(member: Member) -> str:
    return "_".join(re.split(r"[_.]", member.basename.lower())[:2])


def _read_lists(members: list[Member], compound: bool) -> Samples:
    allowed = range(1, 1 + (_COMPOUND_CLASSES if compound else len(_NATIVE)))
    codes = read_entries(members, _ANY_STEM, partial(parse_code, allowed))
    samples = Samples(codes)
    native = samples.add("labels/native_code", np.int8)
    native[:] = [codes[id_] for id_ in samples.ids]
    if compound:
        samples.columns["labels/compound"] = native - 1
    else:
        samples.columns["labels/expression"] = np.array(_NATIVE, np.int8)[native - 1]
    return samples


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
        "class folders": Pattern(
            f"{_BASIC_STEM}(?:_aligned)?{IMAGE}", CLASS_OR_NUMBER, class_folders="these names"
        ),
        "other images": OTHER_IMAGES,
        "tables": Pattern(rf"(?:train|test)_labels{COPY}\.csv", test=_BASIC_PATTERNS["list"].test),
    },
    partial(read, compound=False),
)
COMPOUND = Adapter(_patterns(r"(?:train_\d{4}|test_\d{3})"), partial(read, compound=True))
