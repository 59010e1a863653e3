"""AffectNet: web faces with a category, valence and arousal, in three official releases."""

from functools import partial

import numpy as np

from ferdata.adapters import affectnet_2017, affectnet_numbered
from ferdata.adapters.class_folders import CLASS, PARTITION, read_class_folders
from ferdata.adapters.contract import IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError, UnusableError
from ferdata.vocabulary import PARTITIONS

_KAGGLE_NAME = rf"(?:image\d{{7}}|ffhq_\d+){IMAGE}"
_IN_CLASS_FOLDER = Pattern(f"(.+){IMAGE}", f"(?:{PARTITION}/)?{CLASS}", weak=True)
_NO_VALUE = -2
_FAR_OUT = 2  # a model's estimates may pass 1 a little

PATTERNS = {
    **affectnet_2017.PATTERNS,
    **affectnet_numbered.PATTERNS,
    "class folders": Pattern(_KAGGLE_NAME, CLASS),
    "other class folders": _IN_CLASS_FOLDER,
    "numbered folders": Pattern(_KAGGLE_NAME, rf"\d|{PARTITION}/images"),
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
            f"{parts['numbered folders'][0].path} belongs to a copy of AffectNet. "
            f"{request.manifest.hint}"
        )
    folders = {PARTITIONS.get(_IN_CLASS_FOLDER.groups(member)[0].lower()) for member in members}
    # AffectNet has no test set: a test folder stands for the validation set, unless that has its
    # own.
    names = PARTITIONS if "val" in folders else PARTITIONS | {"test": "val"}
    samples = read_class_folders(members, partial(_folder_id, names))
    if any(folders):
        samples.add_text(
            "samples/partition", lambda id_: id_.split("/")[0] if id_.count("/") == 2 else ""
        )
    samples.notes.append(
        "The labels are the folders' names. Any labels.csv is a model's relabelling, and is not "
        "used."
    )
    return samples


def _folder_id(partitions: dict[str, str], member: Member) -> str:
    folder, name, stem = _IN_CLASS_FOLDER.groups(member)
    return "/".join(filter(None, [partitions.get(folder.lower()), name.lower(), stem]))


ADAPTER = Adapter(PATTERNS, read)
