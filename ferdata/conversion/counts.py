"""A copy's counts beside the published ones."""

from collections.abc import Iterator, Mapping

import numpy as np

from ferdata.manifests import Counts
from ferdata.store import Array, Column, Count


def compare(
    published: Counts, columns: Mapping[str, Column], kept: Array, excused: Array
) -> list[Count]:
    """`excused` masks the rows that were left out and that no copy has."""
    released = (
        columns["partition"].values != b"auto" if "partition" in columns else np.ones_like(kept)
    )
    return [
        Count(what, found, number, with_excused - found)
        for (what, number, found), (_, _, with_excused) in zip(
            _tally(published, columns, kept & released),
            _tally(published, columns, (kept | excused) & released),
            strict=True,
        )
    ]


def _tally(
    published: Counts, columns: Mapping[str, Column], rows: Array
) -> Iterator[tuple[str, int, int]]:
    yield "samples", published.samples, int(rows.sum())
    for name, number in published.distinct.items():
        yield f"{name}s", number, len(np.unique(columns[name].values[rows]))
    for name, number in published.having.items():
        yield (
            f"with {name}",
            number,
            int((columns[name].present() & rows).sum()) if name in columns else 0,
        )
    for name, numbers in published.by.items():
        for value, number in numbers.items():
            yield (
                value,
                number,
                int((columns[name].equals(value) & rows).sum()) if name in columns else 0,
            )
