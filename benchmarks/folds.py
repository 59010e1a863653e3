"""Balance and speed against scikit-learn, on invented labels of the real datasets' shapes."""

import time
import warnings
from itertools import combinations

import numpy as np
from common import table
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from ferdata import SubjectKFold

SEEDS = range(5)


def ckplus(rng):
    """118 subjects, none with a class twice; twelve have contempt alone."""
    rows = [(subject, 1) for subject in range(18)]
    eager = rng.gamma(3, size=106)
    for code, count in {0: 45, 2: 59, 3: 25, 4: 69, 5: 28, 6: 83}.items():
        rows += [
            (12 + subject, code)
            for subject in rng.choice(106, count, replace=False, p=eager / eager.sum())
        ]
    return np.array(rows).T


def disfa(rng):
    """27 subjects of 4,845 frames, with the real rates of 8 AUs, spread very unevenly."""
    rates = np.array([4.97, 4.31, 15.24, 7.89, 4.18, 12.88, 27.71, 8.82]) / 100
    shapes = np.array([0.5, 0.35, 1, 1, 0.6, 2, 2, 1])
    own = rates * rng.gamma(shapes, 1 / shapes, (27, 8))
    subjects = np.repeat(np.arange(27), 4845)
    return subjects, rng.random((len(subjects), 8)) < own[subjects]


def crowd(rng):
    subjects = np.repeat(np.arange(10_000), rng.integers(1, 20, 10_000))
    return subjects, rng.choice(8, len(subjects), p=np.array([75, 134, 25, 14, 6, 4, 25, 4]) / 287)


def indicators(labels):
    return labels if labels.ndim == 2 else labels[:, None] == np.unique(labels)


def imbalance(counts):
    """Of folds x labels, or of many such."""
    return np.abs(counts.shape[-2] * counts / counts.sum(-2, keepdims=True) - 1).mean((-2, -1))


def floor(labels, k):
    totals = indicators(labels).sum(0)
    return imbalance(totals // k + (np.arange(k)[:, None] < totals % k))


def swap_search(subjects, labels, k, rng, restarts=300):
    """The plain search that sets the bar: the best swap until none gains.

    From many random starts.
    """
    counts = np.array(
        [indicators(labels)[subjects == subject].sum(0) for subject in np.unique(subjects)]
    )
    one, other = np.array(list(combinations(range(len(counts)), 2))).T
    best, pairs = np.inf, np.arange(len(one))
    for _ in range(restarts):
        fold = rng.permutation(len(counts)) % k
        while True:
            now = np.array([counts[fold == each].sum(0) for each in range(k)])
            after = np.repeat(now[None], len(one), axis=0)
            after[pairs, fold[one]] += counts[other] - counts[one]
            after[pairs, fold[other]] -= counts[other] - counts[one]
            if imbalance(after[pick := imbalance(after).argmin()]) >= imbalance(now) - 1e-12:
                break
            fold[[one[pick], other[pick]]] = fold[[other[pick], one[pick]]]
        best = min(best, imbalance(now))
    return best


def trial(splitter, subjects, labels):
    start = time.perf_counter()
    folds = list(splitter.split(subjects, labels, subjects))
    took = time.perf_counter() - start
    return imbalance(np.array([indicators(labels)[test].sum(0) for _, test in folds])), took


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = []
    for make, k in ((ckplus, 10), (disfa, 3), (crowd, 10)):
        results = []
        for seed in SEEDS:
            subjects, labels = make(rng := np.random.default_rng(seed))
            peer = (
                StratifiedGroupKFold(k) if labels.ndim == 1 else GroupKFold(k)
            )  # the first refuses AUs
            bar = floor(labels, k) if labels.ndim == 1 else swap_search(subjects, labels, k, rng)
            results.append(
                [
                    *trial(SubjectKFold(k, seed=seed), subjects, labels),
                    *trial(peer, subjects, labels),
                    bar,
                ]
            )
        rows.append(
            [f"{make.__name__}, k={k}", *(f"{value:.4f}" for value in np.mean(results, axis=0))]
        )
    table(["", "ferdata", "seconds", "scikit-learn", "seconds", "floor, or swap search"], rows)
