"""Repackaged copies in which the name of an image's folder is its label."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ferdata import delimited, manifests
from ferdata.adapters.contract import IMAGE, Pattern
from ferdata.adapters.parsing import conflict
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.containers import UNLABELLED
from ferdata.errors import FerdataError
from ferdata.manifests import Manifest
from ferdata.manifests.protocols import Classes
from ferdata.vocabulary import CODES, EXPRESSIONS, partition_in
from ferdata.wording import some

# As in `Happy`, `3_happy` and `happy faces`.
CLASS = rf"(?:\d\d?[ _.-]*)?(?:{'|'.join(CODES)})(?:[ _-]*(?:\d\d?|faces?|images?))?"
CLASS_OR_NUMBER = rf"(?:{CLASS}|\d|10)"
OTHER_IMAGES = Pattern(f".+{IMAGE}", CLASS_OR_NUMBER, weak=True, class_folders="any name")

_CLASS_NAME = re.compile(f"(?:{'|'.join(CODES)})(?![a-z])")
_NO_EXPRESSIONS = {
    **{name.replace("-", "_"): EXPRESSIONS.index(name) for name in EXPRESSIONS[8:]},
    "unknown": EXPRESSIONS.index("uncertain"),
    "nf": EXPRESSIONS.index("non-face"),
}
_ARCHIVE_ENDING = re.compile(r"(\.(zip|tar|t?gz|t?xz|t?bz2|t?zst|rar|7z))+([._-]\w+)?$")
_PART_NUMBER = re.compile(r"\d{8}t\d{6}z(-\d+)+|part[._-]?\d+")  # Google Drive's, and others'
_SEQUENCE_FOLDERS = re.compile(r"/s\d{3}(?:[_/]\d{3})?$", re.IGNORECASE)


@dataclass(frozen=True)
class Place:
    """Where an image lies: `root/partition/label/`, with the last two as spelt, in lower case."""

    root: str
    partition_folder: str
    partition: str
    label: str

    @property
    def is_unlabelled(self) -> bool:
        return self.label == UNLABELLED or not partition_in(self.label)[1]


def place_of(member: Member) -> Place:
    return _place(member.path.rpartition("/")[0])


def class_of(folder: str) -> int | None:
    """The shared code of a folder's name."""
    if re.fullmatch(CLASS, folder) and (
        name := _CLASS_NAME.search(re.sub("faces?|images?", "", folder))
    ):
        return CODES[name[0]]
    return _NO_EXPRESSIONS.get(delimited.plain(folder))


def path_id(member: Member, partition: str | None = None) -> str:
    """`partition/label/stem`, as names recur across folders."""
    place = place_of(member)
    partition = place.partition_folder if partition is None else partition
    return "/".join(filter(None, [partition, place.label, member.basename.rpartition(".")[0]]))


def read_class_folders(
    members: Sequence[Member], id_of: Callable[[Member], str], manifest: Manifest
) -> Samples:
    require_one_copy(members, manifest)
    reasons = {member: why for member in members if (why := _why_left_out(member, manifest))}
    ids = {member: id_of(member) for member in members if member not in reasons}
    codes = _codes(ids, manifest)
    samples = Samples(ids.values())
    samples.add_files(ids, ids.__getitem__)
    samples.excluded |= {id_of(member): why for member, why in reasons.items()}
    expression = samples.add("labels/expression", np.int8)
    first: dict[int, Member] = {}
    for member, row in samples.files.items():
        expression[row] = codes[place_of(member).label]
        if codes[place_of(first.setdefault(row, member)).label] != expression[row]:
            raise conflict(first[row], member)
    return samples


def read_other_images(members: Sequence[Member], manifest: Manifest) -> Samples:
    """Where the names say nothing, the ids are paths and the partitions the repackager's."""
    samples = read_class_folders(members, path_id, manifest)
    partitions = {samples.ids[row]: place_of(each).partition for each, row in samples.files.items()}
    if any(partitions.values()):
        samples.add_text("samples/partition", partitions.__getitem__)
    return samples


def require_one_copy(members: Sequence[Member], manifest: Manifest) -> None:
    """A copy is one tree, or one set of archives. A second may only repeat files of the first."""
    copies = defaultdict(list)
    for member in members:
        place = place_of(member)
        copies[_copy_name(place.root), bool(place.partition)].append(member)
    if len(copies) < 2:
        return
    largest, *others = sorted(copies.values(), key=len, reverse=True)
    files = set(map(_within_its_copy, largest))
    others = [own for own in others if not files.issuperset(map(_within_its_copy, own))]
    if others and not _are_one_set_of_archives([largest, *others]):
        folders = [own[0].path.rsplit("/", 2)[0] for own in (largest, *others)]
        raise FerdataError(
            f"There are {len(folders)} different copies of {manifest.title} in class folders, and "
            f"copies are never merged: {some(folders)}. Give only one. If they are one copy's "
            "partitions, call the folders train, val and test."
        )


@lru_cache(4096)
def _place(folder: str) -> Place:
    above, _, label = _SEQUENCE_FOLDERS.sub("", folder).rpartition("/")
    root, _, parent = above.rpartition("/")
    parent = _ARCHIVE_ENDING.sub("", parent.lower())
    partition, rest = partition_in(parent)
    if partition and not rest:
        return Place(root, parent, partition, label.lower())
    return Place(above, "", "", label.lower())


@lru_cache(4096)
def _copy_name(root: str) -> tuple[str, ...]:
    """A root without what differs among the archives of one set, as `train.zip` and `test.zip`."""
    names = (
        _PART_NUMBER.sub("", _ARCHIVE_ENDING.sub("", name)) for name in root.lower().split("/")
    )
    return tuple(rest for name in names if (rest := partition_in(name)[1]) and rest not in CODES)


def _within_its_copy(member: Member) -> tuple[object, ...]:
    place = place_of(member)
    return place.partition, place.label, member.basename, member.size


def _are_one_set_of_archives(copies: list[list[Member]]) -> bool:
    """Whatever their names, archives belong together if no two have the same folder."""
    folders = [{(place.partition, place.label) for place in map(place_of, own)} for own in copies]
    every = set().union(*folders)
    return (
        all(own[0].archive.path for own in copies)
        and len(every) == sum(map(len, folders))
        and len({bool(partition) for partition, _ in every}) == 1
    )


def _why_left_out(member: Member, manifest: Manifest) -> str | None:
    if place_of(member).is_unlabelled:
        return "the label is missing"
    other = member.basename.lower().partition("_")[0]
    if other != manifest.name and other in _dataset_names():
        return f"by its name, the image is from {manifests.dataset(other).title}"
    return None


@lru_cache(1)
def _dataset_names() -> list[str]:
    return manifests.dataset_names()


def _codes(ids: dict[Member, str], manifest: Manifest) -> dict[str, int]:
    """Each folder's class: by its name or, for a number, by the published size of a class."""
    folders = {place_of(member).label: member for member in ids}
    named = {folder: code for folder in folders if (code := class_of(folder)) is not None}
    if len(named) == len(folders):
        return named
    if all(folder.isdecimal() for folder in folders):
        return _codes_by_size(ids, manifest)
    unknown = next(member for folder, member in folders.items() if folder not in named)
    raise FerdataError(
        f"{unknown.path.rpartition('/')[0]} lies in a copy of {manifest.title}, but its name is "
        f"no class. Rename the folder to one of {', '.join(EXPRESSIONS[:8])}, or move it away."
    )


def _codes_by_size(ids: dict[Member, str], manifest: Manifest) -> dict[str, int]:
    distinct = {id_: place_of(member) for member, id_ in ids.items()}.values()
    labels = {place.label for place in distinct}
    published = list(_published_sizes(manifest))
    for partition in [None, *{place.partition for place in distinct}]:
        sizes = Counter(place.label for place in distinct if partition in (None, place.partition))
        for by_size in published:
            if set(sizes) == labels and sorted(sizes.values()) == sorted(by_size):
                return {folder: by_size[size] for folder, size in sizes.items()}
    raise FerdataError(
        f"This copy of {manifest.title} has the classes {', '.join(sorted(labels))}, without "
        "names. Projects number them in different orders, and their sizes are not the published "
        "ones, so their meaning is ambiguous. Name the folders after their classes, or add the "
        "list of labels or of class names."
    )


def _published_sizes(manifest: Manifest) -> Iterator[dict[int, int]]:
    """The class of each size, in each part of the usual split whose classes all differ in size."""
    protocol = manifests.protocol(manifest.protocol)
    if not isinstance(protocol.target, Classes):
        return
    codes = [CODES[name] for name in protocol.target.classes]
    for expected in protocol.expected:
        parts = [np.array(sizes) for sizes in expected.classes.values()]
        for sizes in [*parts, np.sum(parts, 0), np.sum(parts[1:], 0)]:
            if len(np.unique(sizes)) == len(codes):
                yield dict(zip(sizes.tolist(), codes, strict=True))
