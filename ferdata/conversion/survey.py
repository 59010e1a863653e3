"""Sorting the files below some paths into datasets, releases and parts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ferdata import manifests
from ferdata.adapters import Parts, Pattern, adapter_of
from ferdata.archives import (
    ARCHIVE_NAME,
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    AskPassword,
    Member,
    Problem,
    walk,
)
from ferdata.errors import ArchiveError
from ferdata.manifests import Manifest
from ferdata.progress import progress

_Rule = tuple[str, str, Pattern]  # dataset, part, pattern


@dataclass
class Found:
    """What there is of one dataset."""

    manifest: Manifest
    parts: Parts = field(default_factory=lambda: defaultdict(list))
    unopened: set[str] = field(default_factory=set)  # parts known by name only
    problems: list[tuple[Problem, set[str]]] = field(
        default_factory=list
    )  # each with the parts it holds

    def has(self, part: str) -> bool:
        return bool(self.parts[part]) or part in self.unopened

    def releases(self) -> list[str]:
        """Those present, best first: with labels, with images, then in the manifest's order."""
        roles = {
            name: {part.role for key, part in release.parts.items() if self.has(key)} - {"optional"}
            for name, release in self.manifest.releases.items()
        }
        return sorted(
            (name for name in roles if roles[name]),
            key=lambda name: [
                roles[name].isdisjoint({role, "both"}) for role in ("labels", "images")
            ],
        )


@dataclass
class Survey:
    found: dict[str, Found] = field(default_factory=dict)
    strays: list[Member] = field(default_factory=list)  # images and videos of no dataset
    problems: list[Problem] = field(default_factory=list)  # unreadable files of no known dataset
    leftovers: list[str] = field(default_factory=list)
    abridged: bool = False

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
        return [
            p
            for p in self.problems
            if ARCHIVE_NAME.search(p.path) or p.path.lower().endswith(".csv")
        ]


def survey(
    paths: list[Path], dataset: str | None, ask: AskPassword | None, *, quick: bool = False
) -> Survey:
    listing = walk(paths, ask, quick=quick)
    result = Survey(leftovers=listing.leftovers, abridged=listing.abridged)
    rules = [
        (name, part, pattern)
        for name in manifests.dataset_names()
        for part, pattern in adapter_of(manifests.dataset(name)).patterns.items()
    ]
    by_name = [rule for rule in rules if not rule[2].weak and not rule[2].test]
    by_content = [rule for rule in rules if rule[2].test]
    weak = [rule for rule in rules if rule[2].weak and rule[0] == dataset]
    unknown = []
    with progress("Sorting", len(listing.members)) as bar:
        for member in listing.members:
            try:
                rule = _claim(member, by_name) or _claim(member, by_content) or _claim(member, weak)
            except ArchiveError as error:
                listing.problems.append(Problem(member.path, str(error), [member.name]))
                continue
            if rule:
                result.of(rule[0]).parts[rule[1]].append(member)
            elif member.name.lower().endswith(IMAGE_SUFFIXES + VIDEO_SUFFIXES):
                result.strays.append(member)
            elif member.name.lower().endswith((".csv", ".txt")):
                unknown.append(member)
            bar.update()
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


def _claim(member: Member, rules: list[_Rule]) -> _Rule | None:
    for index, rule in enumerate(rules):
        pattern = rule[2]
        if pattern.match(member.name) is not None and (not pattern.test or pattern.test(member)):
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
