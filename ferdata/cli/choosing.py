"""How commands are given files, splits and outputs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ferdata
from ferdata.cli.printing import remark
from ferdata.output import require_apart, require_free

File = Annotated[Path, Argument(help="A ferdata file.")]
Files = Annotated[list[Path], Argument(help="One or more ferdata files.")]
ProtocolName = Annotated[
    str | None, Option("--protocol", help="A name from `ferdata protocols`, or a TOML file.")
]
SplitFile = Annotated[
    Path | None, Option("--split", help="A split that ferdata saved, or a CSV of your own.")
]
AllowPartial = Annotated[
    bool,
    Option("--allow-partial", help="Accept other counts than the paper's; marked not comparable."),
]


def chosen_split(
    files: "list[ferdata.Dataset]", protocol: str | None, split: Path | None, allow_partial: bool
) -> "ferdata.Folds | None":
    if not (protocol or split):
        return None
    if len(files) > 2:
        raise ferdata.FerdataError("A split is of one file, or of two across datasets.")
    data, *other = files
    if split:
        return data.load_split(split, *other, protocol=protocol)
    return data.split(str(protocol), *other, allow_partial=allow_partial)


def marked_split(
    files: "list[ferdata.Dataset]", protocol: str | None, split: Path | None, allow_partial: bool
) -> "ferdata.Folds | None":
    """For commands whose own output says that a copy is partial, so that they need not refuse it."""
    folds = chosen_split(files, protocol, split, allow_partial=True)
    if folds is not None and not (split or folds.comparable or allow_partial):
        remark(
            f"This copy lacks the counts of {folds.name}, so its results are marked not comparable."
        )
    return folds


def require_outputs(outputs: list[Path | None], inputs: list[Path | None], force: bool) -> None:
    """Refuse before the long work, not after it. Each output counts as an input of the next."""
    taken = [path for path in inputs if path]
    for path in filter(None, outputs):
        require_apart(path, taken)
        require_free(path, force)
        taken.append(path)
