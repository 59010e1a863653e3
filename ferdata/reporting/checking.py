"""What a holder of the real data can send to the maintainers: counts and hashes, and no id, label or pixel."""

import hashlib
import platform
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from ferdata import manifests
from ferdata.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.store import Array, Count, verify

_COMMONEST_SIZES = 5


@dataclass(frozen=True)
class Check:
    dataset: str
    release: str
    completeness: str
    differences: list[str]  # the counts and measures that are not the published ones
    confirmed: list[str]  # the measures that are
    protocols: dict[str, str]
    counts: list[Count]
    excluded: dict[str, int]  # by reason
    measures: dict[str, Any]
    fingerprint: str
    pixel_steps: list[str]
    software: dict[str, str]


def check(data: Dataset) -> Check:
    """Compare a file with all that is published of its release, and try every protocol on it."""
    verify(data.path)
    about, measures = data.metadata, dict(_measures(data))
    known = manifests.dataset(about.dataset).releases[about.release].known
    agrees = {name: measures[name] == value for name, value in known.items() if name in measures}
    return Check(
        dataset=about.dataset,
        release=about.release,
        completeness=about.completeness,
        differences=[c.what for c in about.counts if not c.agrees]
        + [name for name in agrees if not agrees[name]],
        confirmed=[name for name in agrees if agrees[name]],
        protocols=dict(_protocols(data)),
        counts=about.counts,
        excluded=Counter(reason.partition(" (")[0] for reason in data.excluded.values()),
        measures=measures,
        fingerprint=about.fingerprint,
        pixel_steps=about.pixel_steps,
        software={
            "system": platform.system(),
            "python": platform.python_version(),
            "ferdata": version("ferdata"),
        },
    )


def _measures(data: Dataset) -> Iterator[tuple[str, Any]]:
    """A manifest's `known` table uses these names."""
    store, rows = data.selection.store, data.selection.rows()
    partition = (
        data.array("partition") if "partition" in data.columns else np.full(len(data), "all")
    )
    for name, stored in store.columns.items():
        column = stored.select(rows)
        yield f"sha256 of {name}", hashlib.sha256(column.values.data).hexdigest()
        yield f"rows with {name}", int(column.present().sum())
        if name == "au_presence":
            yield "rows with each action unit", (column.values == 1).sum(0).tolist()
        if column.classes and column.values.ndim == 1:
            for part in np.unique(partition).tolist():
                yield (
                    f"{part} {name}",
                    _tally(column.values[partition == part], len(column.classes)),
                )
    if data.storage != "none":
        yield "distinct images", len(np.unique(data.array("image_hash")))
        sizes = Counter(map(tuple, store.shapes(rows).tolist())).most_common(_COMMONEST_SIZES)
        yield from (
            (f"images of {width}x{height}x{channels}", count)
            for (height, width, channels), count in sizes
        )


def _tally(codes: Array, classes: int) -> list[int]:
    return list(np.bincount(codes[codes >= 0], minlength=classes).tolist())


def _protocols(data: Dataset) -> Iterator[tuple[str, str]]:
    for name in manifests.protocol_names():
        if manifests.protocol(name).dataset == data.metadata.dataset:
            try:
                yield (
                    name,
                    "comparable"
                    if data.split(name, allow_partial=True).comparable
                    else "other counts",
                )
            except FerdataError:
                yield name, "cannot run"
