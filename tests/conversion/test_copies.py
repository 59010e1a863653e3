"""Repackaged copies in class folders, and how their images are compared with the released ones."""

import re
import shlex
import sys

import numpy as np
import pytest
from packing import convert, image_file, noise, tarred, write_tree, zipped

import ferdata
from ferdata import FerdataError, manifests
from ferdata.conversion import released_images

GREY, CROP = image_file(noise(48, 48)), image_file(noise(100, 100, 3), "JPEG")
RAF_LIST = {"EmoLabel/list_patition_label.txt": "train_00001.jpg 4\ntest_0001.jpg 7\n"}
NAMES = {
    "fer2013": "Training_{}.png",
    "ferplus": "fer000000{}.png",
    "affectnet": "image000000{}.png",
    "rafdb": "train_0000{}_aligned.png",
    "ckplus": "S70{}_001_00000009.png",
}


def tree(dataset, folders, first=0):
    return {f"{folder}/{NAMES[dataset].format(n)}": GREY for n, folder in enumerate(folders, first)}


@pytest.mark.parametrize("dataset", NAMES)
@pytest.mark.parametrize("folder", ["Suprise", "3_surprised", "Surprise faces", "surprise-1"])
def test_a_class_folder_is_read_however_it_is_spelt(tmp_path, dataset, folder):
    data = convert(tmp_path, tree(dataset, ["Train Set/fear", f"Train Set/{folder}"]))
    assert sorted(data.table.expression) == ["fear", "surprise"]


@pytest.mark.parametrize("dataset", NAMES)
@pytest.mark.parametrize("folder", ["train/wow", "train/not_happy", "trian/happy", "train/7"])
def test_a_folder_that_cannot_be_read_is_named(tmp_path, dataset, folder):
    with pytest.raises(FerdataError, match=folder.removesuffix("/happy")):
        convert(tmp_path, tree(dataset, ["train/fear", "train/sad", folder]))


def test_so_is_one_among_images_whose_names_say_nothing(tmp_path):
    with pytest.raises(FerdataError, match="train/wow"):
        convert(tmp_path, {"train/fear/1.png": GREY, "train/wow/1.png": GREY}, dataset="fer2013")


@pytest.mark.parametrize("dataset", NAMES)
@pytest.mark.parametrize("pack", [False, True])
def test_two_copies_are_never_merged(tmp_path, dataset, pack):
    one, other = tree(dataset, ["train/fear"]), tree(dataset, ["train/fear"], first=5)
    files = {"a/" + name: GREY for name in one} | {"b/" + name: GREY for name in other}
    if pack:
        files = {"archive.zip": zipped(one), "archive (1).zip": zipped(other)}
    with pytest.raises(FerdataError, match="2 different copies"):
        convert(tmp_path, files)


@pytest.mark.parametrize(
    "names",
    [
        ("x-20300101T000000Z-1-001.zip", "x-20300101T000000Z-1-002.zip"),
        ("faces_part1.tar", "faces_part2.tar"),
    ],
)
def test_one_set_of_archives_is_one_copy(tmp_path, names):
    files = {name: tarred(tree("affectnet", ["train/fear"], n)) for n, name in enumerate(names)}
    assert len(convert(tmp_path, files)) == 2


def test_archives_of_different_folders_are_one_copy(tmp_path):
    files = {
        "first.zip": zipped(tree("affectnet", ["train/fear"])),
        "second.zip": zipped(tree("affectnet", ["val/fear"])),
    }
    assert list(convert(tmp_path, files).table.partition) == ["train", "val"]


def test_a_cut_archive_of_such_a_set_is_an_error(tmp_path):
    files = {"train.zip": zipped({"train/fear/1.png": GREY})}
    files["test.zip"] = zipped({"test/fear/1.png": GREY})[:-99]
    with pytest.raises(FerdataError, match="cut short"):
        convert(tmp_path, files, dataset="fer2013")


def test_other_class_folders_never_join_a_copy_that_its_names_identify(tmp_path):
    files = tree("affectnet", ["copy/fear"]) | {"copy/sad/ffhq_1.png": GREY, "lab/sad/1.png": GREY}
    data = convert(tmp_path, files, dataset="affectnet")
    assert data.table[["id", "from_ffhq"]].to_numpy().tolist() == [
        ["fear/image0000000", 0],
        ["sad/ffhq_1", 1],
    ]


@pytest.mark.parametrize("name", ["images/train/sad/1.jpg", "train/sad/im1.png", "sad/ffhq_1.png"])
def test_ordinary_names_identify_no_dataset(tmp_path, name):
    with pytest.raises(FerdataError, match=r"Found no dataset.*create"):
        convert(tmp_path, {name: GREY})


def test_numbers_are_read_only_where_published_sizes_settle_them(tmp_path):
    sizes = {"anger": 162, "disgust": 160, "fear": 74, "happiness": 1185, "neutral": 680}
    sizes |= {"sadness": 478, "surprise": 329}
    folders = np.repeat(range(1, 8), list(sizes.values()))
    files = {f"test/{folder}/test_{n:04}_aligned.jpg": b"" for n, folder in enumerate(folders, 1)}
    files["train/3/train_00001_aligned.jpg"] = b""
    data = convert(tmp_path, files, labels_only=True)
    assert list(data.table.expression) == [*np.repeat(list(sizes), list(sizes.values())), "fear"]
    (tmp_path / "in/test/1/test_0001_aligned.jpg").unlink()
    with pytest.raises(FerdataError, match="ambiguous"):
        convert(tmp_path, {}, labels_only=True, force=True)


@pytest.mark.parametrize("folder", ["aligned", "original", "images"])
def test_renamed_crops_are_never_the_photos(tmp_path, folder):
    files = RAF_LIST | {f"{folder}/{stem}.jpg": CROP for stem in ("train_00001", "test_0001")}
    with pytest.raises(FerdataError, match="original images are missing"):
        convert(tmp_path, files, images="original")
    assert convert(tmp_path, files).metadata.completeness == "repackaged"


def test_realigned_crops_are_not_official_and_yield_to_the_released_ones(tmp_path):
    files = RAF_LIST | {"aligned_224/test_0001_aligned.jpg": image_file(noise(100, 100, 3, seed=1))}
    assert convert(tmp_path, files, size=32).metadata.completeness == "repackaged"
    data = convert(tmp_path, {"aligned/test_0001_aligned.jpg": CROP}, force=True)
    assert data.metadata.completeness == "partial"
    assert "aligned_224" in data.metadata.notes[0]


@pytest.mark.parametrize("nested", ["S700_001/", "S700/001/", ""])
def test_of_a_whole_sequence_only_the_peak_has_the_class(tmp_path, nested):
    data = convert(tmp_path, {f"happy/{nested}S700_001_{n:08}.png": GREY for n in range(1, 6)})
    assert list(data.table.expression.fillna("")) == ["", "", "", "", "happiness"]
    assert set(data.table.sequence_expression) == {"happiness"}


@pytest.mark.parametrize("with_usage", [True, False])
def test_a_table_cut_into_its_partitions(tmp_path, with_usage):
    pixels, files = " ".join(["7"] * 2304), {}
    for code, (name, usage) in enumerate(
        {"train": "Training", "val": "PublicTest", "test": "PrivateTest"}.items()
    ):
        header, row = ("emotion,pixels", f"{code},{pixels}")
        files[f"fer_{name}.csv"] = (
            f"{header},Usage\n{row},{usage}\n" if with_usage else f"{header}\n{row}\n"
        )
    data = convert(tmp_path, files)
    assert list(data.table.partition) == ["train", "val", "test"]
    assert list(data.table.native_code) == [0, 1, 2]
    assert data.metadata.completeness == "repackaged"


@pytest.mark.parametrize("lists", ["**/*.csv", "data/*/label.csv"])
def test_microsofts_images_give_the_published_split(tmp_path, real_votes, lists):
    names = re.findall(r"fer\d{7}\.png", (real_votes / "fer2013new.csv").read_text())
    files = {
        str(path.relative_to(real_votes)): path.read_bytes() for path in real_votes.glob(lists)
    }
    files["images.tar"] = tarred(dict.fromkeys(names, image_file(np.zeros((2, 2), np.uint8))))
    folds = convert(tmp_path, files).split("ferplus-majority")
    assert folds.comparable
    assert [len(folds[0].train), len(folds[0].val), len(folds[0].test)] == [25045, 3191, 3137]


@pytest.mark.parametrize("options", [{}, {"size": 20}])
def test_another_size_draws_a_remark_and_fails_the_check(tmp_path, options):
    data = convert(tmp_path, {"train/sad/Training_1.png": image_file(noise(24, 48))}, **options)
    assert "1 image of 48x24, where the release has 48x48" in data.metadata.notes[0]
    assert "image sizes" in ferdata.check(data).differences


@pytest.mark.parametrize(
    ("saved", "confirmed", "different"),
    [
        (image_file, {"image files"}, set()),
        (lambda pixels: image_file(pixels, "BMP"), {"pixel statistics"}, {"image files"}),
        (lambda pixels: image_file(pixels // 2), set(), {"image files", "pixel statistics"}),
    ],
)
def test_check_compares_the_pixels(tmp_path, monkeypatch, saved, confirmed, different):
    pixels = noise(3, 48, 48)
    names = [f"train/sad/Training_{n}.png" for n in range(3)]
    untouched = convert(tmp_path / "a", dict(zip(names, map(image_file, pixels), strict=True)))
    assert "nothing is known" in ferdata.check(untouched).unchecked[0]
    (known,) = manifests.dataset("fer2013").pixels
    facts = {"images": 3, "digest": released_images.digest(untouched.files[0].columns)}
    facts |= {"mean_level": pixels.mean(), "mean_deviation": pixels.std((1, 2)).mean()}
    for name, value in facts.items():
        monkeypatch.setattr(known, name, value)
    data = convert(tmp_path / "b", dict(zip(names, map(saved, pixels), strict=True)))
    result, about_pixels = ferdata.check(data), {"image files", "pixel statistics"}
    assert set(result.confirmed) & about_pixels == confirmed
    assert set(result.differences) & about_pixels == different
    assert any("are not those of" in note for note in data.metadata.notes) == bool(different)


def test_every_command_that_identify_advises_works(copied, cli, tmp_path):
    folder = copied("disfa", "labels")
    files = RAF_LIST | {"original/test_0001.jpg": image_file(noise(90, 70, 3), "JPEG")}
    files |= (
        tree("affectnet", ["a/fear"]) | tree("ferplus", ["b/fear"]) | tree("fer2013", ["c/sad"])
    )
    files |= tree("ckplus", ["d/1"]) | {"0001_aligned.jpg": CROP}
    write_tree(folder, files)
    (tmp_path / "disfa.h5").write_text("mine")
    said = cli("identify", folder).stdout
    advised = [shlex.split(line) for line in re.findall(r"next +ferdata (.*)", said)]
    assert [words[3] for words in advised] == ["affectnet", "disfa", "fer2013", "fer2013", "rafdb"]
    assert "ambiguous" in said
    assert "RAF-ML's labels are missing" in said
    for words in advised:
        cli(*words)


def test_identify_looks_past_any_number_of_other_files(copied, monkeypatch):
    monkeypatch.setattr(sys.modules["ferdata.archives.walk"], "_QUICK_MEMBERS", 50)
    others = {f"{start}{n}.jpg": b"" for n in range(200) for start in "Az"}
    write_tree(folder := copied("jaffe"), others | {"KA.AN1.39.tiff": b"", "AF01ANS.JPG": b""})
    assert [each.dataset for each in ferdata.identify(folder).downloads] == ["jaffe", "kdef"]
