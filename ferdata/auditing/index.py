"""The nearest of many unit vectors, found by looking only into the cells nearest to a query."""

import numpy as np

from ferdata.auditing.matching import unit
from ferdata.randomness import RandomGenerator
from ferdata.store import Array

_MOST_PROBES = 8
_PRODUCTS_AT_ONCE = 1 << 18  # they stay in the processor's cache


class Index:
    """Each query is compared with about `effort` of the points.

    Attributes:
        probes: How many cells a query looks into.
    """

    def __init__(self, points: Array, effort: int) -> None:
        cell_size = max(np.sqrt(len(points)), effort / _MOST_PROBES)
        count = 1 if len(points) <= 1.5 * effort else round(len(points) / cell_size)
        self._centres = _centres(points, count)
        self.probes = int(np.clip(round(effort / cell_size), 1, count))
        self._members = _by_value(self._nearest_cells(points, 1)[:, 0], count)
        self._points = [np.ascontiguousarray(points[own].T) for own in self._members]

    def nearest(self, queries: Array, owners: Array, their_owners: Array) -> tuple[Array, Array]:
        """For each query and each cell that it looks into: the best likeness, and whose that is.

        A query and a point are no match if they agree in any column of their owners.
        """
        cells = self._nearest_cells(queries, self.probes)
        likeness, found = np.full(cells.size, -2, np.float32), np.zeros(cells.size, np.intp)
        visits = _by_value(cells.ravel(), len(self._members))
        for members, points, visitors in zip(self._members, self._points, visits, strict=True):
            theirs = their_owners[members]
            for some in _blocks(visitors, len(members)) if len(members) else ():
                asking = some // self.probes
                products = queries[asking] @ points
                best = products.argmax(1)
                again = np.flatnonzero((owners[asking] == theirs[best]).any(1))
                for ours, column in zip(owners[asking[again]].T, theirs.T, strict=True):
                    products[again] -= np.float32(4) * (ours[:, None] == column)
                best[again] = products[again].argmax(1)
                likeness[some], found[some] = products[np.arange(len(some)), best], members[best]
        return likeness.reshape(cells.shape), found.reshape(cells.shape)

    def _nearest_cells(self, points: Array, count: int) -> Array:
        blocks = _blocks(points, len(self._centres))
        return np.concatenate([_highest(block @ self._centres.T, count) for block in blocks])


def _centres(points: Array, count: int) -> Array:
    """A few rounds of k-means on a sample."""
    sample = points[RandomGenerator(0).permutation(len(points))[: 60 * count]]
    centres = sample[:count].copy()
    for _ in range(5):
        nearest = np.concatenate(
            [(block @ centres.T).argmax(1) for block in _blocks(sample, count)]
        )
        sums = [sample[own].sum(0) for own in _by_value(nearest, count)]
        centres = unit(np.array(sums) + centres / 1000)
    return centres


def _highest(products: Array, count: int) -> Array:
    """The columns of each row's highest values. For a few, this beats a partition."""
    columns = []
    for _ in range(count):
        columns.append(products.argmax(1))
        products[np.arange(len(products)), columns[-1]] = -2
    return np.stack(columns, axis=1).astype(np.int16)


def _by_value(values: Array, count: int) -> list[Array]:
    ends = np.bincount(values, minlength=count).cumsum()
    return np.split(values.argsort(kind="stable"), ends[:-1])


def _blocks(items: Array, width: int) -> list[Array]:
    step = max(_PRODUCTS_AT_ONCE // width, 64)
    return [items[start : start + step] for start in range(0, len(items), step)]
