"""A ferdata file that is damaged, or changes while it is open."""

import os
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import flipped
from pages import ROOT

import ferdata
from ferdata import FerdataError

pytestmark = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows lets no one change a mapped file"
)


@pytest.fixture
def path(converted, tmp_path):
    return shutil.copy(converted("rafdb").path, tmp_path / "a.h5")


@pytest.mark.parametrize(
    "change", [os.replace, lambda _, path: path.unlink(), lambda _, path: os.utime(path, (1, 1))]
)
def test_a_running_loader_keeps_a_file_that_is_replaced_removed_or_touched(
    converted, path, tmp_path, change
):
    batches = ferdata.open(path).batches(8)
    list(batches)
    change(shutil.copy(converted("fer2013").path, tmp_path / "b.h5"), path)
    assert np.array_equal(
        np.concatenate([batch["image"] for batch in batches]), converted("rafdb").array("image")
    )


@pytest.mark.parametrize("size", [8, 200])
def test_a_file_that_is_copied_over_is_an_error_and_never_other_data(converted, path, size):
    data = ferdata.open(path)
    batches, threads = data.batches(8), threading.active_count()
    list(batches)
    shutil.copy(converted("rafdb", size=size).path, path)
    uses = [
        lambda: list(batches),
        lambda: data[70],
        lambda: data.table,
        lambda: data.array("id"),
        lambda: repr(data),
    ]
    for use in (*uses, lambda: data.split("rafdb-li2017")):
        with pytest.raises(FerdataError, match="replaced by another file"):
            use()
    assert threading.active_count() <= threads


def test_the_flipped_bit_that_would_crash_h5py(path):
    data = path.read_bytes()
    path.write_bytes(flipped(data, data.index(b"licence\0\x19\x01") + 9))
    with pytest.raises(FerdataError, match="damaged"):
        ferdata.open(path)


def test_the_damage_that_would_hang_hdf5(path):
    data = path.read_bytes()
    first_entry = data.index(b"GCOL") + 16
    path.write_bytes(data[:first_entry] + bytes(16) + data[first_entry + 16 :])
    with pytest.raises(FerdataError, match="damaged"):
        ferdata.open(path)


@pytest.mark.parametrize("name", [b"classes", b"origin", b"image_hash"])
def test_a_damaged_name(path, name):
    path.write_bytes(path.read_bytes().replace(name, name[:-1] + b"\x8b"))
    with pytest.raises(FerdataError, match="damaged"):
        ferdata.open(path)


def test_a_code_of_no_class(path):
    with h5py.File(path, "r+") as file:
        file["labels/expression"][3] = 65
    with pytest.raises(FerdataError, match="damaged"):
        ferdata.open(path)


@given(
    st.sampled_from(["array", "encoded"]),
    st.integers(0, 1 << 30),
    st.sampled_from([1, 16, 128, 255]),
)
def test_any_flipped_byte_gives_only_ferdatas_errors(tmp_path_factory, storage, seed, mask):
    data, folder = (
        bytearray((ROOT / f"tests/stored/1/{storage}.h5").read_bytes()),
        tmp_path_factory.mktemp("flipped"),
    )
    data[np.random.default_rng(seed).choice(np.flatnonzero(data))] ^= mask
    (folder / "a.h5").write_bytes(data)
    for use in (
        repr,
        list,
        lambda ds: ds.table,
        lambda ds: ferdata.export(ds, folder / "a.csv", "csv"),
        ferdata.check,
    ):
        with suppress(FerdataError):
            use(ferdata.open(folder / "a.h5"))


@given(st.sampled_from(["array", "encoded"]), st.integers(0, 1 << 30), st.sampled_from([1, 128]))
def test_a_flipped_byte_fails_verify_or_leaves_the_same_data(tmp_path_factory, storage, seed, mask):
    def content(path):
        data = ferdata.open(path)
        return [data.metadata, *map(data.attributes, data.columns), data.excluded, *data]

    original, path = ROOT / f"tests/stored/1/{storage}.h5", tmp_path_factory.mktemp("a") / "a.h5"
    data = bytearray(original.read_bytes())
    data[np.random.default_rng(seed).choice(np.flatnonzero(data))] ^= mask
    path.write_bytes(data)
    with suppress(FerdataError):
        ferdata.verify(path)
        np.testing.assert_equal(content(path), content(original))


def test_closing(path):
    with ferdata.open(path) as data:
        view, table, batch = data[:5], data.table, next(data.batches(4))
    for use in (lambda: data[0], lambda: view.array("id"), lambda: view.batches(2), view.__repr__):
        with pytest.raises(FerdataError, match="has been closed"):
            use()
    data.close()
    assert table.id[:4].tolist() == batch["id"].tolist()
    if sys.platform == "linux":
        assert str(path) not in Path("/proc/self/maps").read_text()
