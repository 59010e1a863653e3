"""`export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ferdata
from ferdata.cli.choosing import AllowPartial, File, ProtocolName, SplitFile, chosen_split
from ferdata.cli.printing import Colour, Crop, Force, Json, Size, remark, show
from ferdata.errors import require_choice
from ferdata.output import require_apart
from ferdata.wording import counted


def export(
    file: File,
    out: Annotated[
        Path, Option("--out", "-o", help="A file for npz, csv or NAME.parquet; otherwise a folder.")
    ],
    format: Annotated[str, Option(help="npz, csv, parquet, imagefolder, webdataset or croissant.")],
    protocol: ProtocolName = None,
    split: SplitFile = None,
    fold: Annotated[
        int | None, Option(help="Which fold, from 0, where the split has several.")
    ] = None,
    role: Annotated[str | None, Option(help="Only train, val or test.")] = None,
    allow_partial: AllowPartial = False,
    size: Size = None,
    crop: Crop = None,
    colour: Colour = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write a file, or one fold of a split, in another tool's format."""
    data = ferdata.open(file)
    chosen: ferdata.Dataset | ferdata.Fold[ferdata.Dataset] = data
    offered = len(data)
    if (folds := chosen_split([data], protocol, split, allow_partial)) is not None:
        require_apart(out, folds.inputs())
        if (fold is None and len(folds) > 1) or not 0 <= (fold or 0) < len(folds):
            raise ferdata.FerdataError(
                f"{folds.name} has {counted(len(folds), 'fold')}. Choose one with --fold, from 0."
            )
        chosen = whole = folds[fold or 0]
        views = {"train": whole.train, "val": whole.val, "test": whole.test}
        offered = sum(map(len, views.values()))
        if role:
            require_choice("role", role, views)
            chosen, offered = views[role], len(views[role])
        for note in folds.notes:
            remark(note)
    elif fold is not None or role:
        raise ferdata.FerdataError(
            "--fold and --role choose from a split. Give --protocol or --split."
        )
    count = ferdata.export(chosen, out, format, size=size, crop=crop, colour=colour, force=force)
    text = f"Wrote {counted(count, 'sample')} to {out}. Its licence is that of {data.name}."
    if count < offered:
        text += f" Left out {offered - count:,} without a class."
    show({"out": out, "samples": count, "left_out": offered - count}, text, json)
