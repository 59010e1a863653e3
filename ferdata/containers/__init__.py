"""Labelled images in Parquet, WebDataset or YOLO folders. Knows no dataset."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ferdata.archives import Listing, Member, Problem
from ferdata.containers import parquet, webdataset, yolo
from ferdata.containers.container import ABOUT, UNLABELLED, Container, Packed, shard_of
from ferdata.errors import FerdataError

__all__ = ["ABOUT", "UNLABELLED", "Container", "Contents", "unpack"]


@dataclass
class Contents:
    containers: list[Container] = field(default_factory=list)
    others: list[Member] = field(default_factory=list)  # the files that belong to none
    problems: list[Problem] = field(default_factory=list)


def unpack(listing: Listing) -> Contents:
    """A container with any file that cannot be read is a problem as a whole."""
    contents, taken, members = Contents(), set[Member](), listing.members
    broken = {shard_of(problem.path)[0] for problem in listing.problems if problem.is_download}
    for packed in _all_packed(members):
        taken.update(packed.members)
        try:
            if packed.path not in broken and (container := packed.read()):
                contents.containers.append(container)
        except FerdataError as error:
            contents.problems.append(Problem(packed.path, str(error), [], is_download=True))
    contents.others = [member for member in members if member not in taken] if taken else members
    return contents


def _all_packed(members: list[Member]) -> Iterator[Packed]:
    # One pass over what may be millions of names finds the few that mark a container.
    marks = [member for member in members if member.name.endswith(_MARKS)]
    yield from parquet.find(marks)
    yield from webdataset.find(members, marks)
    yield from yolo.find(members, marks)


_MARKS = (parquet.SUFFIX, parquet.SUFFIX.upper(), *webdataset.CLASS_LISTS, *yolo.CLASS_LISTS)
