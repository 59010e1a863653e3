"""`audit` and `report`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import ferdata
from ferdata.cli.choosing import (
    AllowPartial,
    Files,
    ProtocolName,
    SplitFile,
    marked_split,
    output_file,
)
from ferdata.cli.printing import Force, Json, show

_LEAK_EXIT = 3


def audit(
    files: Files,
    protocol: ProtocolName = None,
    split: SplitFile = None,
    allow_partial: AllowPartial = False,
    duplicates: Annotated[Path | None, Option(help="Write the duplicates to this CSV.")] = None,
    clean: Annotated[
        Path | None, Option(help="Write the split without its leaked rows, as CSV or JSON.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="The least similarity of near duplicates.")
    ] = None,
    fail_on_leak: Annotated[
        bool,
        Option(
            "--fail-on-leak",
            help=f"Exit with {_LEAK_EXIT} if there is a leak, or nothing to check.",
        ),
    ] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Find leaks, duplicates, conflicting labels and blank images."""
    from ferdata.auditing import THRESHOLD

    inputs = [*files, split, protocol]
    if duplicates:
        output_file(duplicates, [".csv"], inputs, force)
    if clean:
        output_file(clean, [".csv", ".json"], [*inputs, duplicates], force)
    if clean and not (protocol or split):
        raise ferdata.FerdataError("--clean removes rows from a split. Give --protocol or --split.")
    data = [ferdata.open(file) for file in files]
    folds = marked_split(data, protocol, split, allow_partial)
    result = ferdata.audit(data, folds, threshold=THRESHOLD if threshold is None else threshold)
    if duplicates:
        result.save_duplicates(duplicates, force=force)
    if clean:
        result.without_leaks().save(clean, force=force)
    written = [f"Wrote {path}." for path in (duplicates, clean) if path]
    show(
        {
            name: getattr(result, name)
            for name in ("leaks", "checked", "verdict", "findings", "notes")
        },
        "\n".join([repr(result), *written]),
        json,
    )
    if fail_on_leak and (result.leaks or not result.checked):
        raise typer.Exit(_LEAK_EXIT)


def report(
    files: Files,
    out: Annotated[Path, Option("--out", "-o", help="PAGE.html")],
    protocol: ProtocolName = None,
    split: SplitFile = None,
    allow_partial: AllowPartial = False,
    no_images: Annotated[
        bool, Option("--no-images", help="Leave out the faces, so that it can be shared.")
    ] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write one HTML page that shows the data, and opens offline."""
    output_file(out, [".html", ".htm"], [*files, split, protocol], force)
    data = [ferdata.open(file) for file in files]
    ferdata.report(
        data,
        out,
        marked_split(data, protocol, split, allow_partial),
        images=not no_images,
        force=force,
    )
    holds = "licensed faces" if any(each.has_images for each in data) else "some samples' labels"
    warning = "" if no_images else f" It holds {holds}; --no-images makes one that can be shared."
    show({"file": out}, f"Wrote {out}.{warning}", json)
