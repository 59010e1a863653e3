"""AffectNet: web faces with a category, valence and arousal, in three official releases."""

import numpy as np

from ferdata.adapters import affectnet_2017, affectnet_numbered
from ferdata.adapters.class_folders import (
    CLASS_OR_NUMBER,
    OTHER_IMAGES,
    path_id,
    place_of,
    read_class_folders,
)
from ferdata.adapters.contract import IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError, UnusableError
from ferdata.wording import counted

_KAGGLE_NAME = rf"image\d{{7}}{IMAGE}"
_NO_VALUE = -2
_FAR_OUT = 2  # a model's estimates may pass 1 a little

PATTERNS = {
    **affectnet_2017.PATTERNS,
    **affectnet_numbered.PATTERNS,
    "class folders": Pattern(_KAGGLE_NAME, CLASS_OR_NUMBER, class_folders="any name"),
    "other class folders": OTHER_IMAGES,
    "without class names": Pattern(
        rf"(?:image\d{{7}}|ffhq_\d+){IMAGE}", "(?:train|valid|val|test)/images"
    ),
}


def read(parts: Parts, request: Request) -> Samples:
    readers = {
        "plus": affectnet_numbered.read_plus,
        "2017": affectnet_2017.read,
        "8-labels": affectnet_numbered.read_8_labels,
        "folders": _read_folders,
    }
    samples = readers[request.release](parts, request)
    samples.columns["labels/native_code"] = samples.columns["labels/expression"]
    for path in ("labels/valence", "labels/arousal"):
        if (values := samples.columns.get(path)) is not None:
            values[values == _NO_VALUE] = np.nan
            if (wild := np.flatnonzero(np.abs(values) > _FAR_OUT)).size:
                raise FerdataError(
                    f"AffectNet's {samples.ids[wild[0]]} has {values[wild[0]]:g} in {path}, which "
                    "runs from -1 to 1. "
                    "A spreadsheet may have dropped the decimal point. Get the annotations again."
                )
    if request.wants("machine_labels"):
        for path in ("labels/expression", "labels/native_code", "labels/valence", "labels/arousal"):
            samples.attributes[path] = {"origin_of_auto_rows": "model"}
    return samples


def _read_folders(parts: Parts, request: Request) -> Samples:
    members = parts["class folders"] + parts["other class folders"]
    if not members:
        raise UnusableError(
            f"{parts['without class names'][0].path} belongs to a YOLO copy of AffectNet, whose "
            "data.yaml or labels are missing. Without those, the classes are ambiguous."
        )
    # AffectNet has no test set: a test folder stands for the validation set, unless that has one.
    has_val = any(place_of(member).partition == "val" for member in members)

    def id_of(member: Member) -> str:
        partition = place_of(member).partition
        return path_id(member, "val" if partition == "test" and not has_val else partition)

    samples = read_class_folders(members, id_of, request.manifest)
    if any(id_.count("/") == 2 for id_ in samples.ids):
        samples.add_text("samples/partition", lambda id_: id_.partition("/")[0])
    samples.notes.append(
        "The labels are the folders' names. Any labels.csv is a model's relabelling, and is not "
        "used."
    )
    if any(from_ffhq := ["/ffhq_" in id_.lower() for id_ in samples.ids]):
        samples.add("attributes/from_ffhq", np.int8)[:] = from_ffhq
        samples.notes.append(
            f"By their names, {counted(sum(from_ffhq), 'image')} come from FFHQ, and neither they "
            "nor their labels are AffectNet's. The column from_ffhq marks them."
        )
    return samples


ADAPTER = Adapter(PATTERNS, read)
