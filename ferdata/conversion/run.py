"""A conversion from end to end: which datasets, which release of each, and to which files."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ferdata import manifests
from ferdata.archives import IMAGE_SUFFIXES, VIDEO_SUFFIXES, AskPassword
from ferdata.conversion import drafts
from ferdata.conversion.choices import FILE_SUFFIXES, ConvertOptions, dataset_choices
from ferdata.conversion.survey import Found, Survey, survey
from ferdata.conversion.writing import Draft, write
from ferdata.errors import ArchiveError, FerdataError, UnusableError
from ferdata.output import OutputFile, require_suffix
from ferdata.paths import PathLike, Paths, as_path, as_paths
from ferdata.store import is_ferdata_file, is_hdf5, open_store, verify
from ferdata.wording import counted, some

_log = logging.getLogger("ferdata")


@dataclass
class Outcome:
    """How one dataset fared: a file, an error, or neither where it was skipped."""

    dataset: str
    path: Path | None = None
    error: FerdataError | None = None
    remarks: list[str] = field(default_factory=list)


def convert(
    paths: Paths,
    out: PathLike,
    *,
    dataset: str | None = None,
    release: str | None = None,
    size: int | None = None,
    crop: str | None = None,
    colour: str | None = None,
    storage: str | None = None,
    images: str | None = None,
    camera: str | None = None,
    machine_labels: bool = False,
    labels_only: bool = False,
    password: AskPassword | None = None,
    force: bool = False,
) -> list[Path]:
    """Convert downloads, and return the files written.

    Args:
        paths: Files and folders as they were downloaded, or a ferdata file to derive another from.
        out: A name that ends in `.h5`, or a folder that gets one file for each dataset found.
        dataset: Convert only this one.
        release: Which of its releases, where several are there.
        size: Resize to this square, keeping the aspect ratio.
        crop: "face", "aligned" or "arcface".
        colour: "grey" or "rgb"; by default the dataset's own.
        storage: "array" for pixels, or "encoded" for the released files' bytes.
        images: "aligned" or "original", where a dataset has both.
        camera: "left" or "right", where a dataset has both.
        machine_labels: Add the rows that a model labelled, where a dataset has them.
        labels_only: Store no images.
        password: Called with the path of an encrypted archive, unless FERDATA_PASSWORD is set.
        force: Replace an existing file.

    Raises:
        FerdataError: A dataset failed. It has left no file; the others have been written.
    """
    options = ConvertOptions(
        dataset=dataset,
        release=release,
        size=size,
        crop=crop,
        colour=colour,
        storage=storage,
        choices=dataset_choices(images=images, camera=camera, machine_labels=machine_labels),
        labels_only=labels_only,
        force=force,
    )
    outcomes = list(conversions(paths, out, options, password))
    for outcome in outcomes:
        for remark in outcome.remarks:
            _log.warning("%s", remark)
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise errors[0] if len(errors) == 1 else FerdataError("\n".join(map(str, errors)))
    return [outcome.path for outcome in outcomes if outcome.path]


def conversions(
    paths: Paths, out: PathLike, options: ConvertOptions, ask: AskPassword | None
) -> Iterator[Outcome]:
    """Convert one dataset after another. The failure of one does not stop the rest."""
    sources, out = as_paths(paths), as_path(out)
    one_file = None
    if out.suffix.lower() in FILE_SUFFIXES:
        one_file = OutputFile(out, FILE_SUFFIXES, sources, options.force)
    elif out.exists() and not out.is_dir():
        raise FerdataError(f"{out} is a file. Name a folder, or a file that ends in .h5.")
    else:
        require_suffix(out, FILE_SUFFIXES)
    if any(map(is_hdf5, sources)):
        yield _derive(sources, one_file, options)
        return
    result = survey(sources, ask, dataset=options.dataset, release=options.release)
    names = _datasets(result, sources, options.dataset)
    options.require_applicable(map(manifests.dataset, names))
    if one_file and len(names) > 1:
        raise FerdataError(
            f"These downloads hold several datasets: {', '.join(names)}. Choose one with "
            "--dataset, or give a folder as the output to convert them all."
        )
    remarks, skipped = _remarks(result), []
    for name in names:
        outcome = Outcome(name, remarks=remarks)
        try:
            output = one_file or _in_folder(out / f"{name}.h5", sources, options.force)
            _convert(result, output, options, outcome, shared=len(names) > 1)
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


def _in_folder(path: Path, sources: list[Path], force: bool) -> OutputFile:
    """The user named only the folder, so a file of theirs there is not replaced."""
    output = OutputFile(path, FILE_SUFFIXES, sources, force)
    if path.exists() and not is_ferdata_file(path):
        raise FerdataError(f"{path} is no ferdata file. Move it away, or name another folder.")
    return output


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
                f"{some(extras)} can only be added to the download of {found.manifest.title} "
                "itself."
            )
    if result.strays and not names:
        message.append(
            f"There are images or videos, such as {result.strays[0].path}, but in no known layout."
        )
    if asked:
        message += [manifests.dataset(asked).hint, f"To get it: {manifests.dataset(asked).access}"]
        message.append("For your own images, use `ferdata create`.")
    else:
        message.append(
            "For your own images, use `ferdata create`. For a copy of a known dataset in plain "
            "class folders, Parquet or WebDataset, say which it is with --dataset."
        )
    raise FerdataError(" ".join(filter(None, message)))


def _remarks(result: Survey) -> list[str]:
    remarks = list(dict.fromkeys(f"Skipped: {problem.message}" for problem in result.suspects()))
    remarks += [
        f"Skipped: {path} is an unfinished copy of a download that is there whole."
        for path in result.leftovers
    ]
    if strays := [member.basename for member in result.strays]:
        remarks.append(
            f"Ignored {counted(len(strays), 'image or video file')} of no dataset: {some(strays)}."
        )
    return remarks


def _convert(
    result: Survey, out: OutputFile, options: ConvertOptions, outcome: Outcome, shared: bool
) -> None:
    found = result.found.pop(outcome.dataset)
    present = found.releases()
    if len(present) > 1 and not options.release:
        outcome.remarks.append(
            f"Found {len(present)} releases of {found.manifest.title} ({', '.join(present)}) and "
            f"used only {present[0]}. Choose another with --dataset {outcome.dataset} --release "
            "NAME."
        )
    draft = drafted(result, found, options, shared)
    if shared and not draft.feed:  # the choices about pixels are for the other datasets
        options = replace(options, size=None, crop=None, colour=None, storage=None)
    del found  # millions of members are no longer needed
    write(draft, out, options)
    outcome.path = out.path


def drafted(result: Survey, found: Found, options: ConvertOptions, shared: bool) -> Draft:
    """All of a conversion but its images. `shared` says that other datasets are converted too."""
    draft = drafts.from_download(found, _release(found, options), options)
    if draft.feed or options.labels_only:
        return draft
    if beside := _unmatched(result, found, draft, shared):
        raise FerdataError(
            f"{found.manifest.title}'s labels match none of the images, videos or unreadable "
            f"archives beside them, such as {beside[0]}. Keep the released names, or convert "
            "the labels alone with --labels-only."
        )
    return draft


def _unmatched(result: Survey, found: Found, draft: Draft, shared: bool) -> list[str]:
    """What may be the images of labels that matched none."""
    own = []
    for release in found.manifest.releases.values():
        for key, part in release.parts.items():
            if part.role == "images" and found.parts[key]:
                own.append(found.parts[key][0].path)
    if not shared:
        return own + [each.path for each in result.strays] + [p.path for p in result.suspects()]
    # A folder that several datasets share has a few photos anyway. It takes half as many as the
    # labels ask for to raise a suspicion.
    filmed = found.manifest.filmed
    suffixes = VIDEO_SUFFIXES if filmed else IMAGE_SUFFIXES
    strays = [member.path for member in result.strays if member.name.lower().endswith(suffixes)]
    expected = len(np.unique(draft.columns["sequence" if filmed else "id"].values))
    return own + strays if len(strays) >= expected / 2 else own


def _release(found: Found, options: ConvertOptions) -> str:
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
            f"Found no release {options.release or ''} of {found.manifest.title} with labels that "
            "can be read." + (f" These are present: {', '.join(present)}." if present else "")
        )
    return options.release or present[0]


def _derive(sources: list[Path], out: OutputFile | None, options: ConvertOptions) -> Outcome:
    if len(sources) > 1 or out is None:
        raise FerdataError(
            "A ferdata file is converted on its own, to another name that ends in .h5."
        )
    verify(sources[0])  # or a damaged file would pass on its damage under a fresh checksum
    store = open_store(sources[0])
    write(drafts.from_store(store, options), out, options)
    return Outcome(store.metadata.dataset, out.path)
