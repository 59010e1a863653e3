"""DISFA's classifier: for each action unit, a projection onto a manifold, and an RBF SVM."""

from typing import Any

import numpy as np
from scipy import sparse

from ferdata.baselines.models import prepared
from ferdata.errors import FerdataError
from ferdata.extras import require
from ferdata.linear import NEVER
from ferdata.randomness import RandomGenerator
from ferdata.store import Array
from ferdata.table import Target

_FRAMES_OF_A_LEVEL = 300
_NEIGHBOURS, _DIMENSIONS = 10, 12
_ACROSS_LEVELS = 0.05  # of an edge's weight; or the manifold would show only who is who


def manifold_predict(train: Array, target: Target, test: Array, seed: int) -> Array:
    """The level of each unit or, for presence, a decision value."""
    if not target.kind.startswith("AU"):
        raise FerdataError("The patch features are for action units. Use hog, lbp or gabor.")
    train, test = prepared(train, test, standardise=True)
    order, columns = RandomGenerator(seed).permutation(len(train)), []
    for levels in target.values.T:
        of_level = [order[levels[order] == level][:_FRAMES_OF_A_LEVEL] for level in range(6)]
        chosen = np.concatenate(of_level)
        if len(seen := np.unique(levels[chosen])) < 2:
            level = seen.max(initial=0)
            is_presence = target.kind == "AU presence"
            columns.append(
                np.full(len(test), (-NEVER if level else NEVER) if is_presence else level)
            )
            continue
        projection = spectral_regression(train[chosen], levels[chosen])
        svm = require("sklearn.svm", "baselines").SVC(C=10)
        svm.fit(projection.predict(train[chosen]).reshape(len(chosen), -1), levels[chosen])
        predict = svm.decision_function if target.kind == "AU presence" else svm.predict
        columns.append(predict(projection.predict(test).reshape(len(test), -1)))
    return np.column_stack(columns).astype(float)


def spectral_regression(rows: Array, levels: Array) -> Any:
    """A ridge fit from the features to their Laplacian eigenmap, which projects new frames."""
    nearest = require("sklearn.neighbors", "baselines").kneighbors_graph
    graph = sparse.coo_array(nearest(rows, min(_NEIGHBOURS, len(rows) - 1), mode="distance"))
    heat = np.exp(-(graph.data**2) / (np.mean(graph.data**2) + 1e-12))
    graph.data = heat * np.where(levels[graph.row] == levels[graph.col], 1, _ACROSS_LEVELS)
    weights = graph.toarray()
    # Frames of one level are faintly linked even where they are no neighbours.
    alike = levels[:, None] == levels
    weights = np.maximum(weights, weights.T) + alike / alike.sum(1)
    embedding = laplacian_eigenmap(weights, min(_DIMENSIONS, len(rows) - 1))
    return require("sklearn.linear_model", "baselines").Ridge(0.3).fit(rows, embedding)


def laplacian_eigenmap(weights: Array, dimensions: int) -> Array:
    """The smallest solutions of (D - W) y = λ D y, but for the constant one."""
    from scipy.linalg import eigh

    degrees = np.diag(weights.sum(1))
    return np.asarray(eigh(degrees - weights, degrees, subset_by_index=(1, dimensions))[1])
