"""A linear SVM for all classes or action units at once, on dense rows.

It has the objective of scikit-learn's `LinearSVC`, whose solver takes a copy of four times the
rows' size for each class, and a time that grows faster than the rows.
"""

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from ferdata.store import Array
from ferdata.table import Target

NEVER = -10.0  # the score of a class that training lacks
_MOST_STEPS = 150


def linear_svm(rows: Array, target: Target, strength: float) -> tuple[Array, Array]:
    """The weights, features x labels, and the biases. Each label weighs as much as any other."""
    signs, costs = _signs_and_costs(target)
    costs *= np.float32(strength)
    shape = (signs.shape[1], rows.shape[1] + 1)  # the last of each is the bias

    def objective(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(shape).astype(np.float32)
        shortfall = np.maximum(1 - signs * (rows @ weights[:, :-1].T + weights[:, -1]), 0)
        pull = (-2 * costs * signs * shortfall).T
        gradient = np.column_stack([pull @ rows, pull.sum(1)]).ravel()
        return float(flat @ flat / 2 + (costs * shortfall**2).sum(dtype=float)), flat + gradient

    start = np.zeros(shape).ravel()
    # NumPy and SciPy each have a BLAS, and the threads of one would spin while the other works.
    with threadpool_limits(1):
        fit = minimize(
            objective,
            start,
            method="L-BFGS-B",
            jac=True,
            tol=1e-6,
            options={"maxiter": _MOST_STEPS},
        )
    weights = fit.x.reshape(shape).astype(np.float32)
    positives, negatives = (signs > 0).any(0), (signs < 0).any(0)
    weights[~(positives & negatives)] = 0
    weights[:, -1] += np.select([~positives, ~negatives], [NEVER, -NEVER], 0)
    return weights[:, :-1].T, weights[:, -1]


def _signs_and_costs(target: Target) -> tuple[Array, Array]:
    """Rows x labels: 1, -1, or 0 for unknown; and scikit-learn's "balanced" weights."""
    if target.codes is not None:
        positive = target.codes[:, None] == np.arange(len(target.classes))
        weight = len(positive) / np.maximum(positive.sum(0), 1) / positive.any(0).sum()
        signs, costs = np.where(positive, 1, -1), np.where(positive, weight, 1)
    else:
        signs = np.select([target.values == 1, target.values == 0], [1, -1], 0)
        alike = np.where(signs > 0, (signs > 0).sum(0), (signs < 0).sum(0))
        costs = (signs != 0) * (signs != 0).sum(0) / np.maximum(2 * alike, 1)
    return signs.astype(np.float32), costs.astype(np.float32)
