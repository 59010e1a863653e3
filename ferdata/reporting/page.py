"""One self-contained HTML page about some files."""

from collections.abc import Iterable
from typing import Any

import jinja2

from ferdata.auditing import Audit
from ferdata.auditing.findings import file_names
from ferdata.dataset import Dataset, DatasetLike, SplitLike, resolve_split
from ferdata.errors import require_flags
from ferdata.output import OutputFile
from ferdata.paths import PathLike
from ferdata.reporting import charts, pictures
from ferdata.splits import Fold, Folds

_MOST_SEARCHED = 40_000  # images, for near duplicates: all of FER2013, and a few seconds
_MOST_EXCLUDED = 200
_GALLERY = 720  # faces on the whole page


def report(
    data: DatasetLike | Iterable[DatasetLike] | Folds[Dataset] | Fold[Dataset],
    out: PathLike,
    folds: SplitLike | None = None,
    *,
    images: bool = True,
    force: bool = False,
) -> None:
    """Write one HTML page that shows the data, and opens offline.

    Args:
        data: A dataset or its path, or several; or a split alone.
        out: A name that ends in .html.
        folds: Whose balance and leaks to show, given as for `audit`. By default they are those
            of each dataset's first protocol and of its partitions.
        images: With faces the page is a copy of licensed data; without, it can be shared.
        force: Replace an existing file.
    """
    require_flags(images=images)
    views, split = resolve_split(data, folds)
    inputs = [file.path for view in views for file in view.files]
    output = OutputFile(out, [".html", ".htm"], inputs + (split.inputs() if split else []), force)
    audited = Audit(views, split, search_limit=_MOST_SEARCHED)
    names = file_names(audited.data)
    faces = _GALLERY // len(names) if images else 0
    sections = [
        _section(name, audited.data.in_one_file(number), split, faces)
        for number, name in enumerate(names)
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ferdata.reporting", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["number"] = "{:,}".format
    page = environment.get_template("page.html").render(
        sections=sections,
        audit=audited,
        pairs=pictures.pairs(audited) if images else [],
        has_faces=images and any(file.storage != "none" for file in audited.data.files),
        most_excluded=_MOST_EXCLUDED,
        side=pictures.SIDE,
    )
    output.write(page.encode())


def _section(name: str, view: Dataset, folds: Folds[Dataset] | None, faces: int) -> dict[str, Any]:
    return {
        "name": name,
        "view": view,
        "title": f"{view.metadata.title}, {view.metadata.release_title}",
        "labels": charts.labels(view),
        "bars": list(charts.bars(view)),
        "circumplex": charts.circumplex(view),
        "balance": charts.balance(view, folds),
        "gallery": pictures.gallery(view, faces) if faces else [],
        "excluded": list(view.excluded.items()),
    }
