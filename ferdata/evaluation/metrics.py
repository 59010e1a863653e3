"""Every metric, for many weightings of the rows at once.

Rows belong to clusters (subjects, or themselves), and a weighting says how often each cluster
counts. All ones gives the plain metric; other weightings give bootstrap samples and balanced
subsamples. What is undefined is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ferdata.store import Array
from ferdata.table import Target

Values = dict[str, Array]  # weightings x labels, or one value a weighting
Measure = Callable[[Array], Values]

_POSITIVE_FROM = 0.5


@dataclass(frozen=True)
class Predicted:
    codes: Array | None  # a class for each row
    values: Array | None  # a score, probability or estimate for each row and label

    def select(self, rows: Array) -> Predicted:
        return Predicted(
            *(None if each is None else each[rows] for each in (self.codes, self.values))
        )


def measure(target: Target, predicted: Predicted, cluster: Array, clusters: int) -> Measure:
    """A function from weightings x clusters to the metrics. Those by label are `each NAME`."""
    rows = np.arange(len(cluster))
    member = sparse.csr_array((np.ones(len(rows)), (cluster, rows)), (clusters, len(rows)))
    parts = []
    if target.codes is not None and predicted.codes is not None:
        parts.append(_categories(target.codes, predicted.codes, len(target.classes), member))
    if predicted.values is not None:
        if target.codes is not None:
            parts.append(_areas(target.strata()[1].astype(np.int8), predicted.values, member))
        elif target.kind == "AU presence":
            parts.append(_detections(target.values, predicted.values, member))
            parts.append(_areas(target.values, predicted.values, member))
        else:
            parts.append(_estimates(target, predicted.values, member))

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
    detected, positive, negative = scores >= _POSITIVE_FROM, truth == 1, truth == 0
    outcomes = positive & detected, positive & ~detected, negative & detected, negative & ~detected
    by_cluster = [member @ outcome.astype(float) for outcome in outcomes]

    def measured(weights: Array) -> Values:
        tp, fn, fp, tn = (weights @ counts for counts in by_cluster)
        f1, accuracy = 2 * tp / (2 * tp + fn + fp), (tp + tn) / (tp + fn + fp + tn)
        return _with_means({"f1": f1, "accuracy": accuracy})

    return measured


class _Thresholds(NamedTuple):
    """One label's rows, as thresholds x clusters. The thresholds are its positives' scores."""

    positives_at: Any
    negatives_down_to: Any  # from below the threshold before, down to this one
    negatives_at: Any
    all_negatives: Array  # of each cluster


def _areas(truth: Array, scores: Array, member: sparse.csr_array) -> Measure:
    """Under the ROC curve, and under the precision-recall curve as average precision."""
    labels = [_thresholds(*label, member) for label in zip(truth.T, scores.T, strict=True)]

    def measured(weights: Array) -> Values:
        roc, average_precision, positives, negatives = np.empty((4, len(weights), len(labels)))
        by_column = np.ascontiguousarray(weights.T)
        for index, label in enumerate(labels):
            new_tp = label.positives_at @ by_column
            fp = np.cumsum(label.negatives_down_to @ by_column, axis=0)
            positives[:, index], negatives[:, index] = new_tp.sum(0), weights @ label.all_negatives
            ties = _column_dots(new_tp, label.negatives_at @ by_column)
            pairs_in_wrong_order = _column_dots(new_tp, fp) - ties / 2
            roc[:, index] = 1 - pairs_in_wrong_order / (positives[:, index] * negatives[:, index])
            # In place, as these are the largest arrays of a bootstrap.
            tp = np.cumsum(new_tp, axis=0)
            detections = np.maximum(np.add(fp, tp, out=fp), 1, out=fp)
            precision = np.divide(tp, detections, out=tp)
            average_precision[:, index] = _column_dots(new_tp, precision) / positives[:, index]
        weighted = np.nansum(roc * positives, 1) / (positives * ~np.isnan(roc)).sum(1)
        bound = np.sqrt(roc * (1 - roc) / np.minimum(positives, negatives))
        areas = _with_means({"roc_auc": roc, "pr_auc": average_precision})
        return areas | {"weighted_roc_auc": weighted, "each roc_auc_bound": bound}

    return measured


def _column_dots(one: Array, other: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", one, other))


def _thresholds(truth: Array, scores: Array, member: sparse.csr_array) -> _Thresholds:
    thresholds = np.unique(-scores[truth == 1])  # from the highest score down
    threshold_of = np.searchsorted(thresholds, -scores)
    outranks_a_positive = (truth == 0) & (threshold_of < len(thresholds))

    def counts(mask: Array) -> Any:
        rows = np.flatnonzero(mask)
        cells = np.ones(len(rows)), (threshold_of[rows], rows)
        return sparse.csr_array(cells, (len(thresholds), len(truth))) @ member.T

    return _Thresholds(
        positives_at=counts(truth == 1),
        negatives_down_to=counts(outranks_a_positive),
        negatives_at=counts(outranks_a_positive & np.isin(-scores, thresholds)),
        all_negatives=member @ (truth == 0),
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
