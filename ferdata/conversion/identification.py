"""What some downloads are, from a quick look at their member lists."""

from dataclasses import dataclass
from posixpath import commonpath

from ferdata.archives import AskPassword, Member
from ferdata.conversion.survey import Found, survey
from ferdata.paths import Paths, as_paths


@dataclass(frozen=True)
class Download:
    dataset: str
    release: str  # empty where nothing of it can be read
    title: str
    official: bool
    found: dict[str, list[str]]  # what each part holds: the files or folders that it is in
    missing: list[str]
    unseen: list[
        str
    ]  # parts that a quick look did not meet, and that may lie deeper in a large archive
    problems: list[str]
    access: str


@dataclass(frozen=True)
class Identification:
    downloads: list[Download]  # a dataset's releases stand in the order that `convert` prefers
    problems: list[str]  # of files that belong to no known dataset


def identify(paths: Paths, *, password: AskPassword | None = None) -> Identification:
    """Say which datasets and releases lie in some files and folders, and what each lacks.

    Args:
        paths: Downloads, or folders that hold them.
        password: As in `convert`.
    """
    result = survey(as_paths(paths), None, password, quick=True)
    downloads = [
        _describe(result.found[dataset], release, result.abridged)
        for dataset in result.datasets()
        for release in [*result.found[dataset].releases()] or [""]
    ]
    problems = result.suspects() if downloads else result.problems
    return Identification(downloads, [problem.message for problem in problems])


def _describe(found: Found, release: str, abridged: bool) -> Download:
    manifest = found.manifest
    facts = manifest.releases[release] if release else None
    parts = facts.parts if facts else {}
    present = {
        part.holds: _places(found.parts[key]) for key, part in parts.items() if found.has(key)
    }
    absent = [
        part.holds + (f" ({part.files[0]})" if part.files else "")
        for part in parts.values()
        if part.holds not in present and part.role != "optional"
    ]
    return Download(
        dataset=manifest.name,
        release=release,
        title=f"{manifest.title}, {facts.title}" if facts else manifest.title,
        official=bool(facts and facts.official),
        found=present,
        missing=[] if abridged else absent,
        unseen=absent if abridged else [],
        problems=[problem.message for problem, _ in found.problems],
        access=manifest.access,
    )


def _places(members: list[Member]) -> list[str]:
    """The archives that hold some members, and the one folder that holds the loose ones."""
    loose = [member.name for member in members if not member.archive.path]
    archives = dict.fromkeys(member.archive.path for member in members if member.archive.path)
    return [*archives, *([commonpath(loose)] if loose else [])]
