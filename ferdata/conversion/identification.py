"""What some downloads are, from a quick look at their member lists."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from posixpath import commonpath

from ferdata.archives import IMAGE_SUFFIXES, VIDEO_SUFFIXES, AskPassword, Member
from ferdata.conversion.choices import ConvertOptions
from ferdata.conversion.run import drafted
from ferdata.conversion.survey import Found, Survey, survey
from ferdata.errors import FerdataError
from ferdata.paths import Paths, as_paths

_MOST_LABEL_BYTES, _MOST_LABEL_FILES = 32 << 20, 5000  # to read in a trial


@dataclass(frozen=True)
class Download:
    """One release of a dataset.

    Attributes:
        release: Empty where nothing of it can be read.
        found: What each part holds, and the files or folders that it is in.
        unseen: Parts that a quick look did not meet, and that may lie deeper in a large archive.
        options: What `convert` needs besides the dataset and the release; None if it would fail.
    """

    dataset: str
    release: str
    title: str
    official: bool
    found: dict[str, list[str]]
    missing: list[str]
    unseen: list[str]
    problems: list[str]
    access: str
    options: list[str] | None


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
    result = survey(as_paths(paths), password, quick=True)
    if result.abridged and not result.datasets():
        result = survey(as_paths(paths), password)
    downloads = [
        _describe(result, result.found[dataset], release)
        for dataset in result.datasets()
        for release in result.found[dataset].releases() or [""]
    ]
    problems = result.suspects() if downloads else result.problems
    return Identification(downloads, [problem.message for problem in problems])


def _describe(result: Survey, found: Found, release: str) -> Download:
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
    options, errors = _trial(result, found, release) if release else (None, [])
    return Download(
        dataset=manifest.name,
        release=release,
        title=f"{manifest.title}, {facts.title}" if facts else manifest.title,
        official=bool(facts and facts.official),
        found=present,
        missing=[] if result.abridged else absent,
        unseen=absent if result.abridged else [],
        problems=list(dict.fromkeys([problem.message for problem, _ in found.problems] + errors)),
        access=manifest.access,
        options=options,
    )


def _trial(result: Survey, found: Found, release: str) -> tuple[list[str] | None, list[str]]:
    """Read the labels as `convert` would: the options under which that works, and what failed."""
    members = [m for part in found.manifest.releases[release].parts for m in found.parts[part]]
    labels = [m for m in members if not m.name.lower().endswith(IMAGE_SUFFIXES + VIDEO_SUFFIXES)]
    is_large = len(labels) > _MOST_LABEL_FILES or sum(m.size for m in labels) > _MOST_LABEL_BYTES
    is_abridged = any(member.path.startswith(tuple(result.abridged)) for member in members)
    if is_large or is_abridged or found.unopened:
        roles = found.roles(release)
        has_labels = is_abridged or not roles.isdisjoint({"labels", "both"})
        return ([] if has_labels and not found.problems else None), []
    errors = []
    for words, options in _choices(found, release):
        try:
            drafted(result, found, options, shared=False)
        except FerdataError as error:
            errors.append(str(error))
        else:
            return words, errors[:1] if options.labels_only else []
    return None, errors[:1]


def _choices(found: Found, release: str) -> Iterator[tuple[list[str], ConvertOptions]]:
    usual = ConvertOptions(dataset=found.manifest.name, release=release)
    yield [], usual
    for name, option in found.manifest.options.items():
        for value in set(option.values[1:]) - {"yes"}:  # a flag only adds to what must be there
            yield [f"--{name}", value], replace(usual, choices={name: value})
    yield ["--labels-only"], replace(usual, labels_only=True)


def _places(members: list[Member]) -> list[str]:
    """The archives that hold some members, and the one folder that holds the loose ones."""
    loose = [member.name for member in members if not member.archive.path]
    archives = dict.fromkeys(member.archive.path for member in members if member.archive.path)
    return [*archives, *([commonpath(loose)] if loose else [])]
