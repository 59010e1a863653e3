"""The classical models. All that is fitted here, scaling included, sees the training rows only."""

import numpy as np
from scipy.special import expit

from ferdata.extras import require
from ferdata.linear import NEVER, linear_svm
from ferdata.store import Array
from ferdata.table import Target

_HOG_C, _STANDARDISED_C = 0.01, 10.0
_FEW_ROWS = 600
_INNER_FOLDS = 3


def fit_predict(train: Array, target: Target, test: Array, standardise: bool) -> Array:
    """A decision value for each class or action unit, or an estimate of each dimension."""
    train, test = prepared(train, test, standardise)
    strength = _STANDARDISED_C if standardise else _HOG_C
    if target.kind in ("AU intensity", "continuous"):
        ridge = require("sklearn.linear_model", "baselines").Ridge(1 / strength, copy_X=False)
        estimates = ridge.fit(train, np.nan_to_num(target.values)).predict(test)
        return np.reshape(estimates, (len(test), -1))
    weights, bias = linear_svm(train, target, strength)
    return np.asarray(test @ weights + bias)


def fused(trains: list[Array], target: Target, tests: list[Array], subjects: Array) -> Array:
    """CK+'s fusion: a logistic regression for each label, on the decision values of two SVMs.

    It is fitted on values for subjects whom those have not seen, as a test's are.
    """
    values = [fit_predict(a, target, b, True) for a, b in zip(trains, tests, strict=True)]
    inner = np.unique(subjects, return_inverse=True)[1] % _INNER_FOLDS
    if target.kind in ("AU intensity", "continuous") or not inner.any():
        return np.asarray(np.mean(values, axis=0))
    unseen = np.zeros((len(trains), len(inner), len(target.classes)))
    for own in (inner == fold for fold in np.unique(inner)):
        for number, rows in enumerate(trains):
            unseen[number, own] = fit_predict(rows[~own], target.select(~own), rows[own], True)
    logistic = require("sklearn.linear_model", "baselines").LogisticRegression
    truth, scores = target.strata()[1], np.full(values[0].shape, NEVER)
    for label in np.flatnonzero(truth.any(0)):
        known = target.known() if target.codes is not None else target.values[:, label] >= 0
        known = known & (np.abs(unseen[:, :, label]) != -NEVER).all(0)
        own_values = np.array(values)[:, :, label].T
        if len(np.unique(truth[known, label])) < 2:  # too rare to calibrate
            scores[:, label] = own_values.mean(1)
            continue
        model = logistic(alpha=0.01, class_weight="balanced")
        model.fit(unseen[:, known, label].T, truth[known, label])
        scores[:, label] = model.decision_function(own_values)
    return np.asarray(expit(scores) if target.codes is not None else scores)


def prepared(train: Array, test: Array, standardise: bool) -> tuple[Array, Array]:
    """Centred on the training mean, which also stands for a sample without features."""
    train, test = train.astype(np.float32), test.astype(np.float32)
    lacking = np.isnan(train[:, 0])
    train[lacking] = 0
    mean = train.sum(0, dtype=float) / max((~lacking).sum(), 1)
    train[lacking], test[np.isnan(test[:, 0])] = mean, mean
    train -= mean.astype(np.float32)
    test -= mean.astype(np.float32)
    if standardise:
        spread = np.sqrt(np.einsum("ij,ij->j", train, train) / max((~lacking).sum(), 1))
        scale = (spread + 0.1 * spread.mean() + 1e-9) * np.sqrt(train.shape[1])
        train /= scale.astype(np.float32)
        test /= scale.astype(np.float32)
    if len(train) > min(_FEW_ROWS, train.shape[1] / 2):
        return train, test
    # Few rows span few dimensions, within which a linear model is the same, and far quicker.
    values, vectors = np.linalg.eigh((train @ train.T).astype(float))
    kept = values >= max(values[-1], 1e-12) * 1e-6
    basis = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    return (train @ train.T @ basis, test @ train.T @ basis) if kept.any() else (train, test)
