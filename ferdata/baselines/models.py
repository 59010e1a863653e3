"""Linear models. All that is fitted here, scaling included, sees the training rows only."""

import numpy as np

from ferdata.extras import require
from ferdata.parallel import cores, threaded
from ferdata.store import Array
from ferdata.table import Target

_HOG_C, _STANDARDISED_C = 0.01, 10.0
_MOST_THREADS = 4
_NEVER = -10.0  # the score of a class that training lacks


def fit_predict(train: Array, target: Target, test: Array, standardise: bool) -> Array:
    """A decision value for each class or action unit, or an estimate of each dimension."""
    train, test = prepared(train, test, standardise)
    strength = _STANDARDISED_C if standardise else _HOG_C
    if target.kind in ("AU intensity", "continuous"):
        ridge = require("sklearn.linear_model", "baselines").Ridge(1 / strength)
        estimates = ridge.fit(train, np.nan_to_num(target.values)).predict(test)
        return np.reshape(estimates, (len(test), -1))
    svm = require("sklearn.svm", "baselines")
    dual = len(train) < train.shape[1]

    def one_against_rest(label: int) -> Array:
        weights: str | dict[bool, float] = "balanced"
        if target.codes is None:
            known = target.values[:, label] >= 0
            rows = train if known.all() else train[known]
            truth = target.values[known, label] == 1
        else:
            rows, truth = train, target.codes == label
        if truth.all() or not truth.any():
            return np.full(len(test), -_NEVER if truth.any() else _NEVER)
        if target.codes is not None:  # what scikit-learn's "balanced" gives each binary problem
            weights = {True: 1 / (truth.mean() * len(np.unique(target.codes)))}
        model = svm.LinearSVC(
            C=strength, class_weight=weights, dual=dual, max_iter=5000, random_state=0
        )
        return np.asarray(model.fit(rows, truth).decision_function(test))

    # The dual solver shares one random generator; the other needs a copy of the data a thread.
    threads = 0 if dual else min(cores(), _MOST_THREADS)
    return np.column_stack(list(threaded(one_against_rest, range(len(target.classes)), threads)))


def prepared(train: Array, test: Array, standardise: bool) -> tuple[Array, Array]:
    """Centred on the training mean, which also stands for a sample without features."""
    known = train[~np.isnan(train[:, 0])] if np.isnan(train[:, 0]).any() else train
    mean = known.mean(0)
    scale: Array = np.ones(1, np.float32)
    if standardise:
        spread = known.std(0)
        scale = (spread + 0.1 * spread.mean() + 1e-9) * np.float32(np.sqrt(train.shape[1]))
    train, test = (np.nan_to_num((rows - mean) / scale, copy=False) for rows in (train, test))
    if 2 * len(train) > train.shape[1]:
        return train, test
    # Few rows span few dimensions, within which a linear model is the same, and far quicker.
    values, vectors = np.linalg.eigh((train @ train.T).astype(float))
    kept = values >= max(values[-1], 1e-12) * 1e-6
    basis = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    return (train @ train.T @ basis, test @ train.T @ basis) if kept.any() else (train, test)
