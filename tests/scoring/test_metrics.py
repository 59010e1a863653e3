"""Each metric against an independent library or a published example."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ferdata.evaluation.metrics import Predicted, measure
from ferdata.table import Target


def plain(target, predicted):
    count = len(target.values)
    return {
        name: v[0]
        for name, v in measure(target, predicted, np.arange(count), count)(
            np.ones((1, count))
        ).items()
    }


@given(st.integers(0, 999))
def test_weighted_class_metrics_equal_scikit_learns_on_repeated_rows(seed):
    metrics, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(seed)
    truth, cluster, weights = (
        np.arange(60) % 3,
        np.arange(60) // 6,
        rng.integers(0, 3, 10) + np.eye(10, dtype=int)[0],
    )
    scores = (np.eye(3)[truth] + rng.normal(size=(60, 3))).round(
        0 if seed % 2 else 3
    )  # with ties, and without
    guess = scores.argmax(1)
    ours = measure(Target("class", tuple("abc"), truth), Predicted(guess, scores), cluster, 10)(
        weights[None] * 1.0
    )
    truth, guess, scores = (
        np.repeat(each, weights[cluster], axis=0) for each in (truth, guess, scores)
    )
    wanted = {
        "accuracy": metrics.accuracy_score(truth, guess),
        "mean_class_accuracy": metrics.balanced_accuracy_score(truth, guess),
        "f1": metrics.f1_score(truth, guess, average="macro"),
        "kappa": metrics.cohen_kappa_score(truth, guess),
        "roc_auc": metrics.roc_auc_score(np.eye(3)[truth], scores),
        "weighted_roc_auc": metrics.roc_auc_score(np.eye(3)[truth], scores, average="weighted"),
        "pr_auc": metrics.average_precision_score(np.eye(3)[truth], scores),
    }
    assert {name: ours[name][0] for name in wanted} == pytest.approx(wanted)


def test_alpha_on_krippendorffs_worked_example():
    """Example B of "Computing Krippendorff's Alpha-Reliability": two observers, twelve units."""
    one, other = (
        np.array(["abcde".index(code) for code in codes])
        for codes in ("aabbdcccedda", "babbbccceddd")
    )
    assert plain(Target("class", tuple("abcde"), one), Predicted(other, None))[
        "alpha"
    ] == pytest.approx(0.692, abs=5e-4)


def test_action_units_equal_scikit_learns_and_skip_missing_labels():
    metrics, rng = pytest.importorskip("sklearn.metrics"), np.random.default_rng(0)
    truth, scores = rng.integers(-1, 2, (200, 2)), rng.random((200, 2)).round(1)
    ours = plain(Target("AU presence", ("AU1", "AU2"), truth), Predicted(None, scores))
    labels, own = truth[truth[:, 1] >= 0, 1], scores[truth[:, 1] >= 0, 1]
    area = metrics.roc_auc_score(labels, own)
    assert ours["each f1"][1] == pytest.approx(metrics.f1_score(labels, own >= 0.5))
    assert ours["each roc_auc"][1] == pytest.approx(area)
    assert ours["each roc_auc_bound"][1] == pytest.approx(
        (area * (1 - area) / np.bincount(labels).min()) ** 0.5
    )


def test_icc_equals_the_analysis_of_variance():
    rng = np.random.default_rng(0)
    ratings = np.column_stack([truth := rng.integers(0, 6, 50), truth / 2 + rng.normal(size=50)])
    between = 2 * ratings.mean(1).var(ddof=1)
    residual = (
        (ratings - ratings.mean(0) - ratings.mean(1, keepdims=True) + ratings.mean()) ** 2
    ).sum() / 49
    ours = plain(Target("AU intensity", ("AU1",), truth[:, None]), Predicted(None, ratings[:, 1:]))
    assert ours["icc"] == pytest.approx((between - residual) / (between + residual))


def test_valence_metrics():
    truth, guess = np.array([3, -0.5, 2, 7]), np.array([2.5, 0, 2, 8])
    ours = plain(
        Target("continuous", ("valence",), truth[:, None]), Predicted(None, guess[:, None])
    )
    assert ours["rmse"] == pytest.approx(0.375**0.5)
    assert ours["correlation"] == pytest.approx(stats.pearsonr(truth, guess).statistic)
    assert ours["sign_agreement"] == 0.75  # 0 has a sign of its own
    assert ours["ccc"] == pytest.approx(
        2 * np.cov(truth, guess, bias=True)[0, 1] / (truth.var() + guess.var() + 0.25**2)
    )


def test_what_is_undefined_is_not_a_number():
    constant = plain(
        Target("continuous", ("v",), np.array([[0.1], [0.2], [0.7]])),
        Predicted(None, np.full((3, 1), 0.3)),
    )
    assert np.isnan(constant["correlation"])
    absent = plain(
        Target("AU presence", ("a", "b"), np.array([[0, 1], [0, 0]])),
        Predicted(None, np.array([[0, 1.0], [0, 0]])),
    )
    assert np.isnan([absent["each f1"][0], absent["each roc_auc"][0]]).all()
    assert absent["f1"] == absent["roc_auc"] == 1
