"""Which neighbouring files may be volumes of one archive, and in what order."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ferdata.archives.blobs import STEP
from ferdata.archives.kinds import ARCHIVE_NAME
from ferdata.archives.members import Member
from ferdata.errors import ArchiveError
from ferdata.wording import natural

_LATER_VOLUME = re.compile(
    r"(\.part0*([2-9]|[1-9]\d+)\.rar|\.r\d\d|\.\d{3}|\.(part-?)?[a-z]{2}(?<!gz|7z))$"
)
_SECOND_DOWNLOAD = re.compile(r" ?\(\d+\)(?=(\.\w+)+$)")
_SLICE_SUFFIX = re.compile(r"(?<=\.)(zip|7z|tar|gz|tgz|rar)[._-](part-?)?(\d+|[a-z]{2}(?<!gz|7z))$")


def without_second_downloads(members: list[Member]) -> list[Member]:
    """A browser names one `x (1).zip`. Among volumes, it would pass for another volume."""
    on_disk = {member.name: member for member in members if not member.archive.path}
    return [
        member
        for member in members
        if member.name not in on_disk
        or (first := on_disk.get(_SECOND_DOWNLOAD.sub("", member.name), member)) is member
        or not _alike(first, member)
    ]


def _alike(one: Member, other: Member) -> bool:
    if one.size != other.size or not ARCHIVE_NAME.search(one.name):
        return False
    blobs = one.archive.blob(one), other.archive.blob(other)
    try:
        return all(
            blobs[0].read(at, STEP) == blobs[1].read(at, STEP)
            for at in (0, max(one.size - STEP, 0))
        )
    except ArchiveError:
        return False


def families(members: Iterable[Member]) -> Iterator[list[Member]]:
    """Groups of files whose names differ only in their numbering, each in volume order."""
    groups = defaultdict(list)
    for member in members:
        name = _SLICE_SUFFIX.sub(r"\1", member.name.lower())
        name = re.sub(r"\.r\d\d$", ".rar", re.sub(r"\.z\d+$", ".zip", name))
        groups[re.sub(r"\d+(?=\D*$)", "", name.removesuffix(".7z"))].append(member)
    for group in groups.values():
        yield sorted(group, key=lambda member: natural(member.name.lower().removesuffix("rar")))


def continues(first: Member, other: Member) -> bool:
    """Whether `other` is named as a later volume of `first`, as by RAR, 7-Zip or `split`."""
    name = other.name.lower()
    suffix = _LATER_VOLUME.search(name)
    return (
        suffix is not None
        and other.name != first.name
        and first.name.lower().startswith(name[: suffix.start()] + ".")
    )
