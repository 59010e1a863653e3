"""A split in words and numbers."""

from typing import Any

import numpy as np

from ferdata.splits.folds import balance
from ferdata.splits.split import ROLES, Split
from ferdata.wording import aligned, counted

_MOST_FOLDS_SHOWN = 30


def summary(split: Split) -> dict[str, Any]:
    balanced = balance(split)
    return {
        "name": split.name,
        "protocol": split.protocol and split.protocol.name,
        "comparable": split.comparable,
        "samples": len(split.rows),
        "metric": split.metric,
        "seed": split.seed,
        "imbalance": balanced.imbalance,
        "folds": [
            dict(
                zip(
                    ROLES, np.bincount(split.roles(fold) + 1, minlength=4)[1:].tolist(), strict=True
                )
            )
            | {"tested": dict(zip(balanced.labels, counts.tolist(), strict=True))}
            for fold, counts in enumerate(balanced.counts)
        ],
        "notes": split.notes,
    }


def describe(facts: dict[str, Any]) -> str:
    """A summary as text."""
    folds, metric = facts["folds"], facts["metric"]
    rows = [
        [n, *(fold[role] for role in ROLES), *fold["tested"].values()]
        for n, fold in enumerate(folds)
    ]
    lines = [
        f"{facts['name']}: {counted(facts['samples'], 'sample')}, {counted(len(folds), 'fold')}; "
        f"metric: {metric.name}, {metric.averaging}",
        *aligned([["fold", *ROLES, *folds[0]["tested"]], *rows[:_MOST_FOLDS_SHOWN]]),
    ]
    if len(folds) > _MOST_FOLDS_SHOWN:
        lines.append(f"  and {len(folds) - _MOST_FOLDS_SHOWN:,} more folds")
    if not folds[0]["tested"]:
        lines.append("There are no labels, so only the sizes are balanced.")
    elif facts["imbalance"] is not None:
        lines.append(
            f"The labels are counted among the test rows. Their imbalance is {facts['imbalance']:.4f} (0 is even)."
        )
    else:
        lines.append("The labels are counted among the test rows.")
    return "\n".join([*lines, *facts["notes"]])
