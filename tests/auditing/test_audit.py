import json

import numpy as np
import pandas as pd
import pytest
from packing import image_file, noise, write_tree
from PIL import Image, ImageOps

import ferdata
from ferdata import FerdataError

EDITS = {
    "recompressed": lambda image: image,
    "resized": lambda image: image.resize((60, 60)),
    "recoloured": lambda image: ImageOps.colorize(
        image.convert("L").point(lambda v: 255 * (v / 255) ** 0.7), "#210", "#fdb"
    ),
    "mirrored": ImageOps.mirror,
    "cropped": lambda image: image.crop((5, 2, 97, 94)),
}


def kinds(audit):
    return {finding.kind: finding.count for finding in audit.findings}


@pytest.fixture(scope="module")
def planted(converted, tmp_path_factory):
    """Aligned faces of different people.

    Test has edited and exact copies of some training faces.
    """
    folder = tmp_path_factory.mktemp("planted")
    faces = [
        Image.fromarray(face)
        for face in converted("affectnet").array("image", crop="aligned", size=100)
    ]
    files = {
        f"{'train' if n < 100 else 'test'}/happy/face{n}.png": image_file(face)
        for n, face in enumerate(faces)
    }
    files |= {
        f"test/happy/{name}.jpg": image_file(edit(faces[n]), "JPEG", quality=50)
        for n, (name, edit) in enumerate(EDITS.items())
    }
    files |= {"test/sad/exact.png": files["train/happy/face9.png"]}
    files |= {
        f"train/sad/blank{level}.png": image_file(np.full((50, 50), level, np.uint8))
        for level in (0, 128)
    }
    return ferdata.open(
        ferdata.create(write_tree(folder / "in", files), folder / "a.h5", name="lab")
    )


def test_planted_copies_are_found_and_different_faces_are_not(planted, tmp_path):
    audit = ferdata.audit(planted)
    audit.save_duplicates(tmp_path / "twins.csv")
    twins = pd.read_csv(tmp_path / "twins.csv")
    assert list(twins) == ["dataset", "id", "exact_group", "near_group"]
    names = twins.id.str.extract(r"(\w+)\.")[0]
    wanted = [{f"face{n}", name} for n, name in enumerate(EDITS)] + [{"face9", "exact"}]
    assert sorted(map(sorted, names.groupby(twins.near_group).agg(set))) == sorted(
        map(sorted, wanted)
    )
    assert set(names[twins.exact_group.notna()]) == {"face9", "exact"}
    assert kinds(audit) == {
        "exact leak": 1,
        "near leak": 5,
        "exact duplicates": 1,
        "near duplicates": 10,
        "label conflicts": 2,
        "blank images": 2,
    }


def test_the_variant_without_leaks_drops_only_leaked_test_rows_and_says_so(planted, tmp_path):
    (tmp_path / "mine.toml").write_text(
        'folds = { type = "partitions", train = ["train"], test = ["test"] }'
    )
    folds = planted.split(tmp_path / "mine.toml")
    clean = ferdata.audit(planted, folds).without_leaks()
    assert list(clean[0].train.table.id) == list(folds[0].train.table.id)
    assert list(clean[0].test.table.id) == [f"test/happy/face{n}.png" for n in range(100, 120)]
    clean.save(tmp_path / "split.csv")
    loaded = planted.load_split(tmp_path / "split.csv")
    assert (loaded.name, loaded.comparable) == ("mine-without-leaks", False)
    assert not ferdata.audit(planted, loaded).leaks


def test_folds_that_keep_duplicates_together(planted, converted, cli, tmp_path):
    cli("folds", planted.path, "-k", 4, "--by-duplicates", "--val", 0.3, "-o", "folds.csv")
    folds = planted.load_split(tmp_path / "folds.csv")
    assert folds.name == "4-fold-duplicates-together"
    assert sum(len(fold.test) for fold in folds) == len(planted)
    assert not ferdata.audit(planted, folds).leaks
    with pytest.raises(FerdataError, match="no subject ids"):
        ferdata.audit(converted("ckplus", "ck48")).folds(3)


def test_a_leak_is_a_non_zero_exit_on_request(planted, cli):
    assert json.loads(cli("audit", planted.path, "--json").stdout)["leaks"]
    assert cli("audit", planted.path, "--fail-on-leak", fails=True).returncode == 3


@pytest.mark.parametrize("dataset", ["ckplus", "disfa"])
def test_video_frames_are_not_duplicates_and_subject_folds_do_not_leak(converted, dataset):
    data = converted(dataset)
    assert set(kinds(ferdata.audit(data, data.folds(3)))) <= {"missing classes"}


@pytest.mark.parametrize(
    ("column", "found"),
    [
        ("frame", {"subject leak", "sequence leak"}),
        ("sequence", {"subject leak", "sequences held out, not subjects"}),
    ],
)
def test_a_users_split_that_shares_people(converted, tmp_path, column, found):
    data = converted("ckplus", labels_only=True)
    data.table[["id"]].assign(fold=pd.factorize(data.table[column])[0] % 2).to_csv(
        tmp_path / "mine.csv", index=False
    )
    audit = ferdata.audit(data, data.load_split(tmp_path / "mine.csv"))
    assert {finding.kind for finding in audit.findings if finding.leak} == found


def test_a_class_missing_from_a_fold(converted, tmp_path):
    data = converted("rafdb", labels_only=True)
    roles = np.where(
        (data.table.expression == "fear") | (data.table.partition == "test"), "test", "train"
    )
    data.table[["id"]].assign(split=roles).to_csv(tmp_path / "mine.csv", index=False)
    (finding,) = ferdata.audit(data, data.load_split(tmp_path / "mine.csv")).findings
    assert finding.message == "Classes missing from train: fear in fold 0"


def test_twins_across_files(planted, converted):
    audit = ferdata.audit([converted("affectnet", crop="aligned", size=64)[:30], planted])
    (across,) = [finding for finding in audit.findings if finding.kind == "across files"]
    assert across.count == 30 + len(EDITS) + 1


def test_a_slow_drift_does_not_chain_into_one_group(tmp_path):
    keys = [
        np.asarray(Image.fromarray(noise(20, 20, seed=seed)).resize((64, 64)), float)
        for seed in range(8)
    ]
    steps = [
        keys[n // 10] * (1 - n % 10 / 10) + keys[n // 10 + 1] * (n % 10 / 10) for n in range(70)
    ]
    files = {
        f"train/happy/{n}.png": image_file(step.astype(np.uint8)) for n, step in enumerate(steps)
    }
    data = ferdata.open(
        ferdata.create(write_tree(tmp_path / "in", files), tmp_path / "a.h5", name="lab")
    )
    groups = ferdata.audit(data).duplicates.near
    assert (groups >= 0).mean() > 0.8
    assert np.bincount(groups[groups >= 0]).max() <= 10


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_tiny_file(converted, count):
    assert not ferdata.audit(converted("affectnet")[:count]).findings
