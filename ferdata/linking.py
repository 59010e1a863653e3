"""Things that must stay together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def linked(count: int, ones: NDArray[Any], others: NDArray[Any]) -> NDArray[np.intp]:
    """For each of `count` things, the lowest one that some chain of pairs links it to."""
    apart = ones != others
    if not apart.any():  # the usual case, which need not wait for SciPy to load
        return np.arange(count)
    from scipy.sparse import coo_array, csgraph

    pairs = coo_array((np.ones(apart.sum(), bool), (ones[apart], others[apart])), (count, count))
    _, component = csgraph.connected_components(pairs, directed=False)
    _, lowest = np.unique(component, return_index=True)
    return np.asarray(lowest[component])
