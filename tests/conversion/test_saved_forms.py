"""Label files as people and spreadsheets save them: the same result, or the cause."""

import json
import sys

import numpy as np
import pytest
from packing import convert, image_file, noise

from ferdata import FerdataError

FACS = "S700_003_00000002_facs.txt"
PATH = f"12/{'ab' * 28}.jpg"
POINTS = ";".join(["1.5"] * 136)
SHARES = "0.5 0.5 0 0 0 0 0"
PIXELS = " ".join(["7"] * 2304)
FER = f"emotion,pixels,Usage\n0,{PIXELS},Training\n"
VOTES = (
    "Usage,Image name,neutral,happiness,surprise,sadness,anger,disgust,fear,contempt,unknown,NF\n"
)
TEN = "0,0,0,0,10,0,0,0,0,0"


@pytest.mark.parametrize(
    "text",
    [
        "6 0\n12 3\n",
        "6,0\r\n12,3",
        "6,0\t0,0\n12,0\t3,0\n",
        '"6";"0"\n\n"12";"3";\n',
        "Codes\n\nAU,level\n6,0\n12,3\n",
    ],
)
def test_lines_of_numbers(tmp_path, text):
    data = convert(tmp_path, {FACS: text})
    coded = {
        unit: level
        for unit, level in zip(data.action_units, data[1]["au_intensity"], strict=True)
        if level
    }
    assert coded == {6: -1, 12: 3}


@pytest.mark.parametrize(
    "row",
    [
        f"{PATH},1,1,9,9,{POINTS},3,-0.5,0.25,",
        f"0,1,2,3,4,5,6,7,8\n{PATH},1,1,9,9,{POINTS},3,-0.5,0.25",
        f"0,{PATH},1,1,9,9,{POINTS},3,-0.5,0.25",
        f'{PATH};1;1;9;9;"{POINTS}";3;-0,5;0,25',
    ],
)
def test_an_affectnet_list_without_its_header(tmp_path, row):
    (sample,) = convert(tmp_path, {"validation.csv": row})
    assert (sample["id"], sample["expression"], sample["valence"], sample["arousal"]) == (
        PATH,
        3,
        -0.5,
        0.25,
    )


def test_rafdb_lists_with_folders_before_the_names(tmp_path):
    files = {
        "list_patition_label.txt": "aligned/train_00001.jpg 2",
        "distribution_basic.txt": f"a\\train_00001 {SHARES}",
    }
    (sample,) = convert(tmp_path, files)
    assert (sample["id"], sample["native_code"], sample["vote_shares"][0]) == (
        "train_00001",
        2,
        0.5,
    )


def test_one_table_does_not_name_the_other_partitions_folders(tmp_path):
    image = image_file(noise(100, 100, 3), "JPEG")
    files = {f"train/{code}/train_0000{code}_aligned.jpg": image for code in range(1, 8)}
    files |= {
        "test/1/test_0001_aligned.jpg": image,
        "test_labels.csv": "image,label\ntest_0001_aligned.jpg,1",
    }
    with pytest.raises(FerdataError, match="ambiguous"):
        convert(tmp_path, files)


def test_the_trainers_votes_with_an_index_column(tmp_path):
    files = {"fer2013.csv": FER, "fer2013new.csv": f"{VOTES}Training,a.png,{TEN}"}
    data = convert(tmp_path, files | {"label.csv": f'0,a.png,"(0, 0, 48, 48)",{TEN}'})
    assert np.array_equal(data.array("trainer_votes"), data.array("votes"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_no_utf8(tmp_path):
    data = convert(tmp_path, {"happy/\udce9.png": image_file(noise(9, 9))}, dataset="affectnet")
    assert data[0]["id"] == "happy/\\udce9"


def test_affectnet_plus_without_its_top_folders(tmp_path):
    record = json.dumps({"human-label": 1, "subset": "2", "meta-data": {}})
    files = {
        "train_set/annotations/0.json": record,
        "train_set/images/0.jpg": image_file(noise(9, 9, 3), "JPEG"),
    }
    (sample,) = convert(tmp_path, files)
    assert (sample["image"].shape, sample["subset"]) == ((9, 9, 3), 2)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({FACS: "0,6,0\n1,12,3\n"}, "an action unit and an intensity on each line"),
        ({"S700_003_00000001_landmarks.txt": "1e99 1\n" * 68}, "infinite"),
        (
            {"val_set/annotations/0_exp.npy": b"\x93NUMPY\x01\x00\x05\x00{'a  \n"},
            "header is corrupt",
        ),
        ({FACS: "0 1\n6 0\n"}, "from 1 to 99"),
        ({"validation.csv": f"{PATH},1,1,9,9,{POINTS},3,-598402,0"}, "decimal point"),
        (
            {"validation.csv": f"{PATH},1,1,9,9,{POINTS},3,0,0\nTotal,1,1,9,9,,3,0,0"},
            "line 2.*names no image",
        ),
        (
            {"validation.csv": f"{PATH},1,1,9,9,{POINTS},3,0,0", "training.csv": "a,b"},
            "training.csv is named like",
        ),
        (
            {"list_patition_label.txt": "train_00001.jpg 2", "distribution_basic.txt": ""},
            "is empty",
        ),
        (
            {
                "list_patition_label.txt": "train_00001 2",
                "distribution_basic.txt": "train_00001 825 0 0 0 0 0 0",
            },
            "0 to 1",
        ),
        ({"fer2013.csv": FER.partition("\n")[2]}, "fer2013.csv is named like.*lacks its header"),
        (
            {"fer2013.csv": FER, "fer2013new.csv": f"Training,a.png,{TEN}"},
            "fer2013new.csv is named like",
        ),
        ({"fer2013.csv": FER, "fer2013new.csv": f"{VOTES},a.png,{TEN}"}, "line 2.*its Usage is ''"),
        ({"fer2013.csv": FER.encode("utf-16-le")}, "UTF-16"),
        ({"train_set/annotations/0.json": '{"human-label": 1}'}, "'meta-data' is missing"),
    ],
)
def test_what_cannot_be_read_is_never_passed_over(tmp_path, files, cause):
    with pytest.raises(FerdataError, match=cause):
        convert(tmp_path, files)
