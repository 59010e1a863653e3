"""The 8-label release and AffectNet+: numbered images, each with annotation files of its own."""

import io
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib import format as npy

from ferdata.adapters.contract import Parts, Pattern, Request
from ferdata.adapters.parsing import points, whole
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError, UnusableError
from ferdata.store import Array
from ferdata.vocabulary import EXPRESSIONS

_SETS = {
    "train_set": "train",
    "val_set": "val",
    "validation_set": "val",
    "no_human_annotated": "auto",
}
_RENAMED_SET = "dataset"  # a copy of the validation set circulates under this name
_VALIDATION_IDS = 5500
_PLUS_SET = "human_annotated/train_set|validation_set"

PATTERNS = {
    "images": Pattern(r"\d+\.jpg", "(?<!human_annotated/)(?:train_set|val_set)/images"),
    "arrays": Pattern(
        r"\d+_(?:exp|val|aro|lnd)\.npy", f"(?:train_set|val_set|{_RENAMED_SET})/annotations"
    ),
    "renamed images": Pattern(r"\d+\.jpg", f"{_RENAMED_SET}/images"),
    "plus images": Pattern(r"\d+\.jpg", f"(?:{_PLUS_SET})/images"),
    "plus labels": Pattern(r"\d+\.json", "(?:train_set|validation_set)/annotations"),
    "auto plus images": Pattern(r"\d+\.jpg", "no_human_annotated/images"),
    "auto plus labels": Pattern(r"\d+\.json", "no_human_annotated/annotations"),
}


def read_8_labels(parts: Parts, request: Request) -> Samples:
    arrays, ids, shared = defaultdict(list), {}, dict[str, str]()
    for member in parts["arrays"]:
        arrays[member.name[-7:-4].lower()].append(member)
        ids[member] = shared.setdefault(id_ := _id(member), id_)
    if not arrays["exp"]:
        raise UnusableError(
            "AffectNet's annotations (N_exp.npy) are missing. Give train_set.tar and val_set.tar."
        )
    renamed = [member for member in arrays["exp"] if _set(member) == _RENAMED_SET]
    if any(int(ids[member][4:]) >= _VALIDATION_IDS for member in renamed):
        raise FerdataError(
            f"Which set {renamed[0].path} is in is unclear. Name its folder train_set or val_set."
        )
    samples = _numbered(map(ids.__getitem__, arrays["exp"]))
    if renamed:
        samples.notes.append(
            "The folder `Dataset` was taken for the validation set, as its ids suggest."
        )
    samples.add_files(parts["images"] + (parts["renamed images"] if renamed else []), _id)
    columns = {
        "exp": samples.add("labels/expression", np.int8),
        "val": samples.add("labels/valence", np.float32),
        "aro": samples.add("labels/arousal", np.float32),
        "lnd": samples.add("geometry/landmarks", np.float32, 68, 2),
    }
    parsers: dict[str, Callable[[bytes, Member], list[Any]]] = {
        "exp": lambda data, _: [whole(_load(data).item(), range(len(EXPRESSIONS)))],
        "val": lambda data, _: [float(_load(data).item())],
        "aro": lambda data, _: [float(_load(data).item())],
        "lnd": lambda data, _: [points(_load(data), 68)],
    }
    for kind, column in columns.items():
        samples.fill(arrays[kind], ids.__getitem__, parsers[kind], column)
    return samples


def read_plus(parts: Parts, request: Request) -> Samples:
    labels = parts["plus labels"] + (
        parts["auto plus labels"] if request.wants("machine_labels") else []
    )
    if not labels:
        raise UnusableError(
            "The human_annotated part of AffectNet+ is missing. Put all the zip parts in one "
            "folder; "
            "the no_human_annotated part comes only with --machine-labels."
        )
    samples = _numbered(map(_id, labels))
    # Without its parent folder, train_set/images is named as in the 8-label release.
    images = parts["plus images"] + ([] if parts["arrays"] else parts["images"])
    samples.add_files(
        images + (parts["auto plus images"] if request.wants("machine_labels") else []), _id
    )
    keys = {
        name: request.manifest.columns[f"attributes/{name}"].classes
        for name in ("gender", "race", "pose")
    }

    def parse(data: bytes, member: Member) -> list[Any]:
        record = json.loads(data)
        meta = (
            record["meta-data"]
            if _set(member) != "no_human_annotated"
            else record.get("meta-data", {})
        )
        label = (
            record["human-label"]
            if _set(member) != "no_human_annotated"
            else record.get("human-label")
        )
        few_points = meta.get("landmark-29")
        return [
            -1 if label is None else whole(label, range(len(EXPRESSIONS))),
            int(record["subset"]) if record.get("subset") in (0, 1, 2, "0", "1", "2") else -1,
            np.reshape(scores, 8)
            if isinstance(scores := record.get("soft-label"), list) and scores
            else np.nan,
            *(meta.get(name) for name in ("valence", "arousal", "age")),  # None is stored as NaN
            points(meta["landmark-68"], 68) if meta.get("landmark-68") else np.nan,
            points(few_points, 29) if np.size(few_points) == 58 else np.nan,
            *([(meta.get(name) or {}).get(key) for key in own] for name, own in keys.items()),
        ]

    columns = [
        samples.add("labels/expression", np.int8),
        samples.add("labels/subset", np.int8),
        samples.add("labels/soft_labels", np.float32, 8),
        *(
            samples.add(path, np.float32)
            for path in ("labels/valence", "labels/arousal", "attributes/age")
        ),
        samples.add("geometry/landmarks", np.float32, 68, 2),
        samples.add("geometry/landmarks_29", np.float32, 29, 2),
        *(samples.add(f"attributes/{name}", np.float32, len(own)) for name, own in keys.items()),
    ]
    samples.fill(labels, _id, parse, *columns)
    return samples


def _numbered(ids: Iterable[str]) -> Samples:
    samples = Samples(ids)
    samples.add_text("samples/partition", lambda id_: id_.partition("/")[0])
    return samples


def _set(member: Member) -> str:
    return member.name.rsplit("/", 3)[-3].lower()


def _id(member: Member) -> str:
    """Numbers restart in each set."""
    *_, folder, _, file = member.name.rsplit("/", 3)
    return f"{_SETS.get(folder.lower(), 'val')}/{file.partition('.')[0].partition('_')[0]}"


def _load(data: bytes) -> Array:
    """A flat array from a .npy file. `np.load` takes twenty times as long over each header."""
    start = data.index(b"\n", 10) + 1
    dtype, count = _layout(data[:start])
    return np.frombuffer(data, dtype, count, start)


@lru_cache(256)
def _layout(header: bytes) -> tuple[np.dtype[Any], int]:
    file = io.BytesIO(header)
    read = (
        npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    )
    try:
        shape, transposed, dtype = read(file)
    except Exception as error:  # it is parsed as Python, with all of that parser's errors
        raise ValueError("its header is corrupt") from error
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which could run code and are never loaded")
    if transposed:
        raise ValueError("its array is in Fortran order")
    return dtype, math.prod(shape)
