"""Files as each format version wrote them.

From synthetic downloads. Never write them again: add a folder.
"""

import io
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

import ferdata
from ferdata.splits.saving import SPLIT_VERSION
from ferdata.store.schema import COLUMN_GROUPS, FORMAT_VERSION

FIRST = Path(__file__).parent / "1"
FILES = {
    "array.h5": ("ckplus", "array", 7, "d11670fd26ecf89e9e1a9a433fa35697"),
    "encoded.h5": ("affectnet", "encoded", 4, "b5c0f68ab4206644fd1ec2d0998b3582"),
    "labels.h5": ("disfa", "none", 53, "7b889ba57e63c8d9ff1342bda69cbe04"),
}


def test_the_current_versions_have_their_files():
    assert (FIRST.with_name(str(FORMAT_VERSION)) / "array.h5").exists()
    assert (FIRST.with_name(str(SPLIT_VERSION)) / "split.json").exists()


@pytest.mark.parametrize("name", FILES)
def test_a_format_1_file_opens_whole(name, tmp_path):
    data = ferdata.open(FIRST / name)
    assert (
        data.metadata.dataset,
        data.storage,
        len(data),
        ferdata.verify(FIRST / name).split(":")[1],
    ) == FILES[name]
    (batch,) = data.batches(99, columns=data.columns)
    with h5py.File(FIRST / name, "r") as file:
        for column, stored in (item for group in COLUMN_GROUPS for item in file[group].items()):
            np.testing.assert_array_equal(batch[column], stored[:].astype(batch[column].dtype))
        if "images" in file:
            assert np.array_equal(batch["image"], file["images"])
        if "encoded" in file:
            for image, start, length in zip(
                batch["image"], file["encoded/offset"], file["encoded/length"], strict=True
            ):
                assert np.array_equal(
                    image, Image.open(io.BytesIO(file["encoded/data"][start : start + length]))
                )
    derived = ferdata.open(*ferdata.convert(FIRST / name, tmp_path / "derived.h5"))
    assert derived.metadata.fingerprint == data.metadata.fingerprint


@pytest.mark.parametrize("name", ["split.csv", "split.json"])
def test_a_version_1_split_loads(name):
    folds = ferdata.open(FIRST / "array.h5").load_split(FIRST / name)
    assert [fold.test.table.target.tolist() for fold in folds] == [
        ["fear", "happiness"],
        ["anger", "contempt", "sadness", "surprise"],
    ]
    assert ([len(fold.train) for fold in folds], folds.metric.name) == (
        [4, 2],
        "mean_class_accuracy",
    )


def test_a_saved_score_still_makes_a_table():
    assert "always fear,0.1667 (0.0375 to 0.2500)" in ferdata.results_table(
        [FIRST / "score.json"], "csv"
    )
