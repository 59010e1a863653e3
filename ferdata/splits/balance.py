"""How evenly the labels are spread over the folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ferdata.splits.roles import ROLES, Roles
from ferdata.store import Array
from ferdata.table import Target
from ferdata.wording import aligned, counted

_MOST_FOLDS_SHOWN = 30


@dataclass(frozen=True)
class Balance:
    """The labels among each fold's test rows.

    Attributes:
        labels: Their names.
        counts: Folds x labels.
        sizes: The test rows of each fold.
        imbalance: The mean of |k x a fold's share of a label - 1|; None for one fold or no labels.
    """

    labels: list[str]
    counts: Array
    sizes: Array
    imbalance: float | None


def balance_of(target: Target, roles: Roles) -> Balance:
    labels, strata = target.strata()
    rows, folds = roles.tested()
    counts = np.zeros((len(roles), len(labels)), np.int64)
    for label, has_it in enumerate(strata.T):
        counts[:, label] = np.bincount(folds[has_it[rows]], minlength=len(roles))
    sizes = np.bincount(folds, minlength=len(roles))
    occurring = counts[:, counts.any(0)]
    if len(roles) == 1 or not occurring.size:
        return Balance(labels, counts, sizes, None)
    shares = len(roles) * occurring / occurring.sum(0)
    return Balance(labels, counts, sizes, float(np.abs(shares - 1).mean()))


def describe(summary: dict[str, Any]) -> str:
    """A split's summary as text."""
    folds, metric = summary["folds"], summary["metric"]
    table = [["fold", *ROLES, *folds[0]["tested"]]]
    for number, fold in enumerate(folds[:_MOST_FOLDS_SHOWN]):
        table.append([number, *(fold[role] for role in ROLES), *fold["tested"].values()])
    lines = [
        f"{summary['name']}: {counted(summary['samples'], 'sample')}, "
        f"{counted(len(folds), 'fold')}; metric: {metric.name}, {metric.averaging}",
        *aligned(table),
    ]
    if len(folds) > _MOST_FOLDS_SHOWN:
        lines.append(f"  and {len(folds) - _MOST_FOLDS_SHOWN:,} more folds")
    if not folds[0]["tested"]:
        lines.append("There are no labels, so only the sizes are balanced.")
    else:
        lines.append("The labels are counted among the test rows.")
    if summary["imbalance"] is not None:
        lines[-1] += f" Their imbalance is {summary['imbalance']:.4f} (0 is even)."
    return "\n".join([*lines, *summary["notes"]])
