"""Every metric, for many weightings of the rows at once.

Rows belong to clusters (subjects, or themselves), and a weighting says how often each cluster counts. All ones gives
the plain metric; other weightings give bootstrap samples and balanced subsamples. What is undefined is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ferdata.splits import Target
from ferdata.store import Array

Values = dict[str, Array]  # weightings x labels, or one value a weighting
Measure = Callable[[Array], Values]

_POSITIVE_FROM = 0.5


@dataclass(frozen=True)
class Predicted:
    codes: Array | None  # a class for each row
    values: Array | None  # a score, probability or estimate for each row and label

    def select(self, rows: Array) -> "Predicted":
        return Predicted(
            *(None if each is None else each[rows] for each in (self.codes, self.values))
        )


def measure(target: Target, predicted: Predicted, cluster: Array, clusters: int) -> Measure:
    """A function from weightings x clusters to the metrics. Values for each label are named `each NAME`."""
    member = sparse.csr_array(
        (np.ones(len(cluster)), (cluster, np.arange(len(cluster)))), (clusters, len(cluster))
    )
    if target.codes is not None:
        assert predicted.codes is not None
        parts = [_categories(target.codes, predicted.codes, len(target.classes), member)]
        truth = (target.codes[:, None] == np.arange(len(target.classes))).astype(np.int8)
        parts += [] if predicted.values is None else [_areas(truth, predicted.values, member)]
    else:
        assert predicted.values is not None
        if target.kind == "AU presence":
            parts = [f(target.values, predicted.values, member) for f in (_detections, _areas)]
        else:
            parts = [_estimates(target, predicted.values, member)]

    def measured(weights: Array) -> Values:
        with np.errstate(invalid="ignore", divide="ignore"):
            return {name: values for part in parts for name, values in part(weights).items()}

    return measured


def defined_mean(values: Array, axis: int = -1) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / (~np.isnan(values)).sum(axis))


def _with_means(each: Values) -> Values:
    return {name: defined_mean(values) for name, values in each.items()} | {
        f"each {n}": v for n, v in each.items()
    }


def _categories(truth: Array, guess: Array, count: int, member: sparse.csr_array) -> Measure:
    rows = np.arange(len(truth))
    cells = member @ sparse.csr_array(
        (np.ones(len(rows)), (rows, truth * count + guess)), (len(rows), count**2)
    )

    def measured(weights: Array) -> Values:
        confusion = (weights @ cells).reshape(-1, count, count)
        right, actual, guessed = np.einsum("bii->bi", confusion), confusion.sum(2), confusion.sum(1)
        total = actual.sum(1)
        accuracy, chance = right.sum(1) / total, (actual * guessed).sum(1) / total**2
        disagreeing_pairs = (2 * total) ** 2 - ((actual + guessed) ** 2).sum(1)
        return {
            "accuracy": accuracy,
            "mean_class_accuracy": defined_mean(right / actual),
            "each recall": right / actual,
            **_with_means({"f1": 2 * right / (actual + guessed)}),
            "kappa": (accuracy - chance) / (1 - chance),
            "alpha": 1 - (2 * total - 1) * 2 * (total - right.sum(1)) / disagreeing_pairs,
        }

    return measured


def _detections(truth: Array, scores: Array, member: sparse.csr_array) -> Measure:
    says = scores >= _POSITIVE_FROM
    sums = [
        member @ ((truth == actual) & (says == said)).astype(float)
        for actual in (1, 0)
        for said in (True, False)
    ]

    def measured(weights: Array) -> Values:
        hits, misses, alarms, rejections = (weights @ each for each in sums)
        accuracy = (hits + rejections) / (hits + misses + alarms + rejections)
        return _with_means({"f1": 2 * hits / (2 * hits + misses + alarms), "accuracy": accuracy})

    return measured


def _areas(truth: Array, scores: Array, member: sparse.csr_array) -> Measure:
    """Under the ROC curve, and under the precision-recall curve as average precision."""
    tallies = [_tallies(*label, member) for label in zip(truth.T, scores.T, strict=True)]

    def measured(weights: Array) -> Values:
        roc, precision, positives, negatives = np.empty((4, len(weights), len(tallies)))
        columns = np.ascontiguousarray(weights.T)
        for label, (hits, reached, tied, others) in enumerate(tallies):
            new, false = hits @ columns, np.cumsum(reached @ columns, axis=0)
            positives[:, label], negatives[:, label] = new.sum(0), weights @ others
            losses = (
                np.einsum("ij,ij->j", new, false) - np.einsum("ij,ij->j", new, tied @ columns) / 2
            )
            roc[:, label] = 1 - losses / (positives[:, label] * negatives[:, label])
            true = np.cumsum(new, axis=0)
            false += true
            true /= np.maximum(false, 1, out=false)
            precision[:, label] = np.einsum("ij,ij->j", new, true) / positives[:, label]
        return _with_means({"roc_auc": roc, "pr_auc": precision}) | {
            "weighted_roc_auc": np.nansum(roc * positives, 1) / (positives * ~np.isnan(roc)).sum(1),
            "each roc_auc_bound": np.sqrt(roc * (1 - roc) / np.minimum(positives, negatives)),
        }

    return measured


def _tallies(truth: Array, scores: Array, member: sparse.csr_array) -> tuple[Any, ...]:
    """For each score that a positive has, from the highest down, and each cluster: its positives there, its negatives
    from there up to the score before, and its negatives exactly there. Last, each cluster's negatives.
    """
    levels = np.unique(-scores[truth == 1])
    level = np.searchsorted(levels, -scores)
    negative = (truth == 0) & (level < len(levels))

    def tally(mask: Array) -> Any:
        rows = np.flatnonzero(mask)
        return (
            sparse.csr_array((np.ones(len(rows)), (level[rows], rows)), (len(levels), len(truth)))
            @ member.T
        )

    return (
        tally(truth == 1),
        tally(negative),
        tally(negative & np.isin(-scores, levels)),
        member @ (truth == 0),
    )


def _estimates(target: Target, estimates: Array, member: sparse.csr_array) -> Measure:
    graded = target.kind == "AU intensity"
    known = target.values >= 0 if graded else ~np.isnan(target.values)
    truth = np.where(known, target.values, 0).astype(float)
    agrees = (
        np.floor(estimates + 0.5).clip(0, 5) == truth
        if graded
        else np.sign(estimates) == np.sign(truth)
    )
    # Measured from one row's values, a constant has a variance of exactly 0.
    first = known.argmax(0), np.arange(truth.shape[1])
    x, y = truth - truth[first], estimates - estimates[first]
    sums = [
        member @ (term * known)
        for term in (1.0, x, y, x * x, y * y, x * y, (truth - estimates) ** 2, agrees * 1.0)
    ]

    def measured(weights: Array) -> Values:
        count, *totals = (weights @ each for each in sums)
        mx, my, xx, yy, xy, squared_error, agreement = (total / count for total in totals)
        var_x, var_y, covariance = (
            np.maximum(xx - mx**2, 0),
            np.maximum(yy - my**2, 0),
            xy - mx * my,
        )
        correlation = np.where(var_x * var_y > 0, covariance / np.sqrt(var_x * var_y), np.nan)
        both = {"rmse": np.sqrt(squared_error), "correlation": correlation}
        if graded:  # with two raters, ICC(3,1) comes down to this
            return _with_means(
                {"icc": 2 * covariance / (var_x + var_y), "accuracy": agreement} | both
            )
        return _with_means(
            both
            | {
                "sign_agreement": agreement,
                "ccc": 2 * covariance / (squared_error + 2 * covariance),
            }
        )

    return measured
