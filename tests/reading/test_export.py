import json
import shutil
import tarfile

import h5py
import numpy as np
import pandas as pd
import pytest
from packing import write_tree
from PIL import Image

import ferdata
from ferdata import FerdataError


def test_npz(converted, tmp_path):
    fold = converted("ckplus").split("ckplus-10fold", allow_partial=True)[0]
    assert ferdata.export(fold, tmp_path / "a.npz", "npz", size=20, crop="face") == len(
        fold.train
    ) + len(fold.test)
    test = next(fold.test.batches(99, size=20, crop="face"))
    with np.load(tmp_path / "a.npz") as arrays:
        for name in ("image", "id", "target", "landmarks"):
            assert np.array_equal(arrays[name][arrays["split"] == "test"], test[name])
        assert tuple(arrays["target_classes"]) == fold.classes
        assert (arrays["licence"], arrays["citation"]) == (
            fold.test.metadata.licence,
            fold.test.metadata.citation,
        )


def test_csv(converted, tmp_path):
    data = converted("ckplus")
    ferdata.export(data, tmp_path / "a.csv", "csv")
    table = pd.read_csv(tmp_path / "a.csv")
    assert list(table.expression.fillna("")) == list(data.table.expression.fillna(""))
    assert np.array_equal(table.landmarks_y67.astype(np.float32), data.array("landmarks")[:, 67, 1])
    assert np.array_equal(
        table.au_intensity_AU12.fillna(-1),
        data.array("au_intensity")[:, data.action_units.index(12)],
    )
    assert table.licence[0] == data.metadata.licence
    assert "Kanade" in table.citation[0]


def test_an_imagefolder_has_the_pixels_and_says_what_it_left_out(converted, cli, tmp_path):
    data = converted("ckplus")
    assert (
        "Left out 181 without a class"
        in cli("export", data.path, "-o", "out", "--format", "imagefolder").stdout
    )
    for sample in data[data.table.expression == "fear"]:
        with Image.open(tmp_path / "out/fear" / f"{sample['id']}.png") as image:
            assert np.array_equal(np.atleast_3d(image), sample["image"])
    assert data.metadata.citation in (tmp_path / "out/_LICENCE.txt").read_text()


def test_one_role_of_one_fold_from_the_command_line(converted, cli, tmp_path):
    words = [
        "export",
        converted("disfa", "labels").path,
        "-o",
        "a.csv",
        "--format",
        "csv",
        "--protocol",
        "disfa-luo2022",
    ]
    assert "--allow-partial" in cli(*words, fails=True).stderr
    assert "--fold" in cli(*words, "--allow-partial", fails=True).stderr
    done = cli(*words, "--allow-partial", "--fold", 2, "--role", "test", "--json")
    assert json.loads(done.stdout)["samples"] == 89
    assert "SN010" in set(pd.read_csv(tmp_path / "a.csv").subject)


def test_only_an_earlier_export_is_replaced(converted, tmp_path):
    data = converted("fer2013")[:20]
    with pytest.raises(FerdataError, match="other files"):
        ferdata.export(
            data, write_tree(tmp_path / "mine", {"thesis.tex": "text"}), "webdataset", force=True
        )
    ferdata.export(data, tmp_path / "out", "imagefolder")
    with pytest.raises(FerdataError, match="--force"):
        ferdata.export(data, tmp_path / "out", "webdataset")
    ferdata.export(data, tmp_path / "out", "webdataset", force=True)
    assert sorted(path.name for path in tmp_path.glob("*/[!.]*")) == [
        "_LICENCE.txt",
        "data-00000.tar",
        "thesis.tex",
    ]
    source = shutil.copy(data.path, tmp_path / "out")
    with pytest.raises(FerdataError, match="never written"):
        ferdata.export(ferdata.open(source), tmp_path / "out", "webdataset", force=True)


def test_a_failed_export_leaves_nothing(converted, tmp_path):
    for format in ("npz", "imagefolder"):
        with pytest.raises(FerdataError, match=r"mixed sizes|one class"):
            ferdata.export(
                converted("ckplus" if format == "npz" else "disfa"), tmp_path / "out", format
            )
    assert not list(tmp_path.iterdir())


def test_an_id_neither_leaves_the_folder_nor_runs_as_a_formula(converted, tmp_path):
    path = shutil.copy(converted("fer2013").path, tmp_path / "a.h5")
    with h5py.File(path, "r+") as file:
        file["samples/id"][:3] = [b"../../x", b"=1+1", b"/a\\b"]
    data = ferdata.open(path)[:3]
    for format in ("imagefolder", "webdataset"):
        ferdata.export(data, tmp_path / format, format)
    assert len(list(tmp_path.glob("imagefolder/*/*.png"))) == 3
    assert list(pd.read_csv(tmp_path / "imagefolder/samples.csv").id) == [
        "../../x",
        "'=1+1",
        "/a\\b",
    ]
    with tarfile.open(tmp_path / "webdataset/data-00000.tar") as shard:
        assert not any("/" in name or ".." in name for name in shard.getnames()[2:])
