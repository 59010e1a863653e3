"""A concatenation is a dataset like any other, and the core knows no dataset."""

import shutil

import numpy as np
import pytest
from packing import image_file, noise, write_tree

import ferdata
from ferdata import FerdataError, manifests
from ferdata.conversion import survey


@pytest.fixture
def both(converted):
    rafdb = converted("rafdb").split("rafdb-li2017", allow_partial=True)[0].test
    ckplus = converted("ckplus").split("ckplus-10fold", allow_partial=True)[0].train
    return ferdata.concatenate([rafdb, ckplus])


def test_a_concatenation_has_only_its_parts_classes(both, converted):
    assert type(both) is ferdata.Dataset
    assert sorted(set(both.array("target"))) == list(range(len(both.classes))) == list(range(8))
    fold = converted("ckplus").split("ckplus-10fold", allow_partial=True, val=0.3)[0]
    assert ferdata.concatenate([fold.train, fold.val]).classes == fold.classes


def test_it_is_sliced_exported_audited_and_scored(both, tmp_path):
    part = both[both.table.target == "fear"][::-1]
    assert set(part.array("dataset")) == {"rafdb", "ckplus"}
    assert np.array_equal(
        part.array("image", size=16),
        both.array("image", size=16)[both.array("target") == both.classes.index("fear")][::-1],
    )
    assert ferdata.export(part, tmp_path / "out", "imagefolder") == len(part)
    assert f"rafdb, ckplus: {len(both)} samples" in repr(ferdata.audit(both))
    guesses = both.table.assign(
        prediction=both.table.target.where(both.table.dataset == "rafdb", "neutral")
    )
    (by,) = ferdata.score(both, guesses[["id", "prediction"]], by="dataset", resamples=0).by
    assert {group.name: group.metrics["accuracy"] for group in by.groups} == {
        "ckplus": 0,
        "rafdb": 1,
    }


def test_labs_that_share_ids_and_subject_names_stay_apart(tmp_path):
    table = {"id": [*"abcd"], "subject": [*"xxyy"], "label": ["pain", "calm"] * 2}
    labs = [ferdata.create(table, tmp_path / f"{name}.h5", name=name) for name in ("one", "two")]
    both = ferdata.concatenate(labs)
    folds = both.folds(loso=True)
    assert len(folds) == 4
    folds.save(tmp_path / "a.csv")
    assert repr(both.load_split(tmp_path / "a.csv")[3]) == repr(folds[3]).replace(folds.name, "a")
    guesses = both.table.assign(prediction=both.table.target)
    assert ferdata.score(folds, guesses, resamples=0).metrics["accuracy"] == 1
    with pytest.raises(FerdataError, match="`dataset`"):
        both.select(["a"])
    assert both.select(["a"], ["two"])[0]["dataset"] == "two"


MANIFEST = r"""
title = "Posers"
access = "Ask."
colour = "grey"
citations = []
main_labels = ["expression"]
licence = { text = "Research only.", usage = "unstated", redistribution = "unstated" }
file_names.pattern = '(?P<id>(?P<subject>[a-z]{2})\.(?P<expression>[a-z]{2})\d)'
file_names.values.expression = { HA = "happiness", SA = "sadness" }
columns."labels/expression" = { description = "Asked", label_type = "category", origin = "posed" }

[releases.official]
title = "the zip"
official = true
parts.images = { holds = "images", role = "both" }
counts = { samples = 6, distinct = { subject = 3 } }
"""


def test_a_dataset_that_is_only_file_names_needs_only_a_manifest(tmp_path, monkeypatch, request):
    root = shutil.copytree(manifests.files.ROOT, tmp_path / "manifests")
    write_tree(root, {"datasets/posers.toml": MANIFEST})
    for module in (manifests.files, manifests.datasets):
        monkeypatch.setattr(module, "ROOT", root)
    for cached in (manifests.dataset, survey._usual_names):
        request.addfinalizer(cached.cache_clear)
    names = [f"{poser}.{pose}1.png" for poser in ("KA", "NA", "um") for pose in ("HA", "SA")]
    write_tree(tmp_path / "in", dict.fromkeys(names, image_file(noise(8, 8))))
    (path,) = ferdata.convert(tmp_path / "in", tmp_path / "out")
    monkeypatch.undo()  # the file describes itself
    data = ferdata.open(path)
    assert (data.metadata.completeness, data.metadata.title) == ("complete", "Posers")
    assert list(data.table.expression) == ["happiness", "sadness"] * 3
    assert [set(fold.test.table.subject) for fold in data.folds(3)] == [{"KA"}, {"NA"}, {"UM"}]
    ferdata.report(data, tmp_path / "a.html")
    assert "Research only." in (tmp_path / "a.html").read_text("utf-8")
