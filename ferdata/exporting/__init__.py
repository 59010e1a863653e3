"""A file, or one split of it, in other tools' formats. The licence and the citations go into every output."""

from collections.abc import Callable
from pathlib import Path

from ferdata.dataset import Dataset, Fold
from ferdata.errors import FerdataError
from ferdata.exporting import croissant, flat, folders, parquet
from ferdata.exporting.source import Source
from ferdata.output import PathLike, require_apart

_WRITERS: dict[str, Callable[[Source, Path, bool], int]] = {
    "npz": flat.write_npz,
    "csv": flat.write_table,
    "parquet": parquet.write,
    "imagefolder": folders.write_imagefolder,
    "webdataset": folders.write_webdataset,
    "croissant": croissant.write,
}


def export(
    data: Dataset | Fold,
    out: PathLike,
    format: str,
    *,
    size: int | None = None,
    crop: str | None = None,
    colour: str | None = None,
    force: bool = False,
) -> int:
    """Write a view, or a fold with its three roles, and return the number of samples written.

    `format` is npz, csv, parquet, imagefolder, webdataset or croissant. Images are the stored ones, unless
    `size`, `crop` or `colour` change them as in `batches`.
    """
    if format not in _WRITERS:
        raise FerdataError(f"The format {format!r} is unknown. Choose from {', '.join(_WRITERS)}.")
    views = (
        {"train": data.train, "val": data.val, "test": data.test}
        if isinstance(data, Fold)
        else {"": data}
    )
    out = Path(out).expanduser()
    require_apart(out, [view.path for view in views.values()])
    return _WRITERS[format](
        Source({role: view for role, view in views.items() if len(view)}, size, crop, colour),
        out,
        force,
    )
