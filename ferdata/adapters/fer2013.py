"""FER2013: 48x48 grey faces from web search, as one CSV or as class folders."""

import hashlib
from collections.abc import Callable

import numpy as np

from ferdata.adapters import ferplus
from ferdata.adapters.class_folders import (
    CLASS_OR_NUMBER,
    OTHER_IMAGES,
    path_id,
    place_of,
    read_class_folders,
    read_other_images,
)
from ferdata.adapters.contract import IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.fer2013_csv import USAGES, PixelTable, header_of, read_pixel_table
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.delimited import Header
from ferdata.errors import FerdataError, UnusableError
from ferdata.store import text_array
from ferdata.vocabulary import CODES, partition_in
from ferdata.wording import some

_NATIVE = [
    CODES[name]
    for name in ("anger", "disgust", "fear", "happiness", "sadness", "surprise", "neutral")
]
_CKEXTENDED_ROWS = 920
_FERPLUS_NAME = rf"fer\d{{7}}{IMAGE}"

PATTERNS = {
    "table": Pattern(
        rf"(?!.*(?:{IMAGE}|\.npy|\.json|\.mat|\.obj|\.mtl)$).*",
        test=lambda m: header_of(m) is not None,
    ),
    "named images": Pattern(
        rf"(?:{'|'.join(USAGES)})_\d+{IMAGE}", CLASS_OR_NUMBER, class_folders="these names"
    ),
    "ferplus class folders": Pattern(_FERPLUS_NAME, CLASS_OR_NUMBER, class_folders="these names"),
    "ferplus images": Pattern(_FERPLUS_NAME, f"(?!{CLASS_OR_NUMBER}$)[^/]*"),
    "other images": OTHER_IMAGES,
    **ferplus.PATTERNS,
}


def read(parts: Parts, request: Request) -> Samples:
    if request.release == "csv":
        samples = _read_tables(parts["table"], request)
        ferplus.join_votes(samples, parts)
        return samples
    if request.release == "ferplus-images":
        return ferplus.read_named_images(parts["ferplus images"], parts)
    if request.release == "ferplus-folders":
        samples = read_other_images(parts["ferplus class folders"], request.manifest)
        samples.attributes["labels/expression"] = {
            "origin": "crowd",
            "description": "The folder's name, which a repackager took from the FER+ votes",
        }
        ferplus.join_votes_by_name(samples, parts)
        return samples
    votes = parts["votes"] + parts["trainer votes"]
    if votes and not (parts["table"] or parts["ferplus images"] or parts["ferplus class folders"]):
        raise FerdataError(
            f"The FER+ votes ({votes[0].path}) cannot be joined to class folders: votes are "
            "matched by row, and the folders have lost the row order. Give fer2013.csv, or the "
            "folders without the votes."
        )
    if request.release == "folders":
        samples = read_class_folders(parts["named images"], _named_id, request.manifest)
        samples.add_text("samples/partition", lambda id_: _partition(id_.rpartition("/")[2]))
    else:
        samples = read_other_images(parts["other images"], request.manifest)
    expression = samples.columns["labels/expression"].tolist()
    if set(expression) <= set(_NATIVE):
        samples.add("labels/native_code", np.int8)[:] = list(map(_NATIVE.index, expression))
    else:
        samples.attributes["labels/expression"] = {"origin": "unstated"}
        samples.notes.append("It has classes that FER2013 lacks, so someone has labelled it anew.")
    return samples


def _partition(name: str) -> str:
    return USAGES[name.partition("_")[0].lower()]


def _named_id(member: Member) -> str:
    """Without partition folders, it is the id that the image has in Kaggle's copy."""
    on_kaggle = "train" if _partition(member.basename) == "train" else "test"
    return path_id(member, place_of(member).partition_folder or on_kaggle)


def _read_tables(members: list[Member], request: Request) -> Samples:
    headers = {member: header for member in members if (header := header_of(member))}
    fullest = max(headers, key=lambda member: _merit(member, headers[member].names))
    if "emotion" not in headers[fullest].names:
        raise UnusableError(
            f"{fullest.path} has pixels but no labels: it is the contest's unlabelled test.csv. "
            "Give fer2013.csv, icml_face_data.csv or the whole contest zip."
        )
    if pieces := _pieces(fullest, headers):
        samples = _joined(pieces, headers)
        samples.notes.append(f"The table came cut into {some([each.basename for each in pieces])}.")
    else:
        samples = _read_whole_table(fullest, headers[fullest], request)
    if len(members) > max(len(pieces), 1):
        read = some([each.basename for each in pieces or [fullest]])
        samples.notes.append(
            f"Of {len(members)} FER2013 tables, only the fullest was read: {read}."
        )
    return samples


def _pieces(fullest: Member, headers: dict[Member, Header]) -> list[Member]:
    """`train.csv`, `val.csv` and `test.csv`, if the fullest table is one of such a set."""
    alike = {
        _named_for(member)[0]: member
        for member, header in headers.items()
        if header.names == headers[fullest].names
        and _named_for(member)[1:] == _named_for(fullest)[1:]
    }
    pieces = [alike[partition] for partition in USAGES.values() if partition in alike]
    return pieces if len(pieces) > 1 and _named_for(fullest)[0] else []


def _named_for(member: Member) -> tuple[str, str, str]:
    """The partition in a table's name, the rest of that, and its folder in its archive."""
    return *partition_in(member.basename), member.name.rpartition("/")[0]


def _joined(pieces: list[Member], headers: dict[Member, Header]) -> Samples:
    tables = [_checked_table(each, headers[each], lambda _: None) for each in pieces]
    partitions = [
        partition or _named_for(piece)[0]
        for piece, table in zip(pieces, tables, strict=True)
        for partition in table.partitions
    ]
    codes = [code for table in tables for code in table.codes]
    samples = _samples(PixelTable(codes, partitions, np.concatenate([t.pixels for t in tables])))
    samples.is_repackaged = True
    return samples


def _read_whole_table(member: Member, header: Header, request: Request) -> Samples:
    form = _form(header.names)
    algorithm, _, published = request.manifest.checksums[form].partition(":")
    digest = hashlib.new(algorithm, usedforsecurity=False)
    table = _checked_table(member, header, digest.update)
    training_rows = request.manifest.counts("csv").by["partition"]["train"]
    if (
        "usage" not in header.names
        and len(table.codes) <= training_rows
        and _may_be_training(member)
    ):
        table.partitions = ["train"] * len(table.codes)
    samples = _samples(table)
    verdict = "is" if digest.hexdigest() == published else "differs from"
    samples.notes.append(
        f"The table has the form of {form}; its checksum {verdict} the published one."
    )
    return samples


def _checked_table(member: Member, header: Header, digest: Callable[[bytes], None]) -> PixelTable:
    table = read_pixel_table(member, header, digest)
    count, has_eight_classes = len(table.codes), len(_NATIVE) in table.codes
    mostly_neutral = table.codes.count(_NATIVE.index(CODES["neutral"])) > count / 2
    is_so_named = "ckextended" in member.basename.lower()
    if (has_eight_classes and is_so_named) or (
        mostly_neutral and (has_eight_classes or count == _CKEXTENDED_ROWS)
    ):
        raise UnusableError(
            f"{member.path} has FER2013's columns but not its classes: it looks like "
            "ckextended.csv, a repackaging of CK+ without subject ids, from which no sound split "
            "can be made. Use the CK+ download or CK+48."
        )
    if has_eight_classes:
        raise UnusableError(
            f"{member.path} has FER2013's columns, but eight class numbers and no names for them, "
            "so their meaning is ambiguous. For FER+, give fer2013.csv and the votes "
            "(`ferdata fetch ferplus`); for CK+, its download or CK+48."
        )
    if not count:
        raise FerdataError(
            f"{member.path} has a header and no rows: it is cut short. Get the file again."
        )
    return table


def _samples(table: PixelTable) -> Samples:
    samples = Samples((f"row_{row:05}" for row in range(len(table.codes))), ordered=True)
    samples.pixels = table.pixels
    samples.columns["labels/native_code"] = np.array(table.codes, np.int8)
    samples.columns["labels/expression"] = np.array(_NATIVE, np.int8)[table.codes]
    if any(table.partitions):
        samples.columns["samples/partition"] = text_array(table.partitions)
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
