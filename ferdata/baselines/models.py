"""Linear models. All that is fitted here, scaling included, sees the training rows only."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from ferdata.splits import Target
from ferdata.store import Array
from ferdata.work import cores, threaded

_HOG_C, _STANDARDISED_C = 0.01, 10.0
_MOST_THREADS = 4
_NEVER = -10.0  # the score of a class that training lacks


def fit_predict(train: Array, target: Target, test: Array, standardise: bool) -> Array:
    """A decision value for each class or action unit, or an estimate of each dimension."""
    train, test = prepared(train, test, standardise)
    strength = _STANDARDISED_C if standardise else _HOG_C
    if target.kind in ("AU intensity", "continuous"):
        estimates = Ridge(1 / strength).fit(train, np.nan_to_num(target.values)).predict(test)
        return np.reshape(estimates, (len(test), -1))
    dual = len(train) < train.shape[1]

    def one_against_rest(label: int) -> Array:
        if target.codes is None:
            known = target.values[:, label] >= 0
            rows, truth = train if known.all() else train[known], target.values[known, label] == 1
        else:
            rows, truth = train, target.codes == label
        if truth.all() or not truth.any():
            return np.full(len(test), -_NEVER if truth.any() else _NEVER)
        # For classes, the weights that scikit-learn's own "balanced" gives each of its binary problems.
        weights = (
            "balanced"
            if target.codes is None
            else {True: 1 / (truth.mean() * len(np.unique(target.codes)))}
        )
        model = LinearSVC(
            C=strength, class_weight=weights, dual=dual, max_iter=5000, random_state=0
        )
        return np.asarray(model.fit(rows, truth).decision_function(test))

    # The dual solver's random generator is shared between threads; the other needs a copy of the data for each.
    threads = 0 if dual else min(cores(), _MOST_THREADS)
    return np.column_stack(list(threaded(one_against_rest, range(len(target.classes)), threads)))


def prepared(train: Array, test: Array, standardise: bool) -> tuple[Array, Array]:
    """Centred on the training mean, which also stands for a sample without features."""
    known = train[~np.isnan(train[:, 0])] if np.isnan(train[:, 0]).any() else train
    mean, scale = known.mean(0), np.float32(1)
    if standardise:
        spread = known.std(0)
        scale = (spread + 0.1 * spread.mean() + 1e-9) * np.float32(np.sqrt(train.shape[1]))
    train, test = (np.nan_to_num((rows - mean) / scale, copy=False) for rows in (train, test))
    if 2 * len(train) > train.shape[1]:
        return train, test
    # Few rows span few dimensions, and a linear model is the same, and far quicker, within that span.
    values, vectors = np.linalg.eigh((train @ train.T).astype(float))
    kept = values >= max(values[-1], 1e-12) * 1e-6
    basis = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    return (train @ train.T @ basis, test @ train.T @ basis) if kept.any() else (train, test)
