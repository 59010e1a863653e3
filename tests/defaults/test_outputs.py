"""One rule for every output, tried on each thing that writes."""

import os
import shutil
import sys

import pytest
from packing import write_tree

import ferdata
from ferdata import FerdataError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes, links and permissions")
FILES = {
    "convert.h5": lambda data, out: ferdata.convert(data, out, size=8, force=True),
    "create.h5": lambda data, out: ferdata.create({"id": ["a"]}, out, name="lab", force=True),
    "attach.h5": lambda data, out: ferdata.attach(
        data, {"id": [data[0]["id"]], "blur": [1]}, out, force=True
    ),
    "split.csv": lambda data, out: data.folds(2).save(out, force=True),
    "export.npz": lambda data, out: ferdata.export(data, out, "npz", force=True),
    "export.csv": lambda data, out: ferdata.export(data, out, "csv", force=True),
    "duplicates.csv": lambda data, out: ferdata.audit(data).save_duplicates(out, force=True),
    "report.html": lambda data, out: ferdata.report(data, out, images=False, force=True),
}


@pytest.fixture
def data(converted):
    return converted("ckplus", "ck48")


@posix
@pytest.mark.parametrize("name", FILES)
def test_a_replaced_file_keeps_its_permissions(data, tmp_path, name):
    (out := tmp_path / name).touch(0o600)
    FILES[name](data, out)
    assert (out.stat().st_mode & 0o777, out.stat().st_size > 0) == (0o600, True)


@posix
@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("make", [lambda path: os.mkfifo(path), lambda p: p.symlink_to("thesis")])
def test_only_plain_files_are_replaced(data, tmp_path, name, make):
    make(out := write_tree(tmp_path, {"thesis": "mine"}) / name)
    before = out.lstat()
    with pytest.raises(FerdataError, match="only plain files"):
        FILES[name](data, out)
    assert os.path.samestat(out.lstat(), before)
    assert (tmp_path / "thesis").read_text() == "mine"


@pytest.mark.parametrize("name", sorted(set(FILES) - {"create.h5"}))
def test_an_input_is_never_replaced_whatever_its_name(data, tmp_path, name):
    source = shutil.copy(data.path, tmp_path / name)
    with pytest.raises(FerdataError, match="never written"):
        FILES[name](ferdata.open(source), source)
    assert ferdata.verify(source)


def test_a_loaded_split_is_an_input(data, tmp_path):
    data.folds(2).save(path := tmp_path / "a.csv")
    folds = data.load_split(path)
    for write in (
        lambda: folds.save(path, force=True),
        lambda: ferdata.export(folds[0], path, "csv", force=True),
        lambda: ferdata.audit(folds).save_duplicates(path, force=True),
    ):
        with pytest.raises(FerdataError, match="never written"):
            write()


@pytest.mark.parametrize("name", FILES)
def test_a_name_does_not_promise_another_format(data, tmp_path, name):
    with pytest.raises(FerdataError, match=r"a\.svg"):
        FILES[name](data, tmp_path / "a.svg")
    assert not list(tmp_path.iterdir())


def test_a_score_is_saved_only_as_json(data, cli):
    assert "ends in .svg" in cli("score", data.path, "p.csv", "-o", "cm.svg", fails=True).stderr


@pytest.mark.parametrize("own", ["best.pt", "fear/mine.png", "notes/a/b.txt", "samples.csv"])
def test_a_folder_with_a_users_file_is_not_replaced(data, tmp_path, own):
    ferdata.export(data, tmp_path / "out", "imagefolder")
    write_tree(tmp_path / "out", {own: "mine"})
    with pytest.raises(FerdataError, match=own):
        ferdata.export(data, tmp_path / "out", "imagefolder", force=True)
    assert (tmp_path / "out" / own).read_text() == "mine"


@posix
def test_a_replaced_folder_keeps_its_permissions_and_its_link(data, tmp_path):
    ferdata.export(data, out := tmp_path / "out", "imagefolder")
    (tmp_path / "link").symlink_to(out)
    out.chmod(0o700)
    (out / "samples.csv").chmod(0o600)
    ferdata.export(data[:3], tmp_path / "link", "imagefolder", force=True)
    assert [path.stat().st_mode & 0o777 for path in (out, out / "samples.csv")] == [0o700, 0o600]
    assert len(list((tmp_path / "link").rglob("*.png"))) == 3


def test_converting_into_a_folder_replaces_only_ferdatas_files(download, tmp_path):
    write_tree(tmp_path, {"rafdb.h5": "mine"})
    with pytest.raises(FerdataError, match="no ferdata file"):
        ferdata.convert(download("rafdb")[0], tmp_path, force=True)
    assert (tmp_path / "rafdb.h5").read_text() == "mine"


def test_the_demo_keeps_what_a_user_put_in_its_folder(demo, cli, tmp_path):
    folder = shutil.copytree(demo[0], tmp_path / "demo")
    write_tree(folder, {"downloads/mine.zip": "mine"})
    assert "downloads/mine.zip" in cli("demo", folder, "--force", fails=True).stderr
    assert (folder / "downloads/mine.zip").exists()
