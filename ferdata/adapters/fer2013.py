"""FER2013: 48x48 grey faces from web search, as one CSV or as class folders."""

import hashlib

import numpy as np

from ferdata.adapters import ferplus
from ferdata.adapters.class_folders import CLASS, PARTITION, read_class_folders
from ferdata.adapters.contract import IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.fer2013_csv import USAGES, header_of, read_pixel_table
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError, UnusableError
from ferdata.store import text_array
from ferdata.vocabulary import CODES, PARTITIONS

_NATIVE = [
    CODES[name]
    for name in ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
]
_CKEXTENDED_ROWS = 920
_FOLDER = f"{PARTITION}/(?!contempt){CLASS}"
_IN_FOLDER = Pattern(f"(.+){IMAGE}", _FOLDER, weak=True)

PATTERNS = {
    "table": Pattern(
        rf"(?!.*(?:{IMAGE}|\.npy|\.json|\.mat)$).*", test=lambda m: header_of(m) is not None
    ),
    "named images": Pattern(rf"(?:{'|'.join(USAGES)})_\d+{IMAGE}", _FOLDER),
    "renamed images": Pattern(r"im\d+\.png", _FOLDER),
    "numbered images": Pattern(r"\d+\.jpg", f"images/{_FOLDER}"),
    "other images": _IN_FOLDER,
    **ferplus.PATTERNS,
}


def read(parts: Parts, request: Request) -> Samples:
    if request.release == "csv":
        samples = _read_table(parts["table"], request)
        ferplus.join_votes(samples, parts)
        return samples
    if votes := parts["votes"] + parts["trainer votes"]:
        raise FerdataError(
            f"The FER+ votes ({votes[0].path}) cannot be joined to class folders: votes are "
            "matched by row, "
            "and the folders have lost the row order. Give fer2013.csv, or the folders without "
            "the votes."
        )
    named = request.release == "folders"
    own = [
        member
        for part in request.manifest.releases[request.release].parts
        for member in parts[part]
    ]
    samples = read_class_folders(own, _folder_id)
    samples.add_text(
        "samples/partition",
        lambda id_: (
            USAGES[id_.split("/")[2].split("_")[0].lower()]
            if named
            else PARTITIONS[id_.split("/")[0]]
        ),
    )
    samples.add("labels/native_code", np.int8)[:] = [
        _NATIVE.index(c) for c in samples.columns["labels/expression"]
    ]
    return samples


def _folder_id(member: Member) -> str:
    partition, name, stem = _IN_FOLDER.groups(member)
    return f"{partition.lower()}/{name.lower()}/{stem}"


def _read_table(members: list[Member], request: Request) -> Samples:
    headers = {member: header for member in members if (header := header_of(member))}
    member = max(headers, key=lambda member: _merit(member, headers[member].names))
    header = headers[member]
    if "emotion" not in header.names:
        raise UnusableError(
            f"{member.path} has pixels but no labels: it is the contest's unlabelled test.csv. "
            "Give fer2013.csv, icml_face_data.csv or the whole contest zip."
        )
    form = _form(header.names)
    algorithm, _, published = request.manifest.checksums[form].partition(":")
    digest = hashlib.new(algorithm, usedforsecurity=False)
    table = read_pixel_table(member, header, digest.update)
    count = len(table.codes)
    if len(_NATIVE) in table.codes or (
        count == _CKEXTENDED_ROWS and table.codes.count(6) > count / 2
    ):
        raise UnusableError(
            f"{member.path} has FER2013's columns but not its classes: it looks like "
            "ckextended.csv, a "
            "repackaging of CK+ without subject ids, from which no sound split can be made. "
            "Use the CK+ download or CK+48."
        )
    if not count:
        raise FerdataError(
            f"{member.path} has a header and no rows: it is cut short. Get the file again."
        )
    samples = Samples((f"row_{row:05}" for row in range(count)), ordered=True)
    samples.pixels = table.pixels
    samples.columns["labels/native_code"] = np.array(table.codes, np.int8)
    samples.columns["labels/expression"] = np.array(_NATIVE, np.int8)[table.codes]
    if "usage" in header.names:
        samples.columns["samples/partition"] = text_array(table.partitions)
    elif count <= request.manifest.counts("csv").by["partition"]["train"] and _may_be_training(
        member
    ):
        samples.add_text("samples/partition", lambda _: "train")
    verdict = (
        "is the published one"
        if digest.hexdigest() == published
        else "differs from the published one"
    )
    samples.notes.append(f"The table has the form of {form}; its checksum {verdict}.")
    if len(members) > 1:
        samples.notes.append(
            f"Of {len(members)} FER2013 tables, only the fullest was read: {member.basename}."
        )
    return samples


def _form(names: list[str]) -> str:
    if "usage" not in names:
        return "train.csv"
    return "fer2013.csv" if names.index("pixels") < names.index("usage") else "icml_face_data.csv"


def _merit(member: Member, names: list[str]) -> tuple[int, ...]:
    """Labels first, then size; among equals fer2013.csv, whose row order FER+ follows."""
    lookalike = "ckextended" in member.basename.lower()
    return (
        "emotion" in names,
        not lookalike,
        member.size >> 22,
        "usage" in names,
        _form(names) == "fer2013.csv",
        member.size,
    )


def _may_be_training(member: Member) -> bool:
    return not any(word in member.basename.lower() for word in ("test", "val"))


ADAPTER = Adapter(PATTERNS, read)
