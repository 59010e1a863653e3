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
    Storage,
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
    dataset: Annotated[str | None, Option(help="Only this one, named as by `identify`.")] = None,
    release: Annotated[str | None, Option(help="Which release, where several are there.")] = None,
    size: Size = None,
    crop: Crop = None,
    colour: Colour = None,
    storage: Storage = None,
    images: Annotated[str | None, Option(help="aligned or original, where there are both.")] = None,
    camera: Annotated[str | None, Option(help="left or right, where there are both.")] = None,
    machine_labels: Annotated[
        bool, Option("--machine-labels", help="Add the rows that a model labelled.")
    ] = False,
    labels_only: Annotated[bool, Option("--labels-only", help="Store no images.")] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Convert downloads as they arrived to ferdata files."""
    from ferdata.conversion import ConvertOptions, conversions, dataset_choices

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
                print(f"{file_text(data)}\n{next_steps(data, outcome.path)}\n")
    if json:
        show({"files": written}, "", json)
    if failed:
        if len(written) + len(failed) > 1:
            remark(
                f"Not converted: {', '.join(failed)}. To try one alone, add --dataset {failed[0]}."
            )
        raise typer.Exit(1)


def next_steps(data: ferdata.Dataset, path: Path) -> str:
    from ferdata.splits import usual_protocol

    steps = []
    if protocol := usual_protocol(data, with_supplements=True):
        words = ["split", path, "--protocol", protocol, "-o", f"{protocol}.csv"]
        if not all(count.agrees or count.what == "images" for count in data.metadata.counts):
            words.append("--allow-partial")
        steps.append(command(*words))
    if "subject" in data.columns:
        steps.append(command("folds", path, "-k", 3, "-o", f"{path.stem}-folds.csv"))
    call = ".table"
    if data.has_images:
        size = ", size=224" if data.storage == "encoded" else ""
        call = f".batches(64, shuffle=True{size})"
    steps.append(f"in Python: ferdata.open({str(path)!r}){call}")
    return "\n  ".join(["Next:", *steps])


def fetch(
    name: Annotated[str, Argument(help="ferplus")],
    out: Annotated[
        Path | None, Option("--out", "-o", help="The folder; by default one of that name.")
    ] = None,
    url: Annotated[str | None, Option(help="A mirror to fetch from.")] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Download the openly licensed labels that go with a dataset, checked by SHA-256."""
    folder = ferdata.fetch(name, out, url=url, force=force)
    step = command("convert", "DOWNLOAD", folder, "-o", "data")
    text = f"The files are in {folder}.\nNext, with the dataset's own download:\n  {step}"
    show({"folder": folder}, text, json)
