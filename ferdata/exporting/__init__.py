"""A dataset, or one fold, in other tools' formats. The terms go into every output."""

from collections.abc import Callable
from pathlib import Path

from ferdata.dataset import Dataset, DatasetLike, as_dataset
from ferdata.errors import FerdataError, require_choice
from ferdata.exporting import croissant, flat, folders, parquet
from ferdata.exporting.blocks import Export
from ferdata.loading import LoadOptions
from ferdata.paths import PathLike, as_path
from ferdata.splits import ROLES, Fold, Folds
from ferdata.wording import counted

_WRITERS: dict[str, Callable[[Export], int]] = {
    "npz": flat.write_npz,
    "csv": flat.write_table,
    "parquet": parquet.write,
    "imagefolder": folders.write_imagefolder,
    "webdataset": folders.write_webdataset,
    "croissant": croissant.write,
}


def export(
    data: DatasetLike | Fold[Dataset] | Folds[Dataset],
    out: PathLike,
    format: str,
    *,
    size: int | None = None,
    crop: str | None = None,
    colour: str | None = None,
    force: bool = False,
) -> int:
    """Write samples in another tool's format, and return how many were written.

    Images are the stored ones, unless `batches` would change them with the same options.

    Args:
        data: A dataset, a view or a path; or a fold, with its three roles.
        out: A file for npz, csv or NAME.parquet; otherwise a folder.
        format: "npz", "csv", "parquet", "imagefolder", "webdataset" or "croissant".
        size: As in `batches`, like `crop` and `colour`.
        force: Replace an earlier output.
    """
    require_choice("format", format, _WRITERS)
    if isinstance(data, Folds):
        if len(data) > 1:
            raise FerdataError(
                f"{data.name} has {counted(len(data), 'fold')}, and an export holds one. "
                "Choose it, as in folds[0]."
            )
        data = data[0]
    inputs: list[Path]
    if isinstance(data, Fold):
        rows, roles = data.folds.data, data.folds.roles[data.number]
        usable, inputs = rows.labels().usable(), data.folds.inputs()
        views = {name: rows.take(usable & (roles == role)) for role, name in enumerate(ROLES)}
    else:
        views = {"": as_dataset(data)}
        inputs = [file.path for file in views[""].files]
    options = LoadOptions(size=size, crop=crop, colour=colour, cache=False)
    return _WRITERS[format](Export(views, options, as_path(out), inputs, force))
