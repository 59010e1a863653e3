"""The numbers behind the page's charts. All are over every row, and none names a sample."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ferdata.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.loading.pose import angles_of
from ferdata.splits import TEST, Folds, usual_protocol
from ferdata.store import Array, Column
from ferdata.wording import natural

_BINS = 20
_MOST_BARS = 200  # a column with more values names samples, and makes no chart
_MOST_FOLDS = 200
_CROWD = 5  # subjects, or else samples; the counts of fewer say too much of each


def labels(view: Dataset) -> dict[str, dict[str, Any]]:
    attributes = {name: view.attributes(name) for name in view.stored_names}
    return {name: facts for name, facts in attributes.items() if "origin" in facts}


def is_a_crowd(view: Dataset) -> bool:
    subjects = view.codes("subject")
    return len(np.unique(subjects[subjects >= 0])) + int((subjects < 0).sum()) >= _CROWD


def target_bars(split: str, labels: Array) -> Iterator[dict[str, Any]]:
    """From each sample's target in words."""
    counts = Counter[str]()
    for label, count in Counter(labels[labels != ""].tolist()).items():
        counts.update(dict.fromkeys(label.split(" + "), count))
    if 0 < len(counts) <= _MOST_BARS:
        in_order = {name: counts[name] for name in sorted(counts, key=natural)}
        yield {
            "name": f"Targets of {split}",
            "origin": None,
            "counts": in_order,
            "most": max(counts.values()),
        }


def bars(view: Dataset, anonymous: bool) -> Iterator[dict[str, Any]]:
    """A bar chart for the classes, the action units and each attribute."""
    for name in view.stored_names:
        # A user's text may be names, or paths.
        is_own_text = view.facts(name).is_text and name != "partition"
        if not _has_a_chart(view, view.facts(name)) or (anonymous and is_own_text):
            continue
        counts = {key: int(count) for key, count in _counts(view.column(name)).items() if count}
        if 0 < len(counts) <= _MOST_BARS:
            origin = view.facts(name).attrs.get("origin")
            yield {"name": name, "origin": origin, "counts": counts, "most": max(counts.values())}


def circumplex(view: Dataset) -> list[tuple[int, int, int, float]]:
    """The cells of the valence-arousal plane with samples: column, row, count and shade."""
    if not (view.has("valence") and view.has("arousal")):
        return []
    points = view.array("valence"), -view.array("arousal")
    if np.nanmax(np.abs(points), initial=0) > 2:  # another scale than that of -1 to 1
        return []
    counts = np.histogram2d(*points, _BINS, [[-1, 1], [-1, 1]])[0].astype(int)
    shades = 0.12 + 0.88 * np.sqrt(counts / max(counts.max(), 1))
    cells = np.argwhere(counts).tolist()
    return [(x, y, int(counts[x, y]), round(float(shades[x, y]), 2)) for x, y in cells]


def balance(view: Dataset, folds: Folds[Dataset] | None, anonymous: bool) -> dict[str, Any] | None:
    if folds is None and (protocol := usual_protocol(view)):
        with suppress(FerdataError):  # a repackaged copy may not serve the protocol
            folds = view.split(protocol, allow_partial=True)
    if folds is None:
        return None
    summary = folds.summary()
    summary.update(most=max(folds.balance().counts.max(initial=0), 1), remark="")
    if anonymous and not all(is_a_crowd(folds.data.take(roles == TEST)) for roles in folds.roles):
        summary["folds"] = [fold | {"tested": {}} for fold in summary["folds"]]
        summary["remark"] = (
            "The folds' labels are left out, as they would be those of a few people."
        )
    if len(folds) > _MOST_FOLDS:
        summary["folds"] = summary["folds"][:_MOST_FOLDS]
        summary["remark"] += f" These are the first {_MOST_FOLDS} of {len(folds):,} folds."
    return summary


def _has_a_chart(view: Dataset, column: Column) -> bool:
    if column.group == "attributes":
        return (column.values.ndim == 1 or bool(column.classes)) and not angles_of(column)
    if column.group == "labels" and column.classes and column.values.ndim == 1:
        # Not a further column of the main label's own classes, unless a user attached it.
        main = [view.facts(name).classes for name in view.main_labels if name != column.name]
        return column.is_added or column.classes not in main
    return column.name in ("au_presence", "partition")


def _counts(column: Column) -> dict[str, Any]:
    if "action_units" in column.attrs:
        return dict(zip(column.classes, (column.values == 1).sum(0), strict=True))
    counts = Counter(column.groups()[column.present()].tolist())
    return {name: counts[name] for name in column.classes or sorted(counts, key=natural)}
