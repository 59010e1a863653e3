import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ferdata import FerdataError, SubjectKFold, manifests, splits
from ferdata.store import Column, Metadata, Store, text_array
from ferdata.table import Table, Target

RNG = np.random.default_rng(0)
GROUPS = np.repeat(np.arange(24), 5)
CLASSES = RNG.integers(3, size=120)
FEATURES = CLASSES[:, None] + RNG.normal(0, 0.1, (120, 2))


@st.composite
def cases(draw):
    sizes = draw(st.lists(st.integers(1, 12), min_size=2, max_size=9))
    groups = np.repeat([f"s{i}" for i in range(len(sizes))], sizes)
    rng, count = np.random.default_rng(draw(st.integers(0, 999))), len(groups)
    targets = [
        rng.integers(4, size=count),
        rng.random((count, 3)) < 0.3,
        rng.normal(size=(count, 2)),
    ]
    return (
        groups,
        draw(st.sampled_from(targets)),
        draw(st.integers(2, len(sizes))),
        draw(st.integers(0, 9)),
    )


def fold_of_rows(y, groups, k, seed=0):
    folds = np.full(len(groups), -1)
    for number, (_, test) in enumerate(SubjectKFold(k, seed=seed).split(None, y, groups)):
        folds[test] = number
    return folds


def table(target, **columns):
    columns = {name: Column(f"samples/{name}", values) for name, values in columns.items()}
    return Table((Store(Path("mine"), Metadata.of_own_data("mine", []), columns),), target=target)


@given(cases())
def test_every_row_is_tested_once_and_no_subject_crosses(case):
    groups, y, k, seed = case
    folds = list(SubjectKFold(k, seed=seed).split(y, y, groups))
    assert len(folds) == k
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    for train, test in folds:
        assert len(test)
        assert len(train) + len(test) == len(groups)
        assert not set(groups[train]) & set(groups[test])


@given(cases())
def test_row_order_does_not_matter(case):
    groups, y, k, seed = case
    order = np.random.default_rng(seed).permutation(len(groups))
    assert np.array_equal(
        fold_of_rows(y, groups, k, seed)[order], fold_of_rows(y[order], groups[order], k, seed)
    )


def test_repeats_really_differ():
    tests = [
        frozenset(GROUPS[test])
        for _, test in SubjectKFold(3, repeats=3).split(None, CLASSES, GROUPS)
    ]
    assert len(tests) == 9
    assert max(len(one & other) for i, one in enumerate(tests) for other in tests[:i]) <= 5  # of 8


def test_more_repeats_than_there_are_ways():
    with pytest.raises(FerdataError, match="fewer repeats"):
        SubjectKFold(2, repeats=9).split(groups=[1, 2, 3, 4])


def test_leave_one_subject_out_goes_in_natural_order():
    cv, groups = SubjectKFold(None), ["s10", "s2", "s10", "s1"]
    assert [test.tolist() for _, test in cv.split(groups=groups)] == [[3], [1], [0, 2]]
    assert cv.get_n_splits(groups=groups) == 3


@pytest.mark.parametrize(
    "y",
    [
        np.array(["a", "b", "c"])[GROUPS % 3],
        pd.Series(np.array(["a", "b", "c"])[GROUPS % 3], dtype="category"),
        pd.Series(GROUPS % 3, dtype="Int64"),
        np.eye(3, dtype=int)[GROUPS % 3],
        pd.DataFrame(np.eye(3)[GROUPS % 3] * 4),
        GROUPS % 3 + 0.5,
    ],
    ids=["text", "categorical", "nullable", "multi-label", "intensities", "continuous"],
)
def test_each_kind_of_target_is_balanced(y):
    assert np.bincount(fold_of_rows(y, GROUPS, 4) * 3 + GROUPS % 3).tolist() == [10] * 12


def test_a_rare_measurement_among_zeros_is_spread():
    y = np.where(GROUPS % 6 == 0, 0.5, 0.0)
    assert sorted(fold_of_rows(y, GROUPS, 4)[y > 0][::5]) == [0, 1, 2, 3]


def test_imbalance_is_the_mean_deviation_from_an_even_share():
    target = Target("class", ("a", "b", "unseen"), np.array([0, 0, 0, 1, 0, 1]))
    own = table(target, id=text_array("uvwxyz"), subject=text_array("111122"))
    balance = splits.make_folds(own, 2, 1, 0).balance()
    assert (balance.counts.tolist(), balance.imbalance) == ([[3, 1, 0], [1, 1, 0]], 0.25)


@pytest.mark.parametrize(
    ("cv", "y", "groups", "message"),
    [
        (SubjectKFold(2), None, None, "need the subject"),
        (SubjectKFold(2), None, ["a", None, "b"], "some have none"),
        (SubjectKFold(2), None, [1, np.nan, 2], "some have none"),
        (SubjectKFold(2), [0, 1], [1, 2, 3], "y has 2 rows"),
        (SubjectKFold(4), None, [1, 2, 3], "4 folds of 3 subjects"),
        (SubjectKFold(1), None, [1, 2, 3], "at least 2 folds"),
        (SubjectKFold(None, repeats=2), None, [1, 2, 3], "only one way"),
        (SubjectKFold(2, seed=-1), None, [1, 2, 3], "A seed is"),
    ],
)
def test_refusals(cv, y, groups, message):
    with pytest.raises(FerdataError, match=message):
        cv.split(None, y, groups)


@pytest.mark.parametrize("dataset", ["fer2013", "rafdb", "affectnet"])
def test_no_subjects_no_folds(converted, dataset):
    with pytest.raises(FerdataError, match=f"{dataset} has no subject ids.*--val"):
        converted(dataset).folds(3)


@pytest.mark.parametrize("routing", [False, True])
def test_in_scikit_learn(routing):
    sklearn = pytest.importorskip("sklearn")
    from sklearn.model_selection import GridSearchCV, cross_validate
    from sklearn.tree import DecisionTreeClassifier

    model, cv = DecisionTreeClassifier(random_state=0), SubjectKFold(3, seed=1)
    groups = {"params": {"groups": GROUPS}} if routing else {"groups": GROUPS}
    with sklearn.config_context(enable_metadata_routing=routing):
        result = cross_validate(model, FEATURES, CLASSES, cv=cv, return_indices=True, **groups)
        search = GridSearchCV(model, {"max_depth": [1, 2]}, cv=cv).fit(
            FEATURES, CLASSES, groups=GROUPS
        )
    assert result["test_score"].tolist() == [1, 1, 1]
    assert (fold_of_rows(CLASSES, GROUPS, 3, seed=1)[result["indices"]["test"][2]] == 2).all()
    assert (search.best_params_, search.n_splits_) == ({"max_depth": 2}, 3)


def test_the_splitter_does_not_import_scikit_learn():
    code = (
        "import sys, ferdata; ferdata.SubjectKFold(2).split(groups=[1, 2]); sys.exit('sklearn' "
        "in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_validation_takes_whole_training_subjects():
    target = Target("class", ("a", "b", "c"), GROUPS % 3)
    own = table(target, id=text_array(map(str, range(120))), subject=text_array(map(str, GROUPS)))
    plain = splits.make_folds(own, 4, 1, 0)
    carved = splits.with_validation(plain, 1 / 3, 0)
    for fold in range(4):
        roles = carved.roles[fold]
        assert np.array_equal(roles == splits.TEST, plain.roles[fold] == splits.TEST)
        assert len(set(zip(GROUPS, roles, strict=True))) == 24
        assert np.bincount(GROUPS[roles == splits.VAL] % 3).tolist() == [10, 10, 10]
    for fraction in (0, 1, 10, float("nan")):
        with pytest.raises(FerdataError, match="between 0 and 1"):
            splits.with_validation(plain, fraction, 0)


@pytest.mark.parametrize("with_subjects", [False, True])
def test_validation_keeps_exact_copies_on_one_side(with_subjects):
    ids = text_array(map(str, range(200)))
    columns = {"id": ids, "subject": ids} if with_subjects else {"id": ids}
    target = Target("class", ("a", "b"), np.arange(200) % 2)

    def roles(**more):
        everything = splits.ListedRoles(np.zeros(200))
        split = splits.Folds("all", table(target, **columns, **more), everything)
        return splits.with_validation(split, 0.3, 0).roles[0]

    blind = roles()
    ones, others = (np.flatnonzero(blind == role)[:3] for role in (splits.TRAIN, splits.VAL))
    hashes = ids.copy()
    hashes[others] = hashes[ones]
    seeing = roles(image_hash=hashes)
    assert (blind == splits.VAL).sum() == 60
    assert np.array_equal(seeing[ones], seeing[others])
    assert (seeing != blind).sum() == 3  # a file of labels gives the same, but for one row a pair


def test_every_protocol_names_its_source():
    assert all(manifests.protocol(name).source for name in manifests.protocol_names())
