"""A user's own columns and images on a released dataset."""

import numpy as np
import pytest
from packing import image_file, write_tree

import ferdata
from ferdata import FerdataError


@pytest.fixture
def rafdb(converted):
    return converted("rafdb")


@pytest.fixture
def attached(rafdb, tmp_path):
    def attach(table, file=rafdb, **options):
        return ferdata.open(ferdata.attach(file, table, tmp_path / "a.h5", force=True, **options))

    return attach


def test_columns_join_by_id_and_are_marked(rafdb, attached):
    table = rafdb.table.assign(blur=np.arange(80) / 8, label="sad")[:0:-1]
    mine = attached(table, origin="model")
    assert set(mine.columns) - set(rafdb.columns) == {"blur", "label"}
    np.testing.assert_array_equal(mine.array("blur"), [np.nan, *np.arange(1, 80) / 8])
    assert mine.attributes("label") | {"origin": "model", "added": 1} == mine.attributes("label")
    assert "blur (attributes; origin: model; attached)" in repr(mine)
    assert (mine.label, mine.metadata.fingerprint) == ("expression", rafdb.metadata.fingerprint)
    assert ferdata.verify(mine) != rafdb.metadata.checksum
    assert np.array_equal(mine.array("image"), rafdb.array("image"))


def test_a_stored_column_is_never_replaced(rafdb, attached):
    relabelled = rafdb.table[["id"]].assign(expression="fear")
    with pytest.raises(FerdataError, match="never replaced"):
        attached(relabelled)
    mine = attached(relabelled, prefix="my_")
    assert set(mine.table.my_expression) == {"fear"}
    assert list(mine.table.expression) == list(rafdb.table.expression)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"id": ["nobody"], "blur": [1]}, "1 id that .* lacks: nobody"),
        ({"id": ["test_0001"] * 2, "blur": [1, 2]}, "repeated"),
        ({"blur": [1]}, "an `id` column"),
        ({"id": ["test_0001"]}, "no column that the file does not have"),
        (None, "nothing to attach"),
    ],
)
def test_refusals(attached, table, cause):
    with pytest.raises(FerdataError, match=cause):
        attached(table)


def test_a_detectors_landmarks_and_people_serve_crops_and_folds(rafdb, attached):
    points = np.tile([[30, 40], [70, 40], [50, 60], [35, 75], [65, 75]], (80, 1, 1))
    mine = attached({"id": rafdb.array("id"), "landmarks": points, "subject": np.arange(80) // 4})
    assert mine.array("image", crop="arcface").shape == (80, 112, 112, 3)
    assert len(mine.folds(4)) == 4


def test_replaced_pixels_never_pass_as_released(converted, cli, tmp_path):
    data = converted("rafdb", images="original")
    files = {
        f"{id_}.png": image_file(np.full((9, 9), level, np.uint8))
        for level, id_ in enumerate(data.array("id"))
    }
    cli("attach", data.path, "-o", "mine.h5", "--images", write_tree(tmp_path / "crops", files))
    mine = ferdata.open(tmp_path / "mine.h5")
    assert mine.array("image")[:, 0, 0, 0].tolist() == list(range(80))
    assert mine.metadata.completeness == "repackaged"
    assert "replaced by attached images" in repr(mine)
    assert "released images" in ferdata.check(mine).differences
    assert ("landmarks" in mine.columns, "original_landmarks" in mine.columns) == (False, True)
    assert not set(mine.array("image_hash")) & set(data.array("image_hash"))
    assert "images are your own" in repr(mine.split("rafdb-li2017", allow_partial=True))


def test_a_protocol_on_an_attached_label_says_so(converted, attached):
    folders = converted("affectnet", "folders")
    table = folders.table[["id"]].assign(valence=0.5, arousal=0.5, partition="train")
    if "partition" in folders.columns:
        table = table.drop(columns="partition")
    folds = attached(table, folders).split("affectnet-va-8", allow_partial=True)
    assert "`valence` was attached" in folds.notes[0]
