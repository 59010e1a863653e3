"""Each network learns the drawn faces, and docs/networks.md ends in a table that compiles."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pages import ROOT, snippets

import ferdata
from ferdata import synthetic
from ferdata.networks import Settings, run
from ferdata.networks.checkpoints import Checkpoints
from ferdata.splits import TRAIN, ListedRoles


@pytest.fixture(scope="module")
def expressions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rafdb")
    synthetic.download("rafdb", folder / "download", size=500)
    (path,) = ferdata.convert(folder / "download", folder / "rafdb.h5")
    return ferdata.open(path).split("rafdb-li2017", allow_partial=True)[0]


@pytest.mark.parametrize(
    ("model", "size", "epochs"), [("resnet18", 48, 2), ("dlp-cnn", 32, 4), ("alexnet", 67, 6)]
)
def test_a_network_learns_expressions(expressions, model, size, epochs):
    predictions = ferdata.baseline(expressions, model=model, size=size, epochs=epochs)
    assert ferdata.score(expressions, predictions, resamples=0).metrics["roc_auc"] > 0.62


@pytest.mark.parametrize(("model", "size", "epochs"), [("drml", 74, 6), ("jaa-net", 48, 4)])
def test_a_network_learns_action_units(converted, model, size, epochs):
    fold = converted("disfa").split("disfa-luo2022", allow_partial=True)[0]
    predictions = ferdata.baseline(fold, model=model, size=size, epochs=epochs)
    auc = ferdata.score(fold, predictions, resamples=0).metrics["roc_auc"]
    assert auc > 0.55


def test_scn_recovers_planted_wrong_labels(expressions):
    data = ferdata.open(expressions.train.path)
    classes = ["happiness", "sadness", "surprise"]
    split = data.split("cross-dataset", data, classes=classes, allow_partial=True)
    (fold,) = replace(split, roles=ListedRoles(np.full_like(split.roles[0], TRAIN)))
    noisy, settings = fold.with_label_noise(0.2), Settings(model="scn", size=48, epochs=13)
    trainer = run.trained(noisy, settings, Checkpoints(noisy.folds, settings, ()), "SCN")
    truth, given = fold.train.labels().codes, noisy.train.labels().codes
    relabelled = trainer.method.targets.cpu().numpy()
    cured = np.sum((given != truth) & (relabelled == truth))
    spoilt = np.sum((given == truth) & (relabelled != truth))
    assert cured > max(2 * spoilt, 0.15 * np.sum(given != truth))


def test_the_documented_script_ends_in_a_table_that_compiles(demo, tmp_path):
    shutil.copytree(demo[0] / "data", tmp_path / "data")
    (script,) = snippets((ROOT / "docs/networks.md").read_text("utf-8"))
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    table = (tmp_path / "table.tex").read_text("utf-8")
    assert (table.count("(3 runs)"), table.count(r"\pm")) == (2, 4)
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True)
