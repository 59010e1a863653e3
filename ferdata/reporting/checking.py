"""What a holder of the real data can send in: counts and hashes, and no id, label or pixel."""

import hashlib
import platform
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from ferdata import manifests
from ferdata.dataset import Dataset, DatasetLike, as_dataset
from ferdata.errors import FerdataError
from ferdata.reporting.pixels import compare_pixels
from ferdata.splits import protocols
from ferdata.store import Array, Count, verify

_COMMONEST_SIZES = 5
_POSITIVES = "rows with each action unit"


@dataclass(frozen=True)
class Check:
    """How a file compares with what is published of its release."""

    dataset: str
    release: str
    completeness: str
    differences: list[str]  # the counts and measures that are not the published ones
    confirmed: list[str]  # the measures that are
    unchecked: list[str]  # what could not be compared, and why
    protocols: dict[str, str]
    counts: list[Count]
    excluded: dict[str, int]  # by reason
    measures: dict[str, Any]
    fingerprint: str
    pixel_steps: list[str]
    software: dict[str, str]


def check(data: DatasetLike) -> Check:
    """Compare a file with all that is published of its release, and try every protocol on it.

    Args:
        data: A whole file, or its path.
    """
    data = as_dataset(data)
    verify(data)
    about, measures = data.metadata, dict(_measures(data))
    manifest = manifests.find(about.dataset)
    if manifest is None or about.release not in manifest.releases:
        raise FerdataError(
            f"Nothing is published of {about.dataset} to compare {data.path} with. "
            "`ferdata verify` checks that a file is whole."
        )
    if data.has("au_presence") and (facts := manifest.columns.get("labels/au_presence")):
        positives = dict(zip(data.action_units, measures.get(_POSITIVES, ()), strict=False))
        measures["rows with each usual action unit"] = [
            positives.get(u, 0) for u in facts.action_units
        ]
    known = manifest.releases[about.release].known
    agrees = {name: measures[name] == value for name, value in known.items() if name in measures}
    if data.has("image_hash") and data.facts("image_hash").is_added:
        agrees["released images"] = False
    pixels = compare_pixels(data, manifest)
    agrees |= pixels.agrees
    measures |= pixels.measures
    return Check(
        dataset=about.dataset,
        release=about.release,
        completeness=about.completeness,
        differences=[c.what for c in about.counts if not c.agrees]
        + [name for name in agrees if not agrees[name]],
        confirmed=[name for name in agrees if agrees[name]],
        unchecked=pixels.unchecked,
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
    partition = data.array("partition") if data.has("partition") else np.full(len(data), "all")
    for name in data.stored_names:
        column = data.column(name)
        if column.is_added:  # its name and values are the user's own business
            continue
        yield f"sha256 of {name}", hashlib.sha256(column.values.data).hexdigest()
        yield f"rows with {name}", int(column.present().sum())
        if name == "au_presence":
            yield _POSITIVES, (column.values == 1).sum(0).tolist()
        if column.classes and column.values.ndim == 1:
            for part in np.unique(partition).tolist():
                yield (
                    f"{part} {name}",
                    _tally(column.values[partition == part], len(column.classes)),
                )
    if data.storage != "none":
        yield "distinct images", len(np.unique(data.array("image_hash")))
        sizes = Counter(map(tuple, data.files[0].shapes(data.rows()).tolist())).most_common(
            _COMMONEST_SIZES
        )
        for (height, width, channels), count in sizes:
            yield f"images of {width}x{height}x{channels}", count


def _tally(codes: Array, classes: int) -> list[int]:
    return list(np.bincount(codes[codes >= 0], minlength=classes).tolist())


def _protocols(data: Dataset) -> Iterator[tuple[str, str]]:
    for protocol in protocols():
        if protocol.dataset == data.metadata.dataset:
            try:
                comparable = data.split(protocol.name, allow_partial=True).comparable
            except FerdataError:
                yield protocol.name, "cannot run"
            else:
                yield protocol.name, "comparable" if comparable else "not comparable"
