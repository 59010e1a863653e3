import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from packing import flipped, image_file, noise, write_tree, zipped

import ferdata
from ferdata import FerdataError

CLUTTER = {
    "holiday.jpg": image_file(noise(8, 8, 3), "JPEG"),
    "thesis.zip": zipped({"a.tex": noise(9000).tobytes()})[:4000],
    "report.docx": zipped({"word/document.xml": "<?xml"}),
    "marks.csv": "name,mark\nA,1\n",
    "train.csv": "a,b\n1,2\n",
    "page.html": "<html>",
    "setup.rar": b"Rar!\x1a\x07\x01\x00",
    "empty": "",
    "training.csv": "",
    "ckextended.csv": "emotion,pixels,Usage\n" + f"7,{'100 ' * 2304},Training\n",
}


def test_a_messy_folder_gives_one_file_for_each_dataset(copied, converted, cli, tmp_path):
    for dataset in ("ckplus", "rafdb", "rafdb-compound"):
        folder = copied(dataset)
    done = cli("convert", write_tree(folder, CLUTTER), "-o", "data", "--json")
    assert [file["dataset"] for file in json.loads(done.stdout)["files"]] == [
        "ckplus",
        "rafdb",
        "rafdb-compound",
    ]
    assert (tmp_path / "data/rafdb.h5").read_bytes() == converted("rafdb").path.read_bytes()
    for skipped in ("thesis.zip", "holiday.jpg", "ckextended.csv"):
        assert skipped in done.stderr
    assert "--dataset" in cli("convert", folder, "-o", "one.h5", fails=True).stderr


def test_one_broken_dataset_does_not_stop_the_others(copied, cli, tmp_path):
    copied("rafdb")
    folder = write_tree(copied("ckplus"), {"FACS_labels.zip": "<html>"})
    assert (
        "FACS_labels.zip is a web page" in cli("convert", folder, "-o", "data", fails=True).stderr
    )
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["rafdb.h5"]


@pytest.mark.parametrize(
    "name", ["Unconfirmed 48213.crdownload", "train_set (1).tar", "train_set.tar.part"]
)
def test_an_unfinished_download_is_an_error_only_without_its_whole_copy(
    copied, converted, cli, tmp_path, name
):
    folder = copied("affectnet")
    (folder / name).write_bytes((folder / "train_set.tar").read_bytes()[:50_000])
    assert f"{name} is an unfinished copy" in cli("convert", folder, "-o", "a.h5").stderr
    assert (tmp_path / "a.h5").read_bytes() == converted("affectnet").path.read_bytes()
    (folder / "train_set.tar").unlink()
    assert "cut short" in cli("convert", folder, "-o", "b.h5", fails=True).stderr


@pytest.mark.parametrize("part", [1, 2, 3])
def test_a_volume_downloaded_twice_counts_once(copied, converted, tmp_path, part):
    folder = copied("affectnet", "plus-slices")
    shutil.copy(folder / f"AffectNet+_part{part}.zip", folder / f"AffectNet+_part{part} (1).zip")
    (out,) = ferdata.convert(folder, tmp_path / "a.h5")
    assert out.read_bytes() == converted("affectnet", "plus-slices").path.read_bytes()


def test_among_several_datasets_a_few_photos_do_not_stop_one_of_labels(copied, tmp_path):
    copied("disfa", "labels")
    folder = write_tree(copied("rafdb"), {"holiday.jpg": CLUTTER["holiday.jpg"]})
    assert [ferdata.open(path).storage for path in ferdata.convert(folder, tmp_path / "a")] == [
        "none",
        "array",
    ]
    write_tree(folder, {f"renamed {number}.avi": "RIFF" for number in range(27)})
    with pytest.raises(FerdataError, match="labels match none"):
        ferdata.convert(folder, tmp_path / "b")


def test_the_summary_shows_the_counts_and_a_next_step_that_runs(download, cli):
    lines = cli("convert", download("rafdb")[0], "-o", "raf.h5").stdout.splitlines()
    assert ["samples", "80", "15,339", "differs"] in [line.split() for line in lines]
    assert "rafdb-li2017" in cli(*lines[lines.index("Next:") + 1].split()[1:]).stdout
    assert "Reliable Crowdsourcing" in cli("info", "raf.h5").stdout
    assert json.loads(cli("verify", "raf.h5", "--json").stdout)["intact"]


def test_identify_says_what_is_missing_and_where_to_ask(copied, cli):
    folder = copied("ckplus")
    (folder / "Landmarks.zip").unlink()
    (found,) = json.loads(cli("identify", folder, "--json").stdout)["downloads"]
    assert found["missing"] == ["landmarks (Landmarks.zip)"]
    assert "ckplus.jeffcohn.net" in cli("identify", folder).stdout


def test_identify_reads_only_the_start_of_large_archives(download, monkeypatch):
    walk = sys.modules["ferdata.archives.walk"]
    monkeypatch.setattr(walk, "_QUICK_MEMBERS", 10)
    (found,) = ferdata.identify(download("affectnet")[0]).downloads
    assert (found.release, found.missing, found.unseen) == ("8-labels", [], [".npy annotations"])
    monkeypatch.setattr(walk, "_QUICK_BYTES", 100)
    assert [
        found.dataset for found in ferdata.identify(download("ckplus", "nested")[0]).downloads
    ] == ["ckplus"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"dataset": "ckplus"}, r"no CK\+.*looks like rafdb"),
        ({"dataset": "raf"}, "Choose from"),
        ({"size": 0}, "size"),
        ({"crop": "tight"}, "Choose from"),
        ({"storage": "array", "images": "original"}, "mixed sizes"),
        ({"dataset": "rafdb", "release": "folders"}, "present: official"),
    ],
)
def test_mistakes_name_their_cause(download, tmp_path, options, cause):
    with pytest.raises(FerdataError, match=cause):
        ferdata.convert(download("rafdb")[0], tmp_path / "out.h5", **options)
    assert not list(tmp_path.iterdir())


def test_nothing_is_replaced_unasked_and_an_open_reader_keeps_its_data(download, tmp_path):
    folder, out = download("rafdb")[0], tmp_path / "out.h5"
    reader = ferdata.open(*ferdata.convert(folder, out))
    before = reader.array("image")
    with pytest.raises(FerdataError, match="--force"):
        ferdata.convert(folder, out, size=8)
    with pytest.raises(FerdataError, match="never written"):
        ferdata.convert(out, out, size=8, force=True)
    ferdata.convert(folder, out, size=8, force=True)
    assert np.array_equal(reader.array("image"), before)
    assert ferdata.open(out)[0]["image"].shape == (8, 8, 3)


@pytest.mark.parametrize(
    "options", [{"size": 24, "crop": "aligned"}, {"size": 24}, {}, {"labels_only": True}], ids=str
)
def test_deriving_from_a_file_equals_converting_the_download(converted, tmp_path, options):
    derived = ferdata.open(
        *ferdata.convert(converted("ckplus").path, tmp_path / "out.h5", **options)
    )
    direct = converted("ckplus", **options)
    assert np.array_equal(derived.array("landmarks"), direct.array("landmarks"))
    assert all(
        np.array_equal(a.get("image"), b.get("image"))
        for a, b in zip(derived[::9], direct[::9], strict=True)
    )
    assert (derived.metadata.notes, derived.metadata.pixel_steps) == (
        direct.metadata.notes,
        direct.metadata.pixel_steps,
    )
    assert derived.metadata.fingerprint == direct.metadata.fingerprint


def test_a_damaged_file_is_no_source(converted, tmp_path):
    (tmp_path / "bad.h5").write_bytes(flipped(converted("fer2013").path.read_bytes(), 70_000))
    with pytest.raises(FerdataError, match="checksum"):
        ferdata.convert(tmp_path / "bad.h5", tmp_path / "out.h5", size=8)


def test_either_storage_holds_the_same_pixels(converted):
    for dataset, storage in (("fer2013", "encoded"), ("rafdb", "encoded"), ("affectnet", "array")):
        assert converted(dataset, storage=storage).storage == storage != converted(dataset).storage
        assert np.array_equal(
            converted(dataset, storage=storage).array("image"), converted(dataset).array("image")
        )


def test_help_and_import_load_no_heavy_library():
    program = (
        "import sys, ferdata.cli; print({'numpy', 'pandas', 'h5py', 'PIL', 'requests', 'cv2'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
