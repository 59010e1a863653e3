"""The duplicates as a table for someone to look through."""

from typing import Any

import numpy as np

from ferdata.auditing.duplicates import Duplicates, first_alike
from ferdata.auditing.findings import file_names
from ferdata.cells import number_cells
from ferdata.store import Array
from ferdata.table import Table


def review_table(
    data: Table, duplicates: Duplicates, sides: Array, labels: Array, leaked: Array
) -> dict[str, list[Any]]:
    """A row for each sample that has a duplicate, group by group."""
    closest, similarity = _closest(duplicates)
    groups = _across_files(data, duplicates)
    samples = np.flatnonzero((closest >= 0) | (duplicates.near >= 0))
    samples = samples[groups[samples].argsort(kind="stable")]
    numbers = np.unique(groups[samples], return_inverse=True)[1]
    exact, near = number_cells(np.array([duplicates.exact[samples], numbers]))
    names, ids = np.array([*file_names(data), ""]), np.append(data.text("id"), [""])
    files = np.append(data.file_numbers(), [-1])
    return {
        "dataset": names[files[samples]].tolist(),
        "id": ids[samples].tolist(),
        "exact_group": exact,
        "near_group": near,
        "side": sides[samples].tolist(),
        "label": labels[samples].tolist(),
        "leaks": np.where(leaked[samples], "true", "false").tolist(),
        "similarity": number_cells(similarity[None, samples].round(4))[0],
        "closest_dataset": names[files[closest[samples]]].tolist(),
        "closest_id": ids[closest[samples]].tolist(),
    }


def _closest(duplicates: Duplicates) -> tuple[Array, Array]:
    """Each sample's likest duplicate, or -1; and their similarity, which is 1 for an exact copy."""
    closest, similarity = np.full(len(duplicates.near), -1), np.full(len(duplicates.near), np.nan)
    for pair in duplicates.scores.argsort(kind="stable").tolist():
        both = duplicates.pairs[pair]
        closest[both], similarity[both] = both[::-1], min(duplicates.scores[pair], 0.9999)
    closest, similarity = closest[duplicates.original], similarity[duplicates.original]
    copies = np.flatnonzero(duplicates.exact >= 0)
    first = copies[first_alike(duplicates.exact[copies])]
    closest[copies], similarity[copies] = first, 1
    closest[first[first != copies]] = copies[first != copies]
    return closest, similarity


def _across_files(data: Table, duplicates: Duplicates) -> Array:
    """The groups, with those that reach into another file joined to what they reach there."""
    chains, files = duplicates.linked(), data.file_numbers()
    spans_files = np.isin(chains, chains[files != files[chains]])
    own = first_alike(
        np.where(duplicates.near >= 0, duplicates.near, len(data) + np.arange(len(data)))
    )
    return np.where(spans_files, chains, own)
