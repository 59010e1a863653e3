"""Which neighbouring files may be volumes of one archive, and in what order."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ferdata.archives.blobs import STEP
from ferdata.archives.kinds import ARCHIVE_NAME, container
from ferdata.archives.members import Member
from ferdata.errors import ArchiveError
from ferdata.wording import natural

_LATER_VOLUME = re.compile(r"(\.part0*([2-9]|[1-9]\d+)\.rar|\.r\d\d)$")
_SECOND_DOWNLOAD = re.compile(r" ?\(\d+\)(?=(\.\w+)+$)")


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


def families(members: Sequence[Member]) -> Iterator[list[Member]]:
    """Groups of files whose names differ only in their numbering, each in volume order."""
    names, first_slice = {member.name for member in members}, dict[str, str]()
    for first in [name for name in names if name.endswith("aa")]:
        name = first
        while (name := _next_slice(name)) in names:
            first_slice[name] = first
    groups = defaultdict(list)
    for member in members:
        name = first_slice.get(member.name, member.name).lower()
        name = re.sub(r"\.r\d\d$", ".rar", re.sub(r"\.z\d+$", ".zip", name))
        groups[re.sub(r"\d+(?=\D*$)", "", name.removesuffix(".7z"))].append(member)
    for group in groups.values():
        yield sorted(group, key=lambda member: natural(member.name.lower().removesuffix("rar")))


def continues(volumes: Sequence[Member], other: Member) -> bool:
    """Whether `other` is named as the next of these, as by RAR, 7-Zip or `split`."""
    if other.name == _next_slice(volumes[-1].name):
        # `shard1` and `shard2` may each be whole.
        return bool(ARCHIVE_NAME.search(other.name)) or container(other.head()) in (None, "tar")
    first, name = volumes[0].name.lower(), other.name.lower()
    suffix = _LATER_VOLUME.search(name)
    return suffix is not None and name != first and first.startswith(name[: suffix.start()] + ".")


def _next_slice(name: str) -> str:
    """`split` counts up at the end of a name, in digits or in letters."""
    lowest, highest = "09" if name[-1:].isdigit() else "az"
    start = name.rstrip(highest)
    carried = lowest * (len(name) - len(start))
    if lowest == "0" and not start[-1:].isdigit():
        return f"{start}1{carried}"
    return start[:-1] + chr(ord(start[-1:] or lowest) + 1) + carried
