import numpy as np
import pytest
from packing import convert, image_file, noise

from ferdata import FerdataError

GREY = image_file(noise(30, 40))


def frames(sequence, count, folder="images"):
    return {f"{folder}/{sequence}_{frame:08}.png": GREY for frame in range(1, count + 1)}


def test_the_errata_are_repaired_and_recorded(converted):
    data = converted("ckplus")
    notes = "\n".join(data.metadata.notes)
    for repair in (
        "S126_001_00000021_facs.txt is misnamed",
        "is AU15",
        "is AU17",
        "Ignored S109_002_00000008",
    ):
        assert repair in notes
    assert data.excluded == {}


def test_labels_stand_on_the_peak_and_the_sequences_class_on_every_frame(tmp_path):
    labels = {
        "S700_001_00000003.txt": "   7.0000000e+00\r\n",
        "s700_001_00000003_FACS.txt": "25 3\n2 0\n70 1",
    }
    data = convert(tmp_path, frames("S700_001", 3) | frames("S700_002", 1) | labels)
    assert data.array("expression").tolist() == [-1, -1, 3, -1]
    assert data.array("sequence_expression").tolist() == [3, 3, 3, -1]
    at = [data.action_units.index(unit) for unit in (1, 2, 25, 70)]
    assert data.array("au_presence")[1:3, at].tolist() == [[-1] * 4, [0, 1, 1, 1]]
    assert data.array("au_intensity")[1:3, at].tolist() == [[-1] * 4, [0, -1, 3, 1]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("facs", "2.5 0", "2.5 stands where a whole number"),
        ("facs", "12", "intensity"),
        ("emotion", "8", "8.0 stands"),
        ("emotion", "", "empty"),
        ("landmarks", "1 2\n" * 67, "134 numbers"),
    ],
)
def test_a_bad_label_file_is_named(tmp_path, name, text, cause):
    with pytest.raises(FerdataError, match=rf"S700_001_00000001_{name}.txt.*{cause}"):
        convert(tmp_path, frames("S700_001", 1) | {f"S700_001_00000001_{name}.txt": text})


@pytest.mark.parametrize("options", [{}, {"storage": "array"}, {"size": 16}])
def test_missing_and_undecodable_frames_are_excluded_and_the_rest_keep_their_pixels(
    tmp_path, options
):
    files = {
        f"S700_001_{n:08}.png": image_file(np.full((200, 200), 10 * n, np.uint8))
        for n in range(1, 7)
    }
    files |= {
        "S700_001_00000002.png": GREY[:-200],
        "S700_001_00000004.png": b"",
        "S700_001_00000007_emotion.txt": "1",
    }
    data = convert(tmp_path, files, **options)
    assert [sample["image"].mean() for sample in data] == [10, 30, 50, 60]
    assert list(data.table.frame) == [1, 3, 5, 6]
    reasons = list(data.excluded.values())
    assert list(data.excluded) == ["S700_001_00000002", "S700_001_00000004", "S700_001_00000007"]
    assert ["decode" in reasons[0], "empty" in reasons[1], "missing" in reasons[2]] == [True] * 3


def test_emotion_labels_alone_give_every_frame_of_their_sequences(tmp_path):
    data = convert(tmp_path, {"Emotion/S700/001/S700_001_00000004_emotion.txt": "5"})
    assert list(data.table.frame) == [1, 2, 3, 4]


def test_class_folders_with_other_images_are_stored_as_they_are(tmp_path):
    colour = noise(48, 48, 3)
    files = {
        "neutral/S700_001_00000001.png": GREY,
        "Happy/S700_001_00000009.png": image_file(colour),
    }
    data = convert(tmp_path, files)
    assert list(data.table.expression) == ["neutral", "happiness"]
    assert list(data.table.sequence_expression) == ["happiness"] * 2
    assert np.array_equal(data[1]["image"], colour)


@pytest.mark.parametrize(
    "other",
    [{"b/fear/S700_001_00000001.png": GREY}, {"b/happy/S700_001_00000001.png": GREY + b"x"}],
)
def test_copies_that_differ_are_not_mixed(tmp_path, other):
    with pytest.raises(FerdataError, match=r"2 different copies.*in/a.*in/b"):
        convert(tmp_path, frames("S700_001", 1, "a/happy") | other)


def test_renumbered_images_have_no_subjects_and_no_folds(tmp_path):
    data = convert(tmp_path, {"happy/1.png": GREY, "fear/1.png": GREY}, dataset="ckplus")
    assert "one person on both sides" in data.metadata.notes[-1]
    with pytest.raises(FerdataError, match="subject"):
        data.folds(2)


def test_it_is_grey_by_default_in_batches_and_with_a_size(converted):
    assert {sample["image"].shape[2] for sample in converted("ckplus")} == {1, 3}
    assert next(converted("ckplus").batches(2, size=16))["image"].shape == (2, 16, 16, 1)
    assert converted("ckplus", size=16)[0]["image"].shape == (16, 16, 1)
    assert converted("ckplus", size=16, colour="rgb")[0]["image"].shape == (16, 16, 3)
