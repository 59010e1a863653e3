import numpy as np
import pytest
from packing import convert, image_file, noise, unzipped, zipped

from ferdata import FerdataError

FACE = image_file(noise(100, 100, 3), "JPEG")
PHOTO = image_file(noise(150, 120, 3), "JPEG")
LIST = "train_00001.jpg 4\ntest_0001.jpg 7\n"


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        LIST.replace("\n", "\r\n")[:-2],
        "\ufeff" + LIST.replace(" ", "\t"),
        "image,label\n\n" + LIST.upper().replace(" ", ","),
    ],
    ids=range(4),
)
def test_the_list_in_every_form_and_never_a_noisy_one(tmp_path, text):
    noisy = dict.fromkeys(
        ["EmoLabel/noise01.txt", "EmoLabel/0.1noise_train.txt", "train.txt"], "train_00001.jpg 1\n"
    )
    data = convert(tmp_path, {"EmoLabel/list_partition_label.txt": text} | noisy)
    assert data.table[["id", "expression"]].to_numpy().tolist() == [
        ["test_0001", "neutral"],
        ["train_00001", "happiness"],
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"list_patition_label.txt": LIST.replace("4", "0")}, "line 1.*from 1 to 7"),
        (
            {"list_patition_label.txt": "version https://git-lfs", "train_00001_aligned.jpg": FACE},
            "LFS pointer",
        ),
        ({"list_patition_label.txt": LIST[:-3]}, "line 2, is cut short"),
        (
            {"list_patition_label.txt": LIST, "list_partition_label.txt": LIST.replace("4", "5")},
            "differ",
        ),
        ({"noise01.txt": LIST, "aligned/train_00001_aligned.jpg": FACE}, "label list is missing"),
        ({f"train/{n}/train_0000{n + 1}_aligned.jpg": FACE for n in range(7)}, "ambiguous"),
        ({"list_patition_label.txt": LIST, "original/train_00001.jpg": PHOTO}, "--images original"),
    ],
)
def test_refusals(tmp_path, files, cause):
    with pytest.raises(FerdataError, match=cause):
        convert(tmp_path, files)


def test_annotations(tmp_path):
    files = {
        "list_patition_label.txt": LIST,
        "train_00001_manu_attri.txt": "70.25 90.5125\r\n" + "1\t2\r\n" * 4 + "1\r\n2\r\n3\r\n",
        "train_00001_boundingbox.txt": "-4.5 31.5 170.25 201.75 ",
        "distribution_basic.txt": "train_00001.jpg 0 0 0.25 0.75 0 0 0 \n",
    }
    data = convert(tmp_path, files)
    assert data.table[["gender", "race", "age"]].iloc[1].tolist() == ["female", "Asian", "40-69"]
    assert data.table.gender.isna().tolist() == [True, False]
    assert data[1]["original_box"].tolist() == [-4.5, 31.5, 170.25, 201.75]
    assert (
        data[1]["vote_shares"][data.attributes("vote_shares")["classes"].index("happiness")] == 0.75
    )
    assert data.attributes("race")["origin"] == "annotator"


def test_points_are_landmarks_only_beside_the_images_that_they_belong_to(converted):
    aligned, original = converted("rafdb"), converted("rafdb", images="original")
    assert (aligned.storage, original.storage) == ("array", "encoded")
    assert "landmarks" not in aligned.columns
    for name in ("landmarks", "auto_landmarks", "box"):
        assert np.array_equal(original.array(name), aligned.array(f"original_{name}"))
        assert np.array_equal(
            original.array(name), converted("rafdb", size=20).array(f"original_{name}")
        )
    assert aligned.metadata.fingerprint == original.metadata.fingerprint
    with pytest.raises(FerdataError, match="belong to the original images"):
        aligned.batches(1, crop="aligned")


def test_version_1_0_says_that_it_has_no_boxes_and_crops_by_landmarks(converted):
    data = converted("rafdb", "1.0", images="original", crop="face", size=32)
    assert "version 1.0" in data.metadata.notes[0]
    assert 0 < data.array("auto_landmarks").min() < data.array("auto_landmarks").max() < 32


def test_a_drive_export_in_several_zips(download, converted, tmp_path):
    files = list(unzipped(next(download("rafdb")[0].iterdir())).items())
    parts = {f"basic-20300101T000000Z-00{n + 1}.zip": zipped(dict(files[n::3])) for n in range(3)}
    assert convert(tmp_path, parts).table.equals(converted("rafdb").table)


def test_realigned_images_are_kept_whole_and_marked(tmp_path):
    data = convert(
        tmp_path,
        {
            "list_patition_label.txt": LIST,
            "a/test_0001_aligned.jpg": image_file(noise(112, 112, 3)),
        },
    )
    assert (data.storage, data.metadata.completeness, data[0]["image"].shape) == (
        "encoded",
        "repackaged",
        (112, 112, 3),
    )
