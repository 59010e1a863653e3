import json
import re

import numpy as np
import pandas as pd
import pytest

import ferdata
from ferdata import FerdataError, manifests


@pytest.fixture
def folds(converted):
    return converted("rafdb").split("rafdb-li2017", allow_partial=True)


def answers(folds):
    """The right class for every test row, in reverse order."""
    return pd.concat([fold.test.table for fold in folds])[::-1].rename(
        columns={"target": "prediction"}
    )[["id", "prediction"]]


def test_the_protocols_metric_leads_and_both_accuracies_show(folds):
    score, test = (
        ferdata.score(folds, answers(folds).assign(prediction="Happy")),
        folds[0].test.table,
    )
    assert next(iter(score.metrics)) == score.metric == "mean_class_accuracy"
    assert score.metrics["accuracy"] == (test.expression == "happiness").mean()
    assert (
        score.metrics["mean_class_accuracy"]
        == pytest.approx(1 / 7)
        == score.skew_normalised["accuracy"]
    )
    assert score.confusion["fear"]["happiness"] == (test.expression == "fear").sum()
    assert not score.comparable


def test_the_score_without_leaked_rows(folds):
    guesses = answers(folds)
    guesses.loc[guesses.id == "test_0001", "prediction"] = (
        "neutral"  # the recoloured copy of a training face
    )
    score = ferdata.score(folds, guesses)
    assert (
        score.metrics["accuracy"],
        score.without_leaks.removed,
        score.without_leaks.metrics["accuracy"],
    ) == (
        15 / 16,
        1,
        1,
    )


FORMS = {
    "clean": lambda text: text,
    "Excel": lambda text: "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "title and gaps": lambda text: (
        "My run\n\n" + text.upper().replace(",", "\t").replace("\n", "\n\t\t\n")
    ),
    "other names": lambda text: text.replace("happiness", " Happy").replace("anger", "angry"),
}


@pytest.mark.parametrize("form", FORMS)
def test_scores_join_by_id_and_class_name_in_any_form(folds, tmp_path, form):
    right = answers(folds)
    scores = pd.get_dummies(right.prediction, dtype=float) * 0.5 + 0.05
    (tmp_path / "a.csv").write_text(
        FORMS[form](scores.assign(id=right.id).to_csv()), "utf-8", newline=""
    )
    score = ferdata.score(folds, tmp_path / "a.csv", near_duplicates=False)
    assert score.metrics["accuracy"] == score.metrics["roc_auc"] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t[1:], r"1 missing id \(test_0016\)"),
        (lambda t: pd.concat([t, t[:1].assign(id="train_00001")]), r"1 extra id \(train_00001\)"),
        (lambda t: pd.concat([t, t[:1]]), r"1 repeated id \(test_0016\)"),
        (lambda t: t.assign(prediction="contempt"), "unknown classes: 'contempt'"),
        (lambda t: t.assign(prediction=3), "codes are refused"),
        (lambda t: t[["id"]].assign(fear=1.0), "It lacks surprise"),
        (lambda t: t.assign(**dict.fromkeys(set(t.prediction), np.nan)), "must be a number"),
    ],
)
def test_faults_name_examples(folds, change, cause):
    with pytest.raises(FerdataError, match=cause):
        ferdata.score(folds, change(answers(folds)))


def test_folds_are_averaged_or_pooled_as_the_paper_did(converted):
    folds = converted("ckplus").split("ckplus-10fold", allow_partial=True)
    guesses = answers(folds)
    wrong = guesses.id.isin(folds[0].test.table.id)
    guesses.loc[wrong, "prediction"] = np.where(
        guesses.prediction[wrong] == "fear", "anger", "fear"
    )
    score = ferdata.score(folds, guesses)
    assert (score.metrics["accuracy"], score.resampled) == (pytest.approx(0.9), "subjects")
    assert (
        ferdata.score(
            converted("ckplus").folds(3, protocol="ckplus-10fold", allow_partial=True),
            answers(folds),
        ).metrics["f1"]
        == 1
    )


def test_the_bootstrap_resamples_subjects(converted):
    folds = converted("disfa", "labels").split("disfa-mavadati2013", allow_partial=True)
    table = pd.concat(
        [pd.DataFrame(f.test.array("target"), f.test.array("id"), folds.classes) for f in folds]
    )
    table[table.index < "SN012"] = (table + 1) % 6  # 11 of the 27 subjects are wrong throughout
    low, high = ferdata.score(folds, table.reset_index(names="id")).intervals["accuracy"]
    assert high - low == pytest.approx(2 * 1.96 * (11 * 16 / 27**3) ** 0.5, rel=0.1)


def test_repeats_need_a_fold_column(converted):
    folds = converted("ckplus").folds(2, repeats=2, protocol="ckplus-lucey2010", allow_partial=True)
    with pytest.raises(FerdataError, match="`fold` column"):
        ferdata.score(folds, answers(folds))
    numbers = np.repeat(range(4), [len(fold.test) for fold in folds])[::-1]
    assert ferdata.score(folds, answers(folds).assign(fold=numbers)).metrics["accuracy"] == 1


def test_a_paired_comparison(folds):
    right = answers(folds)
    same, worse = (
        ferdata.score(folds, right, against=other).comparison
        for other in (right, right.assign(prediction="fear"))
    )
    assert (same.intervals["accuracy"], same.p_value) == ((0, 0), 1)
    assert worse.difference["mean_class_accuracy"] == pytest.approx(6 / 7)
    assert worse.p_value < 0.01


def test_groups_from_stored_attributes_and_from_a_users_table(folds, converted):
    guesses, test = answers(folds), folds[0].test.table[::-1]
    guesses.loc[test.gender == "male", "prediction"] = "neutral"
    (by,) = ferdata.score(folds, guesses, by="gender").by
    assert (by.origin, by.worst) == ("people (annotator)", "male")
    assert {
        group.name: group.samples for group in by.groups
    } == test.gender.value_counts().to_dict()
    assert all(group.small for group in by.groups)
    mine = {"ID": test.id, "Light": ["Dark", "dark", "", "bright"] * 4}
    (by,) = ferdata.score(folds, guesses, by="light", groups=mine).by
    assert {group.name: group.samples for group in by.groups} == {
        "(unknown)": 4,
        "Dark": 8,
        "bright": 4,
    }
    plus = converted("affectnet", "plus").split("affectnet-8", allow_partial=True)
    assert {by.origin for by in ferdata.score(plus, answers(plus), by=["age", "race"]).by} == {
        "a model's estimate"
    }


def test_without_a_split_the_stored_labels_are_scored(converted):
    data = converted("affectnet")
    score = ferdata.score(
        data, data.table[data.table.partition == "val"][["id", "valence", "arousal"]]
    )
    assert (score.protocol, score.metric, score.metrics["ccc"]) == (
        "stored labels, val partition",
        "rmse",
        pytest.approx(1),
    )


def test_the_command_and_its_formats(folds, converted, cli, tmp_path):
    answers(folds).to_csv(tmp_path / "run_1%.csv", index=False)
    words = ["score", converted("rafdb").path, "run_1%.csv", "--protocol", "rafdb-li2017"]
    assert json.loads(cli(*words, "--json").stdout)["metrics"]["mean_class_accuracy"] == 1
    assert "NOT COMPARABLE" in cli(*words).stdout
    latex = cli(*words, "--format", "latex").stdout
    for text in (
        r"run\_1\%",
        "DLP-CNN",
        "0.7420",
        "bootstrap samples of the rows",
        "@inproceedings{li2017,",
        "not comparable",
    ):
        assert text in latex


def test_protocols_and_partial_copies_never_share_a_column(converted):
    splits = [
        converted("rafdb").split(name, allow_partial=True)
        for name in ("rafdb-li2017", "rafdb-wang2020")
    ]
    scores = [ferdata.score(each, answers(each), name=f"a|{n}") for n, each in enumerate(splits)]
    header, _, *rows = (
        line[2:-2].split(" | ") for line in ferdata.results_table(scores, "markdown").splitlines()
    )
    for method, *cells in rows:
        filled = [title for title, cell in zip(header[1:], cells, strict=True) if cell.strip()]
        own = {
            r"a\|0": "rafdb-li2017 (not comparable)",
            r"a\|1": "rafdb-wang2020 (not comparable)",
        }.get(method, "as published")
        assert filled
        assert all(own in title for title in filled)


def test_different_folds_of_one_name_and_scores_of_one_name_are_kept_apart(converted):
    splits = [
        converted("ckplus").folds(3, protocol=name, allow_partial=True)
        for name in ("ckplus-10fold", "ckplus-lucey2010")
    ]
    scores = [
        ferdata.score(each, answers(each), against=answers(each), name="other") for each in splits
    ]
    header, _, *rows = ferdata.results_table(scores, "markdown").splitlines()
    assert (header.count("3-fold, ckplus (not comparable)"), len(rows)) == (4, 2)
    with pytest.raises(FerdataError, match="given twice"):
        ferdata.results_table([scores[0], scores[0]])


def test_every_citation_has_its_bibtex():
    for manifest in map(manifests.dataset, manifests.dataset_names()):
        years = re.findall(r"year = \{(\d+)", manifest.bibtex)
        assert len(years) == len(manifest.citations)
        assert all(year in text for year, text in zip(years, manifest.citations, strict=True))
        assert manifest.bibtex.count("{") == manifest.bibtex.count("}")


def test_pandas_as_people_hold_it(converted, folds):
    assert (
        ferdata.score(folds, answers(folds).set_index("id"), resamples=0).metrics["accuracy"] == 1
    )
    units = converted("disfa", "labels").split("disfa-zhao2016", allow_partial=True)
    truths = pd.DataFrame(units[0].test.array("target") > 0, columns=units.classes).assign(
        id=units[0].test.array("id")
    )
    assert ferdata.score(units, truths, resamples=0).metrics["accuracy"] == 1


def test_groups_join_by_subject_where_the_id_only_counts_rows(converted):
    folds = converted("ckplus").folds(3)
    subjects = sorted(set(converted("ckplus").array("subject")))
    groups = {
        "ID": range(len(subjects)),
        "Subject ID": subjects,
        "site": ["a"] + ["b"] * (len(subjects) - 1),
    }
    (by,) = ferdata.score(folds, answers(folds), by="site", groups=groups, resamples=0).by
    assert [(group.name, group.subjects == 1) for group in by.groups] == [("a", True), ("b", False)]
