"""`demo`: the whole product on synthetic downloads."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import ferdata
from ferdata.cli.printing import Force, command
from ferdata.output import OutputFolder
from ferdata.wording import aligned

_PAGE = "report.html"
_ABOUT = "Made by `ferdata demo`. Every face, label and landmark here is synthetic.\n"


def demo(
    folder: Annotated[Path, Argument(help="Where everything goes.")] = Path("ferdata-demo"),
    force: Force = False,
) -> None:
    """Make synthetic downloads of six datasets, then convert, split, load and report them."""
    from ferdata import synthetic

    with OutputFolder(folder, force=force).open() as new:
        (new / "README.txt").write_text(_ABOUT, "utf-8")
        print(f"1. Drawing synthetic downloads, in the real layouts, in {folder / 'downloads'}")
        for remark in synthetic.demo_downloads(new / "downloads"):
            print(f"   {remark}")
        print(f"2. {command('convert', folder / 'downloads', '-o', folder / 'data')}")
        datasets = [ferdata.open(path) for path in ferdata.convert(new / "downloads", new / "data")]
        print(f"3. Splitting each by its first protocol into {folder / 'splits'}, and loading\n")
        header = ["file", "samples", "protocol", "folds", "train", "test", "first batch"]
        print(*aligned([header, *(_try(data, new / "splits") for data in datasets)]), sep="\n")
        print(f"\n4. Auditing them, and writing {folder / _PAGE}")
        ferdata.report(datasets, new / _PAGE)
        example = next(data for data in datasets if "subject" in data.columns).path.name
        for data in datasets:
            data.close()  # Windows renames no folder that holds an open file
    print(
        "\nThese copies are tiny, so they are marked partial and their splits not comparable.",
        "Next:",
        f"  open {(folder / _PAGE).resolve().as_uri()} in a browser",
        f"  {command('info', folder / 'data' / example)}",
        f"  {command('folds', folder / 'data' / example, '-k', 3, '-o', 'folds.csv')}",
        "  ferdata convert ~/Downloads -o data/    (with your own downloads)",
        sep="\n",
    )


def _try(data: ferdata.Dataset, splits: Path) -> list[object]:
    """Save the dataset's first split, load a batch, and return a row that shows both."""
    from ferdata.splits import usual_protocol

    folds = data.split(str(usual_protocol(data)), allow_partial=True)
    folds.save(splits / f"{folds.name}.csv")
    fold, size = folds[0], 64 if data.storage == "encoded" else None
    batch = next(fold.train.batches(16, shuffle=True, size=size))
    shape = " x ".join(map(str, batch["image"].shape)) if "image" in batch else "labels only"
    sizes = [len(folds), len(fold.train), len(fold.test)]
    return [data.path.name, len(data), folds.name, *sizes, shape]
