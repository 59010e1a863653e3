"""A conversion from end to end: which datasets, which release of each, and to which files."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ferdata import manifests
from ferdata.archives import IMAGE_SUFFIXES, VIDEO_SUFFIXES, AskPassword
from ferdata.conversion import drafts
from ferdata.conversion.options import Options
from ferdata.conversion.survey import Found, Paths, Survey, as_paths, survey
from ferdata.conversion.writing import Draft, write
from ferdata.errors import ArchiveError, FerdataError, UnusableError
from ferdata.output import PathLike, require_apart, require_free
from ferdata.store import Store, is_hdf5, verify
from ferdata.wording import counted, some

_FILE_SUFFIXES = (".h5", ".hdf5", ".hdf")
_log = logging.getLogger("ferdata")


@dataclass
class Outcome:
    """How one dataset fared: a file, an error, or neither where it was skipped."""

    dataset: str
    path: Path | None = None
    error: FerdataError | None = None
    remarks: list[str] = field(default_factory=list)


def convert(
    paths: Paths, out: PathLike, *, password: AskPassword | None = None, **options: Any
) -> list[Path]:
    """Convert downloads, and return the files written.

    Args:
        paths: Files and folders as they were downloaded, or one ferdata file to derive another from.
        out: A name that ends in `.h5`, or a folder that gets one file for each dataset found.
        password: Called with the path of an encrypted archive, unless FERDATA_PASSWORD is set.
        **options: The fields of `Options`: `dataset`, `size`, `crop`, `storage`, `force` and so on.

    Raises:
        FerdataError: A dataset failed. It has left no file; the others have been written.
    """
    outcomes = list(conversions(paths, out, Options(**options), password))
    for outcome in outcomes:
        for remark in outcome.remarks:
            _log.warning("%s", remark)
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise errors[0] if len(errors) == 1 else FerdataError("\n".join(map(str, errors)))
    return [outcome.path for outcome in outcomes if outcome.path]


def conversions(
    paths: Paths, out: PathLike, options: Options, ask: AskPassword | None
) -> Iterator[Outcome]:
    """Convert one dataset after another. The failure of one does not stop the rest."""
    sources, out = as_paths(paths), Path(out).expanduser()
    one_file = out.suffix.lower() in _FILE_SUFFIXES
    if one_file:
        require_free(out, options.force)
        require_apart(out, sources)
    elif out.is_file():
        raise FerdataError(f"{out} is a file. Name a folder, or a file that ends in .h5.")
    if any(map(is_hdf5, sources)):
        yield _derive(sources, out if one_file else None, options)
        return
    result = survey(sources, options.dataset, ask)
    names = _datasets(result, sources, options.dataset)
    if one_file and len(names) > 1:
        raise FerdataError(
            f"These downloads hold several datasets: {', '.join(names)}. Choose one with --dataset, "
            "or give a folder as the output to convert them all."
        )
    remarks, skipped = _remarks(result), []
    for name in names:
        outcome = Outcome(name, remarks=remarks)
        try:
            outcome.path = _convert(
                result, out if one_file else out / f"{name}.h5", options, outcome, len(names) > 1
            )
        except UnusableError as error:
            skipped.append(Outcome(name, error=error))
            continue
        except FerdataError as error:
            outcome.error = error
        remarks = []
        yield outcome
    # Beside other datasets, something that merely resembles one is no failure.
    for outcome in skipped:
        alone = len(skipped) == len(names)
        yield outcome if alone else Outcome(outcome.dataset, remarks=[f"Skipped: {outcome.error}"])


def _datasets(result: Survey, sources: list[Path], asked: str | None) -> list[str]:
    names = result.datasets()
    if asked in names:
        return [asked]
    if names and not asked:
        return names
    message = [
        f"Found no {manifests.dataset(asked).title if asked else 'dataset'} in {some(sources)}."
    ]
    if names:
        message.append(f"What is there looks like {', '.join(names)}: see `ferdata identify`.")
    message += [problem.message for problem in (result.suspects() or result.problems)[:3]]
    for name, found in result.found.items():
        if name not in names and (
            extras := [members[0].basename for members in found.parts.values() if members]
        ):
            message.append(
                f"{some(extras)} can only be added to the download of {found.manifest.title} itself."
            )
    if result.strays and not names:
        message.append(
            f"There are images or videos, such as {result.strays[0].path}, but in no known layout."
        )
    if asked:
        message += [manifests.dataset(asked).hint, f"To get it: {manifests.dataset(asked).access}"]
    else:
        message.append("For a copy in plain class folders, say which it is with --dataset.")
    raise FerdataError(" ".join(filter(None, message)))


def _remarks(result: Survey) -> list[str]:
    inaccessible = [problem for problem in result.problems if not problem.names]
    remarks = list(
        dict.fromkeys(f"Skipped: {problem.message}" for problem in result.suspects() + inaccessible)
    )
    remarks += [
        f"Skipped: {path} is an unfinished copy of a download that is there whole."
        for path in result.leftovers
    ]
    if strays := [member.basename for member in result.strays]:
        remarks.append(
            f"Ignored {counted(len(strays), 'image or video file')} of no dataset: {some(strays)}."
        )
    return remarks


def _convert(result: Survey, path: Path, options: Options, outcome: Outcome, shared: bool) -> Path:
    require_free(path, options.force)
    found = result.found.pop(outcome.dataset)
    release = _release(found, options, outcome)
    draft = drafts.from_download(found, release, options)
    if (
        not draft.feed
        and not options.labels_only
        and (beside := _unmatched(result, found, draft, shared))
    ):
        raise FerdataError(
            f"{found.manifest.title}'s labels match none of the images, videos or unreadable archives beside "
            f"them, such as {beside[0]}. Keep the released names, or convert the labels alone with --labels-only."
        )
    del found  # millions of members are no longer needed
    write(draft, path, options)
    return path


def _unmatched(result: Survey, found: Found, draft: Draft, shared: bool) -> list[str]:
    """What may be the images of labels that matched none. A folder `shared` by datasets has a few photos anyway."""
    parts = [
        key
        for each in found.manifest.releases.values()
        for key, p in each.parts.items()
        if p.role == "images"
    ]
    own = [member.path for key in parts for member in found.parts[key][:1]]
    if not shared:
        return (
            own
            + [member.path for member in result.strays]
            + [problem.path for problem in result.suspects()]
        )
    suffixes, one_file_each = (
        (VIDEO_SUFFIXES, "sequence") if found.manifest.filmed else (IMAGE_SUFFIXES, "id")
    )
    strays = [member.path for member in result.strays if member.name.lower().endswith(suffixes)]
    return own + strays * (2 * len(strays) >= len(np.unique(draft.columns[one_file_each].values)))


def _release(found: Found, options: Options, outcome: Outcome) -> str:
    present = found.releases()
    for problem, parts in found.problems:
        needed = {
            key
            for name in ([options.release] if options.release else found.manifest.releases)
            for key, part in found.manifest.releases[name].parts.items()
            if not (options.labels_only and part.role == "images")
        }
        if parts & needed:
            raise ArchiveError(problem.message)
    if not present or (options.release and options.release not in present):
        raise FerdataError(
            f"Found no release {options.release or ''} of {found.manifest.title} with labels that can be read."
            + (f" These are present: {', '.join(present)}." if present else "")
        )
    if len(present) > 1 and not options.release:
        outcome.remarks.append(
            f"Found {len(present)} releases of {found.manifest.title} ({', '.join(present)}) and used only "
            f"{present[0]}. Choose another with --dataset {outcome.dataset} --release NAME."
        )
    return options.release or present[0]


def _derive(sources: list[Path], path: Path | None, options: Options) -> Outcome:
    if len(sources) > 1 or path is None:
        raise FerdataError(
            "A ferdata file is converted on its own, to another name that ends in .h5."
        )
    verify(sources[0])  # or a damaged file would pass on its damage under a fresh checksum
    store = Store(sources[0])
    write(drafts.from_store(store, options), path, options)
    return Outcome(store.metadata.dataset, path)
