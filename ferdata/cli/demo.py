"""`demo`: the whole product on synthetic downloads."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument

import ferdata
from ferdata.cli.printing import Force, command
from ferdata.output import whole_file
from ferdata.wording import aligned

_MARK, _PAGE = "README.txt", "report.html"
_ABOUT = "Made by `ferdata demo`. Every face, label and landmark here is synthetic.\n"
_SIZES = {"ckplus": 36}  # subjects: with fewer, what a network learns from them depends on its seed


def demo(
    folder: Annotated[Path, Argument(help="Where everything goes.")] = Path("ferdata-demo"),
    force: Force = False,
) -> None:
    """Make synthetic downloads of every dataset, then convert, split, load and report them."""
    from ferdata import manifests, synthetic

    downloads, data, splits = _prepare(folder, force)
    print(f"1. Drawing synthetic downloads, in the real layouts, in {downloads}")
    has_video = find_spec("av") is not None
    for name in synthetic.LAYOUTS:
        layout = "labels" if name == "disfa" and not has_video else None
        synthetic.download(name, downloads, layout=layout, size=_SIZES.get(name))
    if not has_video:
        print('   DISFA is labels only: its videos need PyAV (pip install ".[video]").')
    print(f"2. {command('convert', downloads, '-o', data)}")
    paths = ferdata.convert(downloads, data)
    print(
        f"3. Splitting by each dataset's first protocol into {splits}, and loading a shuffled batch\n"
    )
    rows: list[list[object]] = [
        ["file", "samples", "protocol", "folds", "train", "test", "first batch"]
    ]
    for path in paths:
        dataset = ferdata.open(path)
        folds = dataset.split(
            manifests.dataset(dataset.metadata.dataset).protocol, allow_partial=True
        )
        folds.save(splits / f"{folds.name}.csv")
        fold, size = folds[0], 64 if dataset.storage == "encoded" else None
        batch = next(fold.train.batches(16, shuffle=True, size=size))
        shape = " x ".join(map(str, batch["image"].shape)) if "image" in batch else "labels only"
        rows.append(
            [
                path.name,
                len(dataset),
                folds.name,
                len(folds),
                len(fold.train),
                len(fold.test),
                shape,
            ]
        )
    print(*aligned(rows), sep="\n")
    print(f"\n4. Auditing them, and writing {folder / _PAGE}")
    ferdata.report([ferdata.open(path) for path in paths], folder / _PAGE, force=force)
    print(
        "\nThese copies are tiny, so they are marked partial and their splits not comparable.\nNext:",
        f"open {(folder / _PAGE).resolve().as_uri()} in a browser",
        command("info", data / "ckplus.h5"),
        command("folds", data / "ckplus.h5", "-k", 3, "-o", "folds.csv"),
        "ferdata convert ~/Downloads -o data/    (with your own downloads)",
        sep="\n  ",
    )


def _prepare(folder: Path, force: bool) -> list[Path]:
    """The demo's three folders, empty. --force removes only what an earlier demo made."""
    own, mark = [folder / name for name in ("downloads", "data", "splits")], folder / _MARK
    earlier = mark.is_file() and mark.read_bytes() == _ABOUT.encode()
    if any(path.exists() for path in (*own, mark, folder / _PAGE)) and not (force and earlier):
        advice = (
            "Choose another folder, or replace it with --force."
            if earlier
            else "Choose another folder."
        )
        raise ferdata.FerdataError(
            f"{folder} holds {'a demo' if earlier else 'other files'} already. {advice}"
        )
    for path in own:
        shutil.rmtree(path, ignore_errors=True)
    with whole_file(mark, force) as file:
        file.write(_ABOUT.encode())
    return own
