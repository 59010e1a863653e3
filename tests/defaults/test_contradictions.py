"""Predictions, splits and options that contradict the file or each other are refused."""

import json

import numpy as np
import pandas as pd
import pytest

import ferdata
from ferdata import FerdataError


@pytest.fixture
def folds(converted):
    return converted("ckplus").split("ckplus-10fold", allow_partial=True)


def answers(folds):
    tables = [fold.test.table.assign(fold=fold.number) for fold in folds]
    right = pd.concat(tables, ignore_index=True)
    return right.assign(prediction=right.target)[["id", "subject", "fold", "target", "prediction"]]


def with_scores(table, classes):
    return table.assign(**{name: (table.target == name).astype(float) for name in classes})


def test_what_agrees_is_scored(folds):
    table = with_scores(answers(folds), folds.classes)[::-1]
    assert ferdata.score(folds, table, resamples=0).metrics["accuracy"] == 1
    assert ferdata.score(folds[3], table[table.fold == 3], resamples=0).metrics["accuracy"] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t, _: t.assign(fold=(t.fold + 1) % 10), "tested in fold 0, not in fold 1"),
        (lambda t, _: t.assign(fold="first"), "'first' is no fold"),
        (lambda t, _: t.assign(target="fear"), "made for other labels"),
        (lambda t, _: t.assign(subject="S701"), "the subject of"),
        (lambda t, c: t[["id"]].assign(**dict.fromkeys(c, 0.0)), "tied"),
        (
            lambda t, c: with_scores(t, c).assign(prediction="fear"),
            "not the class with the highest",
        ),
    ],
)
def test_predictions(folds, change, cause):
    with pytest.raises(FerdataError, match=cause):
        ferdata.score(folds, change(answers(folds), folds.classes))


@pytest.mark.parametrize(
    ("dataset", "layout", "protocol", "overshoot", "far"),
    [
        ("affectnet", None, "affectnet-va-8", 1.3, 9),
        ("disfa", "labels", "disfa-mavadati2013", -0.8, 100),
    ],
)
def test_values_far_outside_the_range(converted, dataset, layout, protocol, overshoot, far):
    folds = converted(dataset, layout).split(protocol, allow_partial=True)
    table = pd.concat([fold.test.table[["id"]] for fold in folds])
    assert ferdata.score(
        folds, table.assign(**dict.fromkeys(folds.classes, overshoot)), resamples=0
    )
    with pytest.raises(FerdataError, match="far outside its range"):
        ferdata.score(folds, table.assign(**dict.fromkeys(folds.classes, far)))


def test_groups_need_by_and_may_be_called_na(folds, tmp_path):
    table = answers(folds)
    table[["id"]].assign(region=np.resize(["Europe", "NA"], len(table))).to_csv(tmp_path / "g.csv")
    with pytest.raises(FerdataError, match="needs --by"):
        ferdata.score(folds, table, groups=tmp_path / "g.csv")
    (by,) = ferdata.score(folds, table, by="region", groups=tmp_path / "g.csv", resamples=0).by
    assert [group.name for group in by.groups] == ["Europe", "NA"]


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("target", "contempt", "line 2: the target of"),
        ("subject", "S999", "line 2: the subject of"),
        ("protocol", "ckplus-lucey2010", "joins different splits"),
    ],
)
def test_a_saved_split(converted, folds, tmp_path, column, value, cause):
    folds.save(path := tmp_path / "a.csv")
    table = pd.read_csv(path)
    table.loc[0, column] = value
    table.to_csv(path, index=False)
    with pytest.raises(FerdataError, match=cause):
        converted("ckplus").load_split(path)


def test_the_action_units_of_a_saved_split(converted, tmp_path):
    data = converted("disfa", "labels")
    data.split("disfa-luo2022", allow_partial=True).save(path := tmp_path / "a.json")
    saved = json.loads(path.read_text())
    saved["columns"]["AU12"][5] ^= 1
    path.write_text(json.dumps(saved))
    with pytest.raises(FerdataError, match="the AU12 of"):
        data.load_split(path)


def test_a_split_that_lacks_rows_says_so(converted, folds, tmp_path):
    folds.save(path := tmp_path / "a.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:13]))
    assert f"lists only 12 of the {len(folds.data)} rows" in repr(
        converted("ckplus").load_split(path)
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"camera": "right"}, "--camera is no option of RAF-DB"),
        ({"machine_labels": True}, "--machine-labels is no option"),
        ({"labels_only": True, "size": 48}, "takes no size"),
        ({"force": "no"}, "True or False"),
    ],
)
def test_options_of_a_conversion(download, tmp_path, options, cause):
    with pytest.raises(FerdataError, match=cause):
        ferdata.convert(download("rafdb")[0], tmp_path / "a.h5", **options)


def test_different_splits_of_one_name_never_share_a_column(converted, tmp_path):
    data = converted("disfa", "labels")
    scores = []
    for name in ("disfa-luo2022", "disfa-zhao2016"):
        folds = data.folds(loso=True, protocol=name, allow_partial=True)
        guesses = data.table[["id"]].assign(**dict.fromkeys(folds.classes, 1))
        scores.append(ferdata.score(folds, guesses, resamples=0))
    header = ferdata.results_table(scores, "markdown", metrics="f1").splitlines()[0]
    assert header.count("(not comparable)") == 2
    assert "published" not in header


def test_a_score_has_the_same_identity_with_a_validation_set_and_in_any_order(converted):
    data = converted("rafdb")
    splits = [
        data.split("rafdb-li2017", allow_partial=True),
        data[::-1].split("rafdb-li2017", allow_partial=True, val=0.2),
        data[:-1].split("rafdb-li2017", allow_partial=True),  # one training row fewer
    ]
    same, also, other = (ferdata.score(s, answers(s), resamples=0).trials for s in splits)
    assert same == also != other
