"""One seed gives one result. These values must never change: published folds depend on them."""

import numpy as np

from ferdata import SubjectKFold


def test_the_folds_of_a_seed():
    rows = np.arange(400)
    subjects, labels = rows * rows % 41, rows * 7 % 11 % 4
    folds = [
        sorted(set(subjects[test].tolist()))
        for _, test in SubjectKFold(3, seed=7).split(rows, labels, subjects)
    ]
    assert folds == [
        [0, 2, 10, 20, 31, 33, 37],
        [1, 9, 18, 21, 23, 25, 39],
        [4, 5, 8, 16, 32, 36, 40],
    ]


def test_the_integer_floor_is_reached_on_labels_of_ckplus_shape():
    rng, totals = np.random.default_rng(0), np.array([45, 18, 59, 25, 69, 28, 83])
    subjects = np.concatenate([rng.choice(118, count, replace=False) for count in totals])
    labels = np.repeat(np.arange(7), totals)
    counts = np.array(
        [np.bincount(labels[test]) for _, test in SubjectKFold(10).split(labels, labels, subjects)]
    )
    assert round(np.abs(10 * counts / totals - 1).mean(), 4) == 0.1015
