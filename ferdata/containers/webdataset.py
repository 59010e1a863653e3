"""WebDataset: tars in which the files of a sample share a name, and follow one another."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

from ferdata import limits
from ferdata.archives import IMAGE_SUFFIXES, Member, Tar, read_in_order
from ferdata.containers.container import ABOUT, Container, Packed, class_list, shard_of, text_of
from ferdata.errors import FerdataError
from ferdata.vocabulary import EXPRESSIONS

CLASS_LISTS = ("classnames.txt",)
_LABEL_SUFFIXES = (".cls", ".json")
_TERMS = "__terms__/"  # in ferdata's own exports
_MEMBERS_TO_TELL = 8


def find(members: list[Member], marks: list[Member]) -> Iterator[Packed]:
    groups: dict[str, list[Member]] = defaultdict(list)
    for archive, run in groupby(members, attrgetter("archive")):
        if isinstance(archive, Tar) and _has_samples((own := list(run))[:_MEMBERS_TO_TELL]):
            groups[shard_of(archive.path)[0]] += own
    for path, files in groups.items():
        lists = [
            mark
            for mark in marks
            if mark.basename in CLASS_LISTS
            and f"{path}/".startswith(mark.path[: -len(mark.basename)])
        ]
        nearest = max(lists, key=lambda mark: len(mark.path), default=None)
        yield Packed(path, files, partial(_read, path, files, nearest))


def _has_samples(members: list[Member]) -> bool:
    return any(
        _key(one) == _key(other)
        and any(map(_is_image, (one, other)))
        and any(each.name.endswith(_LABEL_SUFFIXES) for each in (one, other))
        for one, other in pairwise(members)
    )


def _read(path: str, files: list[Member], names: Member | None) -> Container:
    labels = [file for file in files if file.name.endswith(_LABEL_SUFFIXES)]
    labels = [file for file in labels if not file.name.startswith(_TERMS)]
    fields: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for member, data in read_in_order(labels, limits.ANNOTATION_BYTES):
        fields[_key(member)] |= _fields(member, data)
    container = Container(path, [file for file in files if _is_image(file)])
    rows = [fields[_key(image)] for image in container.images]
    for column in dict.fromkeys(name for row in rows for name in row):
        container.columns[column] = [row.get(column) for row in rows]
    container.names = [image.basename for image in container.images]
    archives = {image.archive for image in container.images}
    partitions = {archive: shard_of(archive.path)[1] for archive in archives}
    container.partitions = [partitions[image.archive] for image in container.images]

    terms = {file.basename: file for file in files if file.name.startswith(_TERMS)}
    if about := terms.get(f"{ABOUT}.json"):
        container.about = text_of(about).encode()
    if terms and "expression" in container.columns:
        container.classes["expression"] = EXPRESSIONS
    if names and (label := "cls" if "cls" in container.columns else container.label):
        container.classes[label] = class_list(names)
    return container


def _fields(member: Member, data: bytes) -> dict[str, Any]:
    try:
        if member.name.endswith(".json"):
            return dict(json.loads(data))
        text = data.decode().strip()
        return {"cls": int(text) if text.lstrip("-").isdecimal() else text}
    except (ValueError, TypeError, RecursionError) as error:
        raise FerdataError(f"{member.path} holds no label. Download it again.") from error


def _key(member: Member) -> tuple[str, str]:
    return member.archive.path, member.name.rpartition(".")[0]


def _is_image(member: Member) -> bool:
    return member.name.lower().endswith(IMAGE_SUFFIXES)
