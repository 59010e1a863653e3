import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import ferdata
from ferdata import FerdataError
from ferdata.splits import ListedRoles

skimage_feature = pytest.importorskip("skimage.feature")
pytest.importorskip("sklearn")


def test_hog_equals_scikit_images(converted):
    from ferdata.baselines.textures import hog

    faces = converted("rafdb")[:5].array("image", colour="grey")[..., 0]
    assert hog(faces) == pytest.approx(
        np.array([skimage_feature.hog(f, 10, (10, 10), (2, 2)) for f in faces]), abs=1e-5
    )


@pytest.mark.parametrize("features", ["hog", "lbp", "gabor", "shape", "appearance", "fusion"])
def test_each_baseline_beats_chance_on_unseen_subjects(converted, features):
    folds = converted("ckplus").split("ckplus-10fold", allow_partial=True)
    assert (
        ferdata.score(folds, ferdata.baseline(folds, features), resamples=0).metrics["roc_auc"]
        > 0.6
    )


@pytest.mark.parametrize(
    ("datasets", "protocol", "features"),
    [
        (["disfa"], "disfa-luo2022", "shape"),
        (["disfa"], "disfa-mavadati2013", "shape"),
        (["ckplus"], "ckplus-lucey2010-au", "shape"),
        (["affectnet"], "affectnet-va-8", "shape"),
        (["fer2013"], "ferplus-crossentropy", "hog"),
        (["rafdb-compound"], "rafdb-compound-li2017", "lbp"),
        (["ckplus", "rafdb"], "rafdb-to-ckplus-li2017", "hog"),
    ],
)
def test_any_kind_of_protocol_goes_from_baseline_to_score(
    converted, cli, tmp_path, datasets, protocol, features
):
    files = [converted(dataset).path for dataset in datasets]
    lines = cli(
        "baseline", *files, "--protocol", protocol, "--features", features, "-o", "a.csv"
    ).stdout.splitlines()
    score = json.loads(cli(*lines[-1].split()[1:], "--json").stdout)
    assert score["protocol"] == protocol
    columns = pd.read_csv(tmp_path / "a.csv").select_dtypes("number")
    assert (len(columns), list(columns)) == (score["samples"], list(score["per_label"]))
    assert (columns.nunique() > 1).any()
    assert np.isfinite(score["metrics"][score["metric"]])


def test_a_prediction_depends_on_no_other_test_row_and_no_test_label(converted):
    folds = converted("rafdb").split("rafdb-li2017", allow_partial=True)
    roles, target = folds.roles[0].copy(), folds.data.labels()
    roles[np.flatnonzero(roles == 2)[1:]] = -1
    scrambled = folds.data.with_target(
        replace(target, values=np.where(roles == 0, target.values, 0))
    )
    alone = replace(folds, data=scrambled, roles=ListedRoles(roles))
    assert ferdata.baseline(alone, "gabor")["fear"] == pytest.approx(
        ferdata.baseline(folds, "gabor")["fear"][:1], abs=1e-4
    )


def test_features_that_a_file_cannot_give(converted):
    with pytest.raises(FerdataError, match="need landmarks"):
        ferdata.baseline(converted("fer2013").split("fer2013-contest", allow_partial=True), "shape")
    with pytest.raises(FerdataError, match="no subject ids"):
        ferdata.leakage(converted("fer2013"))


@pytest.mark.parametrize("dataset", ["ckplus", "disfa"])
def test_the_leakage_experiment(converted, cli, tmp_path, dataset):
    done = cli(
        "leakage", converted(dataset).path, "--seeds", 2, "-k", 3, "-o", "chart.svg", "--json"
    )
    results = {
        (row["features"], row["classifier"]): row for row in json.loads(done.stdout)["results"]
    }
    nearest = results["raw shape", "nearest neighbour"]
    assert min(nearest["frame-level"]) > max(nearest["subject-independent"])
    assert len(results) == 6
    assert len(ElementTree.parse(tmp_path / "chart.svg").findall("{*}rect")) == 1 + 6 * 3


@pytest.mark.parametrize("features", ["hog-patches", "lbp-patches", "gabor-patches"])
def test_disfas_method_follows_an_unseen_subjects_intensities(converted, features):
    fold = converted("disfa").split("disfa-mavadati2013", allow_partial=True)[0]
    assert ferdata.score(fold, ferdata.baseline(fold, features), resamples=0).metrics["icc"] > 0.1


def test_the_eigenmap_of_a_path_is_a_cosine():
    from ferdata.baselines.manifold import laplacian_eigenmap

    along = laplacian_eigenmap(np.eye(5, k=1) + np.eye(5, k=-1), 1)[:, 0]
    assert along / along[0] == pytest.approx(np.cos(np.arange(5) * np.pi / 4))


def test_the_svm_equals_scikit_learns():
    from sklearn.svm import LinearSVC

    from ferdata.linear import linear_svm
    from ferdata.table import Target

    random = np.random.default_rng(0)
    codes = random.choice(3, 300, p=[0.6, 0.3, 0.1])
    rows = (random.normal(size=(300, 8)) + np.eye(8)[codes]).astype(np.float32)
    weights, bias = linear_svm(rows, Target("class", tuple("abc"), codes), 0.1)
    theirs = LinearSVC(C=0.1, class_weight="balanced").fit(rows, codes)
    assert rows @ weights + bias == pytest.approx(theirs.decision_function(rows), abs=0.01)
