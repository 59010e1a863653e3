"""A copy's counts beside the published ones."""

from collections.abc import Iterator, Mapping

import numpy as np

from ferdata.manifests import Counts, Manifest
from ferdata.store import Array, Column, Count, Metadata


def counts_of(
    manifest: Manifest, metadata: Metadata, columns: Mapping[str, Column], kept: Array
) -> list[Count]:
    """Of the rows that are `kept`. A file that is derived from another keeps its excuses."""
    published = manifest.counts(metadata.release)
    columns = {name: column for name, column in columns.items() if not column.is_added}
    counted = np.ones_like(kept)
    if published.without_partition and "partition" in columns:
        counted = ~columns["partition"].equals(published.without_partition)
    no_copy_has = [each.id.encode() for each in manifest.errata.exclusions if each.counted]
    excused = ~kept & np.isin(columns["id"].values, np.array(no_copy_has, np.bytes_))
    earlier = {count.what: count.explained for count in metadata.counts}
    here = _tally(published, columns, kept & counted)
    at_best = _tally(published, columns, (kept | excused) & counted)
    return [
        Count(what, found, number, most - found + earlier.get(what, 0))
        for (what, number, found), (_, _, most) in zip(here, at_best, strict=True)
    ]


def _tally(
    published: Counts, columns: Mapping[str, Column], rows: Array
) -> Iterator[tuple[str, int, int]]:
    """What is counted, its published number, and its number among the rows."""
    yield "samples", published.samples, int(rows.sum())
    for name, number in published.distinct.items():
        yield (
            f"{name}s",
            number,
            len(np.unique(columns[name].values[rows])) if name in columns else 0,
        )
    for name, number in published.having.items():
        found = columns[name].present()[rows].sum() if name in columns else 0
        yield f"with {name}", number, int(found)
    for name, numbers in published.by.items():
        for value, number in numbers.items():
            found = columns[name].equals(value)[rows].sum() if name in columns else 0
            yield value, number, int(found)
