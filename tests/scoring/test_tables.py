"""Several scores side by side."""

import csv
import io
from dataclasses import replace

import pytest

import ferdata
from ferdata import FerdataError


def always(folds, expression):
    ids = folds[0].test.array("id")
    return {"id": ids, "prediction": [expression] * len(ids)}


def cells(text):
    return list(csv.reader(io.StringIO(text)))


def test_each_direction_across_datasets_has_its_own_named_column(converted):
    splits = [
        converted(train).split("cross-dataset", converted(test), allow_partial=True)
        for train, test in [("rafdb", "ckplus"), ("fer2013", "ckplus"), ("ckplus", "rafdb")]
    ]
    scores = [
        replace(ferdata.score(each, always(each, "fear"), resamples=0), comparable=True)
        for each in splits
    ]
    assert cells(ferdata.results_table(scores, "csv", metrics="accuracy"))[0][1:] == [
        "cross-dataset, rafdb to ckplus: accuracy",
        "cross-dataset, fer2013 to ckplus: accuracy",
        "cross-dataset, ckplus to rafdb: accuracy",
    ]
    assert "train on ckplus and test on rafdb" in scores[2].format("latex")


def test_saved_scores_make_a_table_and_a_table_by_group(converted, cli, tmp_path):
    data = converted("rafdb")
    folds = data.split("rafdb-wang2020", allow_partial=True)
    test, words = folds[0].test.table, ["--protocol", "rafdb-wang2020", "--by", "gender"]
    for expression in ("fear", "anger"):
        test.assign(prediction=expression)[["id", "prediction"]].to_csv(tmp_path / "p.csv")
        cli(
            "score",
            data.path,
            "p.csv",
            *words,
            "--name",
            f"={expression}",
            "-o",
            f"{expression}.json",
        )
    words = ["table", "fear.json", "anger.json", "--format", "csv", "--percent", "--no-intervals"]
    rows = {row[0]: row[1] for row in cells(cli(*words).stdout)}
    assert rows["'=anger"] == f"{100 * (test.expression == 'anger').mean():.2f}"
    header, fear, _ = cells(cli(*words, "--by", "gender").stdout)
    women = test[test.gender == "female"]
    assert header[1].endswith(f"accuracy, female (n={len(women)}, small)")
    assert fear[1] == f"{100 * (women.expression == 'fear').mean():.2f}"
    assert "no score" in cli("table", "p.csv", fails=True).stderr
    assert "one at a time" in cli("score", data.path, "p.csv", "p.csv", fails=True).stderr
    for options, cause in (({"by": "race"}, "not scored by"), ({"metrics": "acc"}, "No score has")):
        with pytest.raises(FerdataError, match=cause):
            ferdata.results_table([tmp_path / "fear.json"], **options)
