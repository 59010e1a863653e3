"""How commands are given files, splits and outputs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ferdata
from ferdata.cli.printing import remark
from ferdata.output import OutputFile

File = Annotated[Path, Argument(help="A ferdata file.")]
Files = Annotated[list[Path], Argument(help="One or more ferdata files.")]
ProtocolName = Annotated[
    str | None, Option("--protocol", help="A name from `ferdata protocols`, or a TOML file.")
]
SplitFile = Annotated[
    Path | None, Option("--split", help="A split that ferdata saved, or a CSV of your own.")
]
Classes = Annotated[
    str | None, Option(help="For cross-dataset: these classes, with commas between.")
]
AllowPartial = Annotated[
    bool,
    Option("--allow-partial", help="Accept a copy that is not the paper's; marked not comparable."),
]


def class_list(classes: str | None) -> list[str] | None:
    return [name.strip() for name in classes.split(",")] if classes else None


def chosen_split(
    files: list[ferdata.Dataset],
    protocol: str | None,
    split: Path | None,
    allow_partial: bool,
    classes: str | None = None,
) -> ferdata.Folds[ferdata.Dataset] | None:
    if classes and (split or not protocol):
        raise ferdata.FerdataError("--classes is for --protocol cross-dataset.")
    if not (protocol or split):
        return None
    if len(files) > 2:
        raise ferdata.FerdataError("A split is of one file, or of two across datasets.")
    data, *other = files
    if split:
        return data.load_split(split, *other, protocol=protocol)
    return data.split(
        str(protocol), *other, classes=class_list(classes), allow_partial=allow_partial
    )


def marked_split(
    files: list[ferdata.Dataset],
    protocol: str | None,
    split: Path | None,
    allow_partial: bool,
    classes: str | None = None,
) -> ferdata.Folds[ferdata.Dataset] | None:
    """For commands whose output says that a copy is partial, so that they need not refuse it."""
    try:
        return chosen_split(files, protocol, split, allow_partial, classes)
    except ferdata.PartialCopyError:
        remark(f"This copy is not the one that {protocol} is for. It is marked not comparable.")
        return chosen_split(files, protocol, split, allow_partial=True, classes=classes)


def output_file(
    path: Path, suffixes: Sequence[str], inputs: Sequence[Path | str | None], force: bool
) -> OutputFile:
    """Refuses before the long work, not after it."""
    return OutputFile(path, suffixes, [Path(each) for each in inputs if each], force)
