"""The numbers behind the page's charts. All are over every row, and none names a sample."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ferdata import manifests
from ferdata.dataset import Dataset, Folds
from ferdata.errors import FerdataError
from ferdata.splits.description import summary
from ferdata.store import Column
from ferdata.wording import natural

_BINS = 20


def title(view: Dataset) -> str:
    manifest = manifests.dataset(view.metadata.dataset)
    return f"{manifest.title}, {manifest.release_title(view.metadata.release)}"


def labels(view: Dataset) -> dict[str, dict[str, Any]]:
    return {
        name: view.attributes(name)
        for name in view.selection.store.columns
        if "origin" in view.attributes(name)
    }


def bars(view: Dataset) -> Iterator[dict[str, Any]]:
    """A bar chart for the classes, the action units and each attribute."""
    for name, stored in view.selection.store.columns.items():
        wanted = name in ("expression", "compound", "au_presence", "partition", "subset")
        if wanted or (stored.path.startswith("attributes/") and name != "pose"):
            counts = _counts(stored.select(view.selection.rows()))
            if counts := {key: int(count) for key, count in counts.items() if count}:
                yield {
                    "name": name,
                    "origin": stored.attrs.get("origin"),
                    "counts": counts,
                    "most": max(counts.values()),
                }


def _counts(column: Column) -> dict[str, Any]:
    values = column.values[column.present()]
    if "action_units" in column.attrs:
        return dict(
            zip(
                [f"AU{unit}" for unit in column.attrs["action_units"]],
                (values == 1).sum(0),
                strict=True,
            )
        )
    counts = Counter(column.categories()[column.present()].tolist())
    return {name: counts[name] for name in column.classes or sorted(counts, key=natural)}


def circumplex(view: Dataset) -> list[tuple[int, int, int, float]]:
    """The cells of the valence-arousal plane that hold samples: column, row from the top, count and shade."""
    if "valence" not in view.columns:
        return []
    counts = np.histogram2d(
        view.array("valence"), -view.array("arousal"), _BINS, [[-1, 1], [-1, 1]]
    )[0].astype(int)
    shades = np.sqrt(counts / max(counts.max(), 1))
    return [
        (x, y, int(counts[x, y]), round(0.12 + 0.88 * float(shades[x, y]), 2))
        for x, y in np.argwhere(counts).tolist()
    ]


def balance(view: Dataset, folds: Folds | None) -> dict[str, Any] | None:
    if folds is None:
        with suppress(FerdataError):  # a repackaged copy may not serve the protocol
            folds = view.split(
                manifests.dataset(view.metadata.dataset).protocol, allow_partial=True
            )
    if folds is None:
        return None
    facts = summary(folds.split)
    return facts | {
        "most": max([1, *(count for fold in facts["folds"] for count in fold["tested"].values())])
    }
