"""One self-contained HTML page about some files."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from ferdata.auditing import audit
from ferdata.dataset import Dataset, Folds
from ferdata.output import PathLike, require_apart, require_free, whole_file
from ferdata.reporting import charts, pictures

_MOST_SEARCHED = 40_000  # images, for near duplicates: all of FER2013, and a few seconds
_MOST_EXCLUDED = 200
_GALLERY = 720  # faces on the whole page


def report(
    data: Dataset | Sequence[Dataset],
    out: PathLike,
    folds: Folds | None = None,
    *,
    images: bool = True,
    force: bool = False,
) -> None:
    """Write the page. With faces it is a copy of licensed data; without `images` it can be shared.

    Fold balance and leaks are those of `folds`; by default, of each dataset's first protocol and its partitions.
    """
    views, out = [data] if isinstance(data, Dataset) else list(data), Path(out).expanduser()
    require_free(out, force)
    require_apart(out, [view.path for view in views])
    audited = audit(views, folds, most=_MOST_SEARCHED)
    sections = [
        {
            "name": name,
            "view": view,
            "title": charts.title(view),
            "labels": charts.labels(view),
            "bars": list(charts.bars(view)),
            "circumplex": charts.circumplex(view),
            "balance": charts.balance(view, folds),
            "gallery": pictures.gallery(view, _GALLERY // len(views)) if images else [],
            "excluded": list(view.excluded.items()),
        }
        for name, view in zip(audited.pool.names, views, strict=True)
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
        has_faces=images and any(view.storage != "none" for view in views),
        most_excluded=_MOST_EXCLUDED,
        side=pictures.SIDE,
    )
    with whole_file(out, force) as file:
        file.write(page.encode())
