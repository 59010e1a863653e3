"""`create` and `attach`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ferdata
from ferdata.cli.choosing import File
from ferdata.cli.converting import next_steps
from ferdata.cli.inspecting import file_facts, file_text
from ferdata.cli.printing import Colour, Crop, Force, Json, Size, Storage, show

Out = Annotated[Path, Option("--out", "-o", help="FILE.h5")]
Images = Annotated[Path | None, Option(help="A folder or an archive of images.")]
Origin = Annotated[
    str | None,
    Option(help="Who made the labels: annotator, crowd, 'FACS coder', model, or posed."),
]


def create(
    table: Annotated[Path, Argument(help="A CSV; or a folder or archive of images alone.")],
    out: Out,
    name: Annotated[str, Option(help="What to call the dataset.")],
    images: Images = None,
    pattern: Annotated[
        str | None, Option(help="Without a table: a regular expression, whose groups are columns.")
    ] = None,
    licence: Annotated[str | None, Option("--licence", "--license", help="The terms.")] = None,
    origin: Origin = None,
    citation: Annotated[str | None, Option(help="What to cite.")] = None,
    id: Annotated[str | None, Option(help="The column of ids.")] = None,
    image: Annotated[str | None, Option(help="The column of paths.")] = None,
    subject: Annotated[str | None, Option(help="The column of people.")] = None,
    sequence: Annotated[str | None, Option(help="The column of videos.")] = None,
    frame: Annotated[str | None, Option(help="The column of frame numbers.")] = None,
    partition: Annotated[str | None, Option(help="The column of train, val and test.")] = None,
    target: Annotated[list[str] | None, Option(help="The main label; may be repeated.")] = None,
    upright: Annotated[bool | None, Option(help="Turn photos as their camera marked them.")] = None,
    size: Size = None,
    crop: Crop = None,
    colour: Colour = None,
    storage: Storage = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Make a ferdata file of your own images and labels."""
    path = ferdata.create(
        table,
        out,
        name=name,
        images=images,
        pattern=pattern,
        licence=licence,
        origin=origin,
        citation=citation,
        id=id,
        image=image,
        subject=subject,
        sequence=sequence,
        frame=frame,
        partition=partition,
        target=target or (),
        upright=upright,
        size=size,
        crop=crop,
        colour=colour,
        storage=storage,
        force=force,
    )
    data = ferdata.open(path)
    show(file_facts(data), f"{file_text(data)}\n{next_steps(data, path)}", json)


def attach(
    file: File,
    out: Out,
    table: Annotated[Path | None, Argument(help="A CSV with id, and the columns to add.")] = None,
    images: Images = None,
    origin: Origin = None,
    prefix: Annotated[str, Option(help="Goes before the name of each new column.")] = "",
    force: Force = False,
    json: Json = False,
) -> None:
    """Copy a file with your own columns, or with your own images in place of its pixels."""
    ferdata.attach(file, table, out, images=images, origin=origin, prefix=prefix, force=force)
    data = ferdata.open(out)
    show(file_facts(data), file_text(data), json)
