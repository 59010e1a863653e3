"""Scoring and the HOG baseline against plain scikit-learn.

python benchmarks/scoring.py [bootstrap hog leakage]
"""

import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import FERDATA, run, scratch, table
from folds import disfa
from skimage.feature import hog as one_hog
from sklearn import metrics
from sklearn.svm import LinearSVC

import ferdata
from ferdata import manifests, synthetic

RESAMPLES, PEER_RESAMPLES = 1000, 50


def bootstrap(folder):
    rng, protocol = np.random.default_rng(0), manifests.protocol("disfa-luo2022")
    subjects, active = disfa(rng)
    with zipfile.ZipFile(folder / "labels.zip", "w") as archive:
        for index, name in enumerate(
            sorted(name for group in protocol.folds.test for name in group)
        ):
            levels = dict(
                zip(protocol.target.action_units, 3 * active[subjects == index].T, strict=True)
            )
            for unit in (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26):
                own = levels.get(unit, [0] * 4845)[: 4844 if name == "SN010" else 4845]
                archive.writestr(
                    f"{name}_au{unit}.txt",
                    "".join(f"{n},{level}\n" for n, level in enumerate(own, 1)),
                )
    (path,) = ferdata.convert(folder / "labels.zip", folder / "disfa.h5")
    folds = ferdata.open(path).split(protocol.name)
    truth, ids, subject = (
        np.concatenate([f.test.array(name) for f in folds]) for name in ("target", "id", "subject")
    )
    fold = np.repeat(range(3), [len(each.test) for each in folds])
    scores = (1 / (1 + np.exp(2 - 3 * truth + rng.normal(0, 1.5, truth.shape)))).round(6)
    pd.DataFrame(scores, pd.Index(ids, name="id"), folds.classes).to_csv(folder / "predictions.csv")
    ours, megabytes = run(
        *FERDATA, "score", path, folder / "predictions.csv", "--protocol", protocol.name
    )
    rows_of, start = (
        [np.flatnonzero(subject == name) for name in np.unique(subject)],
        time.perf_counter(),
    )
    for _ in range(PEER_RESAMPLES):
        rows = np.concatenate([rows_of[index] for index in rng.integers(27, size=27)])
        for own in (rows[fold[rows] == each] for each in np.unique(fold[rows])):
            metrics.f1_score(truth[own], scores[own] >= 0.5, average=None)
            metrics.roc_auc_score(truth[own], scores[own], average=None)
            metrics.average_precision_score(truth[own], scores[own], average=None)
    theirs = (time.perf_counter() - start) * RESAMPLES / PEER_RESAMPLES
    rows = [
        [f"ferdata score, whole process ({megabytes:.0f} MB)", f"{ours:.1f}"],
        [f"scikit-learn, scaled from {PEER_RESAMPLES}", f"{theirs:.0f}"],
    ]
    table([f"{len(ids):,} frames, {RESAMPLES:,} bootstrap samples", "seconds"], rows)


def hog(folder):
    synthetic.download("rafdb", folder / "download", layout="kaggle", size=15_339)
    (path,) = ferdata.convert(folder / "download", folder / "rafdb.h5")
    ours, _ = run(
        *FERDATA, "baseline", path, "--features", "hog", "-o", folder / "hog.csv", "--allow-partial"
    )
    folds = ferdata.open(path).split("rafdb-li2017", allow_partial=True)
    (fold,), start = folds, time.perf_counter()
    train, test = (
        [one_hog(face[..., 0], 10, (10, 10), (2, 2)) for face in view.array("image", colour="grey")]
        for view in (fold.train, fold.test)
    )
    guesses = (
        LinearSVC(C=0.01, class_weight="balanced")
        .fit(train, fold.train.array("target"))
        .predict(test)
    )
    theirs, diagonal = (
        time.perf_counter() - start,
        metrics.balanced_accuracy_score(fold.test.array("target"), guesses),
    )
    own = ferdata.score(folds, folder / "hog.csv", near_duplicates=False).metrics[
        "mean_class_accuracy"
    ]
    rows = [
        ["ferdata baseline", f"{ours:.1f}", f"{own:.3f}"],
        ["scikit-image and LinearSVC", f"{theirs:.1f}", f"{diagonal:.3f}"],
    ]
    table(["HOG on 15,339 drawn faces", "seconds", "mean diagonal"], rows)


def leakage(folder):
    synthetic.download("ckplus", folder / "download", size=60)
    data = ferdata.open(*ferdata.convert(folder / "download", folder / "ckplus.h5"))
    print(result := ferdata.leakage(data), "\n")
    (Path(__file__).parents[1] / "docs/leakage.svg").write_text(result.chart())
    folds, rows = data.split("ckplus-10fold", allow_partial=True), []
    for name in ("hog", "lbp", "gabor", "shape", "appearance", "fusion"):
        start = time.perf_counter()
        predictions = ferdata.baseline(folds, name)
        rows.append(
            [
                name,
                f"{time.perf_counter() - start:.1f}",
                f"{ferdata.score(folds, predictions).metrics['accuracy']:.3f}",
            ]
        )
    table(["ckplus-10fold", "seconds", "accuracy"], rows)


if __name__ == "__main__":
    for benchmark in (bootstrap, hog, leakage):
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with scratch() as folder:
                benchmark(folder)
