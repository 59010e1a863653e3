"""Sorting the files below some paths into datasets, releases and parts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from ferdata import containers, manifests
from ferdata.adapters import Parts, Pattern, adapter_of
from ferdata.archives import (
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    AskPassword,
    Listing,
    Member,
    Problem,
    walk,
)
from ferdata.conversion import neighbours, reimporting
from ferdata.errors import FerdataError
from ferdata.manifests import Manifest
from ferdata.manifests.datasets import EXPORT
from ferdata.progress import progress

_Rule = tuple[str, str, Pattern]  # dataset, part, pattern


@dataclass
class Found:
    """What there is of one dataset."""

    manifest: Manifest
    parts: Parts = field(default_factory=lambda: defaultdict(list))
    unopened: set[str] = field(default_factory=set)  # parts known by name only
    problems: list[tuple[Problem, set[str]]] = field(default_factory=list)  # with their parts
    exports: list[containers.Container] = field(default_factory=list)

    def has(self, part: str) -> bool:
        return bool(self.parts[part]) or part in self.unopened

    def roles(self, release: str) -> set[str]:
        parts = self.manifest.releases[release].parts
        return {str(part.role) for key, part in parts.items() if self.has(key)} - {"optional"}

    def releases(self) -> list[str]:
        """Those present, best first: with labels, with images, then in the manifest's order.

        One does not count if a better one uses all that there is of it.
        """
        present = [name for name in self.manifest.releases if self.roles(name)]
        present.sort(
            key=lambda name: [
                self.roles(name).isdisjoint({role, "both"}) for role in ("labels", "images")
            ]
        )
        used, distinct = set[str](), []
        for name in present:
            if not used.issuperset(
                own := set(filter(self.has, self.manifest.releases[name].parts))
            ):
                distinct.append(name)
            used |= own
        return distinct


@dataclass
class Survey:
    found: dict[str, Found] = field(default_factory=dict)
    strays: list[Member] = field(default_factory=list)  # images and videos of no dataset
    problems: list[Problem] = field(default_factory=list)  # unreadable files of no known dataset
    leftovers: list[str] = field(default_factory=list)
    abridged: list[str] = field(default_factory=list)  # archives that were not read to the end

    def of(self, dataset: str) -> Found:
        if dataset not in self.found:
            self.found[dataset] = Found(manifests.dataset(dataset))
        return self.found[dataset]

    def datasets(self) -> list[str]:
        return sorted(
            name for name, found in self.found.items() if found.releases() or found.problems
        )

    def suspects(self) -> list[Problem]:
        """The unreadable files that could have been a download."""
        return [problem for problem in self.problems if problem.is_download]


def survey(
    paths: list[Path],
    ask: AskPassword | None,
    *,
    dataset: str | None = None,
    release: str | None = None,
    quick: bool = False,
) -> Survey:
    """With a `dataset`, images whose names say nothing can be taken for it."""
    listing = walk(paths, ask, quick=quick)
    result = Survey(leftovers=listing.leftovers, abridged=listing.abridged)
    members = _with_containers_unpacked(result, listing)
    rules = [
        (name, part, pattern)
        for name in manifests.dataset_names()
        for part, pattern in adapter_of(manifests.dataset(name)).patterns.items()
    ]
    by_name = [rule for rule in rules if not rule[2].weak and not rule[2].test]
    claims = _Claims(by_name + [rule for rule in rules if rule[2].test])
    unknown = []
    with progress("Sorting", len(members)) as bar:
        for member in members:
            try:
                rule = claims.rule_for(member)
            except FerdataError as error:
                is_table = member.name.lower().endswith(".csv")
                listing.problems.append(Problem(member.path, str(error), [member.name], is_table))
                continue
            if rule:
                result.of(rule[0]).parts[rule[1]].append(member)
            elif member.name.lower().endswith(IMAGE_SUFFIXES + VIDEO_SUFFIXES):
                result.strays.append(member)
            elif member.name.lower().endswith((".csv", ".txt")):
                unknown.append(member)
            bar.update()
    if dataset:
        weak = [rule for rule in rules if rule[2].weak and rule[0] == dataset]
        _take_for(result, dataset, release, weak)
        # A broken archive of such images is then the dataset's too.
        by_name += [rule for rule in weak if result.of(dataset).parts[rule[1]]]
    for found in result.found.values():
        neighbours.adopt(found.parts, adapter_of(found.manifest).patterns, result.strays)
    for name, parts in _owners(listing.unopened, by_name).items():
        result.of(name).unopened |= parts
    for problem in listing.problems:
        owners = _owners(problem.names, by_name)
        if _name_without_numbers(problem.path) in _everyday_names():
            owners = {name: parts for name, parts in owners.items() if name in result.found}
        for name, parts in owners.items():
            result.of(name).problems.append((problem, parts))
        if not owners:
            result.problems.append(problem)
    _blame_namesakes(result, unknown)
    return result


def _with_containers_unpacked(result: Survey, listing: Listing) -> list[Member]:
    """An export of ferdata's goes to its dataset. Anyone else's container is class folders."""
    contents = containers.unpack(listing)
    listing.problems += contents.problems
    members = contents.others
    for container in contents.containers:
        about = reimporting.description(container)
        if about and about.metadata.dataset in manifests.dataset_names():
            result.of(about.metadata.dataset).exports.append(container)
            result.of(about.metadata.dataset).parts[EXPORT] += container.images
            continue
        try:
            members += container.in_class_folders()
        except FerdataError as error:
            listing.problems.append(Problem(container.path, str(error), [], is_download=True))
    return members


def _take_for(result: Survey, dataset: str, release: str | None, weak: list[_Rule]) -> None:
    """Give a dataset the images in any class folders, if that is all that it can be."""
    present = result.found[dataset].releases() if dataset in result.found else []
    if release in present or (present and not release):
        return
    strays, result.strays = result.strays, []
    claims = _Claims(weak)
    for member in strays:
        rule = claims.rule_for(member)
        (result.of(dataset).parts[rule[1]] if rule else result.strays).append(member)


def _blame_namesakes(result: Survey, unknown: list[Member]) -> None:
    """A file with a released name and other content is not passed over if its part is missing."""
    by_shape = {_name_without_numbers(member.name): member for member in unknown}
    for dataset, release, part, shape in _usual_names() if unknown else ():
        found = result.found.get(dataset)
        expected = shape not in _everyday_names() or (found and release in found.releases())
        if shape in by_shape and expected and not (found and found.has(part)):
            member, manifest = by_shape[shape], manifests.dataset(dataset)
            message = (
                f"{member.path} is named like a file of {manifest.title}, but lacks its header or "
                "its rows. "
                f"It begins: {member.head()[:80].decode(errors='replace')!r}. Get it again, or "
                "remove it."
            )
            result.of(dataset).problems.append((Problem(member.path, message, []), {part}))


class _Claims:
    """Which rule takes a file. Few of them fit any one folder."""

    def __init__(self, rules: list[_Rule]) -> None:
        self._in = lru_cache(4096)(lambda folder: [r for r in rules if r[2].fits_folder(folder)])

    def rule_for(self, member: Member) -> _Rule | None:
        folder, _, file = member.name.rpartition("/")
        rules = self._in(folder)
        for index, rule in enumerate(rules):
            pattern = rule[2]
            if pattern.fits_name(file) and (not pattern.test or pattern.test(member)):
                if index and not pattern.test:  # the next file is probably of the same kind
                    rules.insert(0, rules.pop(index))
                return rule
        return None


def _owners(names: list[str], rules: list[_Rule]) -> dict[str, set[str]]:
    """Whose parts some names are: by the members' patterns, or else by downloads' usual names."""
    sample = names[:: len(names) // 2000 + 1]
    claims = [
        (dataset, part)
        for name in sample
        for dataset, part, p in rules
        if p.match(name) is not None
    ]
    owners = defaultdict(set)
    for dataset, part in claims or _named_like(sample):
        owners[dataset].add(part)
    return owners


def _named_like(names: list[str]) -> Iterator[tuple[str, str]]:
    shapes = set(map(_name_without_numbers, names))
    return (
        (dataset, part)
        for dataset, _, part, shape in (_usual_names() if shapes else ())
        if shape in shapes
    )


@cache
def _usual_names() -> list[tuple[str, str, str, str]]:
    """The dataset, release and part of each name that a file usually arrives under."""
    return [
        (dataset, name, key, _name_without_numbers(file))
        for dataset in manifests.dataset_names()
        for name, release in manifests.dataset(dataset).releases.items()
        for key, part in release.parts.items()
        for file in part.files
    ]


@cache
def _everyday_names() -> set[str]:
    """A broken file of such a name is blamed on a dataset only if more of that dataset is there."""
    datasets = map(manifests.dataset, manifests.dataset_names())
    return {name for manifest in datasets for name in manifest.everyday_files}


def _name_without_numbers(name: str) -> str:
    return re.sub(r" ?\(\d+\)|(?<=part)\d+", "", name.rpartition("/")[2].lower())
