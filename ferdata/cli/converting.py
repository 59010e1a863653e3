"""`convert` and `fetch`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import ferdata
from ferdata.cli.inspecting import file_facts, file_text
from ferdata.cli.printing import (
    Colour,
    Crop,
    Force,
    Json,
    Size,
    ask_password,
    command,
    complain,
    remark,
    show,
)


def convert(
    paths: Annotated[
        list[Path], Argument(help="Downloads, folders that hold them, or one ferdata file.")
    ],
    out: Annotated[
        Path, Option("--out", "-o", help="FILE.h5, or a folder for all the datasets found.")
    ],
    dataset: Annotated[
        str | None, Option(help="affectnet, ckplus, disfa, fer2013, rafdb or rafdb-compound.")
    ] = None,
    release: Annotated[str | None, Option(help="Which release, where several are there.")] = None,
    size: Size = None,
    crop: Crop = None,
    colour: Colour = None,
    storage: Annotated[str | None, Option(help="array or encoded.")] = None,
    images: Annotated[str, Option(help="RAF-DB: aligned or original.")] = "aligned",
    camera: Annotated[str, Option(help="DISFA: left or right.")] = "left",
    machine_labels: Annotated[
        bool, Option("--machine-labels", help="AffectNet: add the machine-labelled rows.")
    ] = False,
    labels_only: Annotated[bool, Option("--labels-only", help="Store no images.")] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Convert downloads as they arrived to ferdata files."""
    from ferdata.conversion import Options, conversions

    options = Options(
        dataset=dataset,
        release=release,
        size=size,
        crop=crop,
        colour=colour,
        storage=storage,
        images=images,
        camera=camera,
        machine_labels=machine_labels,
        labels_only=labels_only,
        force=force,
    )
    written, failed = [], []
    for outcome in conversions(paths, out, options, ask_password):
        for text in outcome.remarks:
            remark(text)
        if outcome.error:
            complain(outcome.error)
            failed.append(outcome.dataset)
        elif outcome.path:
            data = ferdata.open(outcome.path)
            written.append(file_facts(data))
            if not json:
                print(f"{file_text(data)}\n{_next_steps(data, outcome.path)}\n")
    if json:
        show({"files": written}, "", json)
    if failed:
        if len(written) + len(failed) > 1:
            remark(
                f"Not converted: {', '.join(failed)}. To try one alone, add --dataset {failed[0]}."
            )
        raise typer.Exit(1)


def _next_steps(data: "ferdata.Dataset", path: Path) -> str:
    from ferdata import manifests

    about = data.metadata
    protocol = (
        "ferplus-majority"
        if "trainer_votes" in data.columns
        else manifests.dataset(about.dataset).protocol
    )
    partial = (
        []
        if all(count.agrees or count.what == "images" for count in about.counts)
        else ["--allow-partial"]
    )
    steps = [command("split", path, "--protocol", protocol, "-o", f"{protocol}.csv", *partial)]
    if "subject" in data.columns:
        steps.append(command("folds", path, "-k", 3, "-o", f"{about.dataset}-folds.csv"))
    size = ", size=224" if data.storage == "encoded" else ""
    steps.append(
        f"in Python: ferdata.open({str(path)!r})"
        + (f".batches(64, shuffle=True{size})" if data.storage != "none" else ".table")
    )
    return "\n".join(["Next:", *(f"  {step}" for step in steps)])


def fetch(
    name: Annotated[str, Argument(help="ferplus")],
    out: Annotated[
        Path | None, Option("--out", "-o", help="The folder; by default ./ferplus.")
    ] = None,
    url: Annotated[str | None, Option(help="A mirror to fetch from.")] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Download the FER+ votes, from a pinned commit and checked by SHA-256."""
    folder = ferdata.fetch(name, out, url=url, force=force)
    step = command("convert", "fer2013.csv", folder, "-o", "fer2013.h5")
    show({"folder": folder}, f"The FER+ votes are in {folder}.\nNext:\n  {step}", json)
