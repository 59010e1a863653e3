import pickle
import shutil
import threading
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
from packing import flipped, write_tree

import ferdata
from ferdata import FerdataError


def ids(batches):
    return [id_ for batch in batches for id_ in batch["id"]]


def test_the_table_has_text_and_na(converted):
    table = converted("fer2013").table
    assert table.subject.isna().all()
    assert table.id[3] == "row_00003"
    assert {str(table[name].dtype) for name in ("id", "subject", "partition", "expression")} == {
        "string"
    }
    assert converted("ckplus").table.expression[0] is pd.NA


def test_printing_shows_the_dataset_release_licence_and_label_types(converted):
    for words in ("ckplus: 203 samples", "official", "Non-commercial", "AU presence", "FACS coder"):
        assert words in repr(converted("ckplus"))


def test_masks_slices_and_lists_give_views(converted):
    data = converted("ckplus")
    every = list(data.table.id)
    happy = data[data.table.expression == "happiness"]
    assert list(happy.table.expression) == ["happiness"] * 3
    assert list(data[10:50][::-2][[0, -1, 0]].table.id) == [every[49], every[11], every[49]]
    assert data[5:][np.int64(-1)]["id"] == every[-1]
    assert np.array_equal(data[[7, 3]].array("landmarks"), data.array("landmarks")[[7, 3]])
    assert (len(data[[]]), len(data[[]].table), list(data[[]].batches(4, size=8))) == (0, 0, [])


@pytest.mark.parametrize(
    ("key", "error"),
    [
        (200, IndexError),
        ([0, 200], IndexError),
        ([True], IndexError),
        ("id", TypeError),
        ([0.5], TypeError),
    ],
)
def test_bad_indices(converted, key, error):
    with pytest.raises(error):
        converted("fer2013")[key]


def test_what_is_handed_out_can_be_changed_without_changing_the_file(converted):
    data = converted("fer2013")
    before = data.array("image"), data.array("votes")
    for array in (
        data[0]["image"],
        data[0]["votes"],
        data.array("votes"),
        *next(data.batches(4, columns=["votes"])).values(),
    ):
        array[...] = 0
    assert np.array_equal(data.array("image"), before[0])
    assert np.array_equal(data.array("votes"), before[1])


@pytest.mark.parametrize("dataset", ["fer2013", "affectnet"])
def test_batches_hold_each_sample_once_with_its_own_image(converted, dataset):
    data = converted(dataset)[::-1]
    samples = {sample["id"]: sample for sample in data}
    batches = data.batches(32, shuffle=True)
    kept = list(batches)
    assert len(kept) == len(batches)
    assert sorted(ids(kept)) == sorted(samples)
    for batch in kept:
        assert np.array_equal(batch["image"], [samples[id_]["image"] for id_ in batch["id"]])
        assert batch["expression"].tolist() == [samples[id_]["expression"] for id_ in batch["id"]]


def test_the_order_depends_on_the_seed_and_the_epoch_alone(converted):
    data = converted("affectnet")
    batches = data.batches(7, shuffle=True, seed=1)
    first, second = ids(batches), ids(batches)
    assert first != second != ids(data.batches(7, shuffle=True, seed=2, epoch=1))
    assert first == ids(data.batches(50, shuffle=True, seed=1, threads=0))
    assert second == ids(data.batches(1, shuffle=True, seed=1, epoch=1, threads=5))
    assert ids(data.batches(7, drop_last=True)) == list(data.table.id[:119])


def test_a_kept_part_of_a_batch_is_never_overwritten(converted):
    data = converted("affectnet")
    batches, kept = data.batches(16, shuffle=True), []
    for _ in range(4):
        kept += [
            (batch["id"][1], memoryview(batch["image"][1]))
            for n, batch in enumerate(batches)
            if n % 3 == 0
        ]
    images = {sample["id"]: sample["image"] for sample in data}
    assert all(np.array_equal(image, images[id_]) for id_, image in kept)


def test_an_abandoned_epoch_leaves_no_thread(converted):
    before = set(threading.enumerate())
    next(converted("affectnet").batches(4))
    for _ in converted("affectnet").batches(4):
        break
    assert not [
        thread
        for thread in set(threading.enumerate()) - before
        if thread.name.startswith("ferdata")
    ]


def test_grey_and_rgb(converted):
    grey, rgb = (
        next(converted("fer2013").batches(3, colour=colour))["image"] for colour in ("grey", "rgb")
    )
    assert np.array_equal(rgb, grey.repeat(3, axis=3))
    assert next(converted("rafdb").batches(3, colour="grey"))["image"].shape == (3, 100, 100, 1)


def test_mixed_sizes_need_a_size(converted):
    with pytest.raises(FerdataError, match=r"mixed sizes.*size=224"):
        converted("ckplus").batches(4)


def test_a_file_of_labels_batches_its_columns(converted):
    data = converted("disfa", "labels")
    assert next(data.batches(5))["au_intensity"].shape == (5, 12)
    with pytest.raises(FerdataError, match="labels only"):
        data.array("image")


def test_opening_holds_nothing_for_each_sample(tmp_path):
    rows = "".join(f"train_{n:05}.jpg 1\n" for n in range(1, 60_000))
    (path,) = ferdata.convert(
        write_tree(tmp_path / "in", {"list_patition_label.txt": rows}), tmp_path / "out.h5"
    )
    ferdata.open(path)
    tracemalloc.start()
    data = ferdata.open(path)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < len(data)


def test_a_pickle_is_small_and_refuses_a_replaced_file(converted, tmp_path):
    path = shutil.copy(converted("rafdb").path, tmp_path / "a.h5")
    view = ferdata.open(path)[10:20]
    assert len(view.table) == 10
    packed = pickle.dumps(view)
    assert len(packed) < 1000
    assert np.array_equal(pickle.loads(packed).array("image"), view.array("image"))
    ferdata.convert(converted("rafdb").path, path, size=8, force=True)
    with pytest.raises(FerdataError, match="replaced"):
        pickle.loads(packed)


def test_h5py_can_open_a_file_that_is_open_here(converted):
    data = converted("rafdb")
    with h5py.File(data.path) as file:
        assert np.array_equal(file["images"], data.array("image"))
        assert file["images"].chunks is None


@pytest.mark.parametrize("where", ["images", "labels/expression", "samples/id"])
def test_verify_finds_a_flipped_bit(converted, tmp_path, where):
    path = converted("fer2013").path
    with h5py.File(path) as file:
        (tmp_path / "bad.h5").write_bytes(
            flipped(path.read_bytes(), file[where].id.get_offset() + 5)
        )
    with pytest.raises(FerdataError, match="damaged"):
        ferdata.verify(tmp_path / "bad.h5")


def test_verify_covers_attributes_and_a_newer_format_is_refused(converted, tmp_path):
    path = shutil.copy(converted("fer2013").path, tmp_path / "a.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["licence"] = "public domain"
    with pytest.raises(FerdataError, match="altered"):
        ferdata.verify(path)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(FerdataError, match=r"newer format version 2.*Upgrade"):
        ferdata.open(path)


def test_other_files_are_named_for_what_they_are(converted, tmp_path):
    h5py.File(tmp_path / "other.h5", "w").close()
    write_tree(
        tmp_path,
        {
            "cut.h5": converted("fer2013").path.read_bytes()[:-100],
            "a.csv": "a,b",
            "page.h5": "<html>",
        },
    )
    causes = {
        "other.h5": "not a ferdata file",
        "cut.h5": "cut short",
        "a.csv": "ferdata convert",
        "page.h5": "web page",
        "no.h5": "Cannot open",
    }
    for name, cause in causes.items():
        with pytest.raises(FerdataError, match=cause):
            ferdata.open(tmp_path / name)
