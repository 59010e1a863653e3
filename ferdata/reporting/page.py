"""One self-contained HTML page about some files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import jinja2
from markupsafe import Markup, escape

from ferdata.auditing import Audit, Finding
from ferdata.auditing.findings import file_names
from ferdata.dataset import Dataset, DatasetLike, SplitLike, resolve_split
from ferdata.errors import require_flags
from ferdata.output import OutputFile
from ferdata.paths import PathLike
from ferdata.reporting import charts, pictures
from ferdata.splits import Fold, Folds
from ferdata.wording import counted, some

_IDS_FOR_A_REASON = 10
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
    audited = Audit(views, split)
    sections = [_section(audited, n, split, images) for n in range(len(audited.data.files))]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ferdata.reporting", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"number": "{:,}".format, "coded": _coded}
    environment.filters |= {"heading": _heading, "stratum": _stratum}
    page = environment.get_template("page.html").render(
        sections=sections,
        audit=audited,
        pairs=pictures.pairs(audited) if images else [],
        has_faces=images and any(file.storage != "none" for file in audited.data.files),
        findings=[_as_shown(finding, images) for finding in audited.findings],
        names_samples=images,
        side=pictures.SIDE,
    )
    output.write(page.encode())


def _section(
    audit: Audit, number: int, folds: Folds[Dataset] | None, images: bool
) -> dict[str, Any]:
    """Without `images`, it holds nothing from which a sample's or a subject's label can be read."""
    view = audit.data.in_one_file(number)
    about, may_chart = view.metadata, images or charts.is_a_crowd(view)
    in_split = folds is not None and about.dataset in folds.data.datasets
    bars = list(charts.bars(view, anonymous=not images)) if may_chart else []
    if folds is not None and in_split and may_chart:
        own = audit.labels[audit.data.file_numbers() == number]
        bars = [*charts.target_bars(folds.name, own), *bars]
    section = {
        "name": file_names(audit.data)[number],
        "view": view,
        "labels": charts.labels(view),
        "bars": bars,
        "counts": about.counts if images or charts.is_a_crowd(view.whole_files()) else [],
        "circumplex": charts.circumplex(view) if may_chart else [],
        "balance": charts.balance(view, folds if in_split else None, anonymous=not images),
        "excluded": list(_excluded(view, images)),
        "notes": about.pixel_steps + (about.notes if images else []),
        "gallery": [],
    }
    if images and view.has_images:
        section |= pictures.gallery(audit, number, _GALLERY // len(audit.data.files))
    return section


def _excluded(view: Dataset, with_ids: bool) -> Iterator[str]:
    by_reason = defaultdict(list)
    for id_, reason in view.excluded.items():
        by_reason[reason.partition(" (")[0]].append(id_)
    for reason, ids in by_reason.items():
        named = f": {some(ids, _IDS_FOR_A_REASON)}" if with_ids else ""
        yield f"{counted(len(ids), 'sample')} left out, as {reason}{named}."


def _as_shown(finding: Finding, with_ids: bool) -> Finding:
    if finding.kind == "missing classes":
        # That a class is missing from training says who has it.
        message = finding.message if with_ids else finding.message.partition(":")[0]
        return replace(finding, message=message, examples=[])
    if with_ids:
        return finding
    return replace(finding, message=finding.message.partition(" (")[0], examples=[])


def _coded(text: str) -> Markup:
    """What stands between backticks, as code."""
    return Markup(re.sub("`([^`]*)`", r"<code>\1</code>", str(escape(text))))


def _heading(column: str) -> str:
    words = re.sub(r"^au\b", "AU", column.replace("_", " "))
    return words[:1].upper() + words[1:]


def _stratum(label: str) -> str:
    """`valence>=-0.826314` is shown as `valence from -0.83`."""
    match = re.fullmatch(r"(.*)>=(-?[\d.]+(?:e[-+]\d+)?)", label)
    return f"{match[1]} from {round(float(match[2]), 2):g}" if match else label
