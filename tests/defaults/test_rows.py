"""Rows are matched by id or index, and a row without a target is never a class."""

import tarfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import ferdata
from ferdata import FerdataError, RowError


def ids(view):
    return view.array("id").tolist()


@pytest.fixture
def data(converted):
    return converted("rafdb")


@pytest.mark.parametrize(
    "reorder",
    [
        lambda table: table.sort_values("expression"),
        lambda table: table.sample(frac=1, random_state=0),
        lambda table: table[::-1].set_index("id"),
    ],
)
@pytest.mark.parametrize("rows", [slice(None), slice(70, 5, -2)])
def test_a_mask_is_matched_by_its_index(data, reorder, rows):
    view = data[rows]
    table = reorder(view.table)
    wanted = view.array("id")[view.array("partition") == "train"].tolist()
    assert ids(view[table.partition == "train"]) == wanted


def test_a_mask_of_the_whole_file_serves_its_views(data):
    backwards = data[::-1]
    assert set(backwards[data.table.partition == "test"].array("partition")) == {"test"}
    part = data.table[data.table.partition == "train"]
    train = data[data.table.partition == "train"]
    assert set(train[part.expression == "fear"].table.expression) == {"fear"}


@pytest.mark.parametrize(
    "mask",
    [
        lambda data: data.table.sample(frac=1).reset_index(drop=True).partition == "train",
        lambda data: data[::-1].table.partition == "train",
        lambda data: data.table[1:].partition == "train",
        lambda data: pd.concat([data.table[:40]] * 2).partition == "train",
        lambda data: pd.Series(True, range(1, len(data) + 1)),
    ],
)
def test_a_mask_that_cannot_be_matched_is_refused(data, mask):
    with pytest.raises(RowError):
        data[mask(data)]


def test_select(data):
    assert ids(data.select(["train_00003", "TEST_0001"])) == ["train_00003", "test_0001"]
    with pytest.raises(RowError, match="1 id cannot be found in rafdb: nobody"):
        data.select(["train_00003", "nobody"])


def test_pandas_columns_belong_together_by_their_index(data):
    folds = data.split("rafdb-li2017", allow_partial=True)
    test = folds[0].test.table
    shuffled = {"id": test.id, "prediction": test.target.sample(frac=1, random_state=0)}
    assert ferdata.score(folds, shuffled, resamples=0).metrics["accuracy"] == 1
    groups = pd.Series(np.arange(12) // 2)
    with pytest.raises(FerdataError, match="different orders"):
        ferdata.SubjectKFold(2).split(y=groups[::-1] % 2, groups=groups)


def test_a_view_that_repeats_rows_is_not_split(converted):
    twice = converted("ckplus").folds(3)[0].upsampled()
    for call in (lambda: twice.folds(2), lambda: twice.split("ckplus-10fold", allow_partial=True)):
        with pytest.raises(FerdataError, match="repeats"):
            call()


def test_frames_keep_their_own_targets_in_their_sequences(converted):
    disfa = converted("disfa", "labels").split("disfa-luo2022", allow_partial=True)[0].train
    assert np.array_equal(disfa[::2].sequences().array("target"), disfa.array("target"))
    fold = converted("ckplus").split("ckplus-10fold-neutral", allow_partial=True)[0]
    clip = fold.test.sequence(0).table
    assert clip.target[0] == "neutral"
    assert list(clip.target[1:]) == list(clip.sequence_expression[1:])


def test_unlabelled_rows_of_an_own_split_are_audited_and_never_trained_on(converted, tmp_path):
    data = converted("ckplus", labels_only=True)
    table = data.table.assign(split=np.where(data.table.frame == 1, "test", "train"))
    table.loc[table.expression.notna() & (table.subject == "S700"), "split"] = "test"
    table[["id", "split"]].to_csv(tmp_path / "mine.csv")
    folds = data.load_split(tmp_path / "mine.csv")
    assert len(folds[0].train) + len(folds[0].test) == data.table.expression.notna().sum()
    assert folds[0].train.array("target").min() >= 0
    assert "without a label" in folds.notes[0]
    assert "sequence leak" in {finding.kind for finding in ferdata.audit(data, folds).findings}


def test_a_class_without_training_rows_is_not_tested_across_datasets(converted, data):
    folds = converted("ckplus", "ck48").split("cross-dataset", data.path, allow_partial=True)
    assert set(folds.classes) == set(folds[0].train.table.target)
    assert "neutral" not in set(folds[0].test.table.expression)


def test_a_stored_split_that_tests_such_a_class_still_loads(converted, data, tmp_path):
    ck48 = converted("ckplus", "ck48")
    test = data.table[data.table.partition == "test"].assign(dataset="rafdb", fold_0="test")
    train = ck48.table[ck48.table.expression != "contempt"].assign(dataset="ckplus", fold_0="train")
    pd.concat([train, test])[["dataset", "id", "fold_0"]].to_csv(tmp_path / "a.csv")
    (fold,) = ck48.load_split(tmp_path / "a.csv", data)
    assert list(fold.test.table.target) == list(test.expression)


@pytest.mark.parametrize("format", ["imagefolder", "croissant", "webdataset"])
def test_exports_of_a_grey_dataset_hold_no_colour(converted, tmp_path, format):
    data = converted("ckplus")
    coloured = data[[sample["image"].shape[2] == 3 for sample in data]].sequences()
    ferdata.export(coloured, tmp_path / "out", format)
    for shard in (tmp_path / "out").glob("*.tar"):
        with tarfile.open(shard) as archive:
            classes = [archive.extractfile(m).read() for m in archive if m.name.endswith(".cls")]
            assert len(classes) == coloured.table.expression.notna().sum()
            for member in archive:
                if member.name.endswith(".png"):
                    (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    modes = set()
    for path in tmp_path.rglob("*.png"):
        with Image.open(path) as image:
            modes.add(image.mode)
    assert modes == {"L"}


def test_every_role_of_an_imagefolder_has_every_class(converted, tmp_path):
    fold = converted("ckplus").split("ckplus-lucey2010", allow_partial=True)[0]
    ferdata.export(fold, tmp_path / "both", "imagefolder")
    ferdata.export(fold.test, tmp_path / "one", "imagefolder")
    for folder in ("both/train", "both/test", "one"):
        classes = [path.name for path in (tmp_path / folder).iterdir() if path.is_dir()]
        assert sorted(classes) == sorted(fold.classes)


def test_an_export_across_datasets_is_grey_and_carries_both_licences(converted, data, tmp_path):
    ckplus = converted("ckplus")
    folds = data.split("cross-dataset", ckplus, allow_partial=True)
    ferdata.export(folds, tmp_path / "a.npz", "npz", size=16)
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["image"].shape[1:] == (16, 16, 1)
        assert all(each.metadata.licence in str(arrays["licence"]) for each in (data, ckplus))


def test_a_first_frame_is_not_given_away_by_being_its_own_neutral_face(converted):
    pytest.importorskip("sklearn")
    folds = converted("ckplus").split("ckplus-10fold-neutral", allow_partial=True)
    scores = pd.DataFrame(ferdata.baseline(folds[0], "shape")).set_index("id")
    first = scores[scores.index.str.endswith("00000001")]
    assert len(first) > 1
    assert first.neutral.is_unique


@pytest.mark.parametrize(
    ("subjects", "named"), [("KA NA KL NA", True), ("S1 NA S2 S3", False), ("1 NA 2 3", False)]
)
def test_a_subject_called_na(tmp_path, subjects, named):
    (tmp_path / "a.csv").write_text("subject\n" + subjects.replace(" ", "\n"))
    assert "NA" in ferdata.folds({"subject": subjects.split()}, 2).data.array("subject")
    if named:
        assert list(ferdata.folds(tmp_path / "a.csv", 2).data.table.subject) == subjects.split()
    else:
        with pytest.raises(FerdataError, match=r"line 3: the subject is missing \('NA'"):
            ferdata.folds(tmp_path / "a.csv", 2)
