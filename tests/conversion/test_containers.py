"""Parquet, WebDataset and YOLO, for `convert` and for `create`."""

import io
import json

import numpy as np
import pytest
from packing import convert, image_file, tarred, write_tree, zipped

import ferdata
from ferdata import FerdataError

NAMES = ["sad", "angry", "happy"]  # in no usual order
MEANT = ["sadness", "anger", "happiness"]


def face(code):
    """Its grey level gives its code away."""
    return image_file(np.full((48, 48), 50 * code + 10, np.uint8))


def parquet(codes=(0, 1, 2), names=NAMES, paths=None, **columns):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    paths = paths or [None] * len(codes)
    images = [
        {"bytes": face(max(code, 0)), "path": path} for code, path in zip(codes, paths, strict=True)
    ]
    features = {"label": {"_type": "ClassLabel", "names": names}} if names else {}
    notes = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"image": images, "label": list(codes), **columns}, metadata=notes)
    pq.write_table(table, file := io.BytesIO(), row_group_size=2)
    return file.getvalue()


def in_parquet():
    return {f"data/{part}-00000-of-00001-9f3c.parquet": parquet() for part in ("train", "valid")}


def in_parquet_as_bare_bytes_and_text():
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = pa.table({"img_bytes": list(map(face, range(3))), "labels": NAMES})
    pq.write_table(table, file := io.BytesIO())
    return {f"default/{part}/0000.parquet": file.getvalue() for part in ("train", "validation")}


def in_webdataset():
    shard = {}
    for code in range(3):
        shard |= {f"s{code}.cls": b"%d\n" % code, f"s{code}.png": face(code)}
    return {
        "classnames.txt": "\r\n".join(NAMES),
        "train/0.tar": tarred(shard),
        "val/0.tar": tarred(shard),
    }


def in_yolo(folder="{part}/{kind}", names=f"names: {NAMES}"):
    files = {"data.yaml": f"# classes\nnc: 3\n{names}\n"}
    for part in "train", "valid":
        for code in range(3):
            files[folder.format(part=part, kind="images") + f"/{code}.png"] = face(code)
            files[folder.format(part=part, kind="labels") + f"/{code}.txt"] = (
                f"{code} 0.5 0.25 1 0.5\r\n"
            )
    return files


def in_newer_yolo():
    return in_yolo("{kind}/{part}", "names:\n  0: sad\n  1: angry\n  2: happy")


every_container = pytest.mark.parametrize(
    "make", [in_parquet, in_parquet_as_bare_bytes_and_text, in_webdataset, in_yolo, in_newer_yolo]
)


def assert_right(data):
    shown = [MEANT[int(sample["image"].mean()) // 50] for sample in data]
    assert list(data.table.expression) == shown
    assert list(data.table.partition) == ["train"] * 3 + ["val"] * 3


@every_container
@pytest.mark.parametrize("dataset", ["fer2013", "affectnet", "rafdb", "ckplus"])
def test_it_converts_as_the_dataset_that_is_named(tmp_path, make, dataset):
    data = convert(tmp_path, make(), dataset=dataset)
    assert_right(data)
    assert data.metadata.completeness == "repackaged"


@every_container
def test_it_converts_inside_a_zip_and_names_no_dataset_by_itself(tmp_path, make):
    with pytest.raises(FerdataError, match="--dataset"):
        convert(tmp_path, {"copy.zip": zipped(make())})
    assert_right(convert(tmp_path, {}, dataset="fer2013"))


@every_container
def test_it_serves_create(tmp_path, make):
    folder = write_tree(tmp_path / "in", make())
    assert_right(ferdata.open(ferdata.create(folder, tmp_path / "lab.h5", name="lab")))


def test_create_keeps_other_columns_and_boxes(tmp_path):
    write_tree(tmp_path, {"a.parquet": parquet(subject=["p", "q", "p"], pain=[0.5, 1, None])})
    data = ferdata.open(ferdata.create(tmp_path / "a.parquet", tmp_path / "a.h5", name="lab"))
    assert list(data.table.subject) == ["p", "q", "p"]
    np.testing.assert_array_equal(data.array("pain"), [0.5, 1, np.nan])
    folder = write_tree(tmp_path / "yolo", in_yolo())
    data = ferdata.open(ferdata.create(folder, tmp_path / "b.h5", name="lab"))
    assert data[0]["box"].tolist() == [-0.5, -0.5, 47.5, 23.5]


def test_the_images_own_names_identify_the_dataset_and_its_subjects(tmp_path):
    paths = [f"S70{n}_001_00000009.png" for n in range(3)]
    data = convert(tmp_path, {"train.parquet": parquet(paths=paths)})
    assert (data.metadata.dataset, list(data.table.subject)) == ("ckplus", ["S700", "S701", "S702"])


def test_rows_without_a_label_or_of_another_dataset_are_excluded_with_the_reason(tmp_path):
    files = {
        "train.parquet": parquet([0, 0, -1, 1], paths=["a.jpg", "a.jpg", None, "affectnet.zip"])
    }
    data = convert(tmp_path, files, dataset="rafdb")
    assert len(data) == 2
    assert sorted(data.excluded.values()) == [
        "by its name, the image is from AffectNet",
        "the label is missing",
    ]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: {"train.parquet": parquet(names=None)}, "ambiguous"),
        (lambda: {"train.parquet": parquet([0, 3])}, "none of the 3 classes"),
        (lambda: {"train.parquet": parquet(names=["sad", "angry", "wow"])}, "wow"),
        (lambda: {"train.parquet": parquet(), "test.parquet": parquet()[:-9]}, "cut short"),
        (lambda: {"train.parquet": "version https://git-lfs.github.com"}, "LFS|parquet. extra"),
        (lambda: {"train-00000-of-00002.parquet": parquet()}, "1 of them are missing"),
        (lambda: {"train.parquet": parquet(), "test.parquet": parquet(names=MEANT)}, "other col"),
        (lambda: {"a/train.parquet": parquet(), "b/train.parquet": parquet([1])}, "2 different"),
        (lambda: {"train/0.tar": in_webdataset()["train/0.tar"]}, "ambiguous"),
        (lambda: in_webdataset() | {"val/1.tar": in_webdataset()["val/0.tar"][:2000]}, "cut short"),
        (lambda: in_yolo() | {"train/labels/0.txt": "sad"}, "a class and a box"),
    ],
)
def test_refusals(tmp_path, make, cause):
    with pytest.raises(FerdataError, match=cause):
        convert(tmp_path, make(), dataset="fer2013")


@pytest.mark.parametrize("format", ["parquet", "webdataset"])
@pytest.mark.parametrize("dataset", ["fer2013", "affectnet", "bp4d", "rafml"])
def test_an_export_comes_back_whole(converted, tmp_path, format, dataset):
    pytest.importorskip("pyarrow" if format == "parquet" else "json")
    data = converted(dataset)
    ferdata.export(data, tmp_path / "export", format)
    again = ferdata.open(*ferdata.convert(tmp_path / "export", tmp_path / "again.h5"))
    assert (again.metadata.release, again.storage) == (data.metadata.release, data.storage)
    assert again.metadata.fingerprint == data.metadata.fingerprint
    for name in {*data.columns, "image"} - {"image_hash"}:
        np.testing.assert_array_equal(again[len(data) - 1][name], data[len(data) - 1][name])
    own = ferdata.open(ferdata.create(tmp_path / "export", tmp_path / "own.h5", name="own"))
    assert list(own.table.id) == list(data.table.id)


def test_an_export_of_one_fold_is_not_taken_for_the_release(converted, tmp_path):
    fold = converted("rafdb").split("rafdb-li2017", allow_partial=True)[0]
    ferdata.export(fold.test, tmp_path / "export", "webdataset", size=20)
    again = ferdata.open(*ferdata.convert(tmp_path / "export", tmp_path / "again.h5"))
    assert (again.metadata.release, again.array("image").shape[1:]) == ("export", (20, 20, 3))
    assert list(again.table.expression) == list(fold.test.table.target)
    assert "from an export" in again.split("rafdb-li2017", allow_partial=True).notes[0]
