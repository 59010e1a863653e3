"""BP4D, RAF-ML, KDEF and JAFFE."""

import itertools

import numpy as np
import pytest
from packing import convert, image_file, noise, tarred, zipped

from ferdata import FerdataError, manifests

IMAGE = image_file(noise(8, 8))
OCCURRENCE = "0,1,2,4,99\n57,1,9,0,0\n58,0,0,1,1\n"


@pytest.mark.parametrize(
    "text",
    [
        OCCURRENCE,
        OCCURRENCE.replace("\n", "\r"),
        "\ufeffF001\n\n" + OCCURRENCE.replace(",", ";").replace("\n", "\r\n") + ";;;;\r\n",
        "1" + OCCURRENCE[1:],
        "frame" + OCCURRENCE[1:],
        OCCURRENCE.replace("\n", ",\n"),
    ],
    ids=range(6),
)
def test_bp4ds_tables_in_every_form_join_by_frame(tmp_path, text):
    data = convert(tmp_path, {"F001_T1.csv": text, "F001_T1_AU06.csv": "56,1\n58,3\n57,9\n"})
    assert list(data.table.id) == ["F001_T1_0057", "F001_T1_0058"]
    assert data.array("au_presence")[:, :4].tolist() == [[1, -1, 0, -1], [0, 0, 1, -1]]
    assert data.array("au_intensity")[:, data.action_units.index(6)].tolist() == [-1, 3]
    assert list(data.table.occluded) == [0, 1]


def test_bp4ds_frames_are_matched_by_number_and_the_last_may_be_missing(tmp_path):
    frames = {"T1/056.jpg": b"", "T1/057.jpg": IMAGE, "T1/057.obj": b"v 0 0 0"}
    data = convert(tmp_path, {"F001_T1.csv": OCCURRENCE, "F001.zip": zipped(frames)})
    assert list(data.table.id) == ["F001_T1_0057"]
    assert data.excluded == {"F001_T1_0058": "the image is missing"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"F001_T1.csv": OCCURRENCE[:-4]}, "cut short"),
        ({"F001_T1.csv": OCCURRENCE.replace("58", "57")}, "not distinct"),
        ({"F001_T1.csv": OCCURRENCE.replace(",9,", ",3,")}, "3 stands where"),
        ({"F001_T1.csv": OCCURRENCE.partition("\n")[2]}, "header"),
        ({"a/F001_T1.csv": OCCURRENCE, "b/F001_T1.csv": OCCURRENCE.replace("58", "59")}, "differ"),
        ({"F001_T1.csv": OCCURRENCE, "F082_T1.csv": OCCURRENCE}, r"BP4D\+"),
        ({"F001/T1/057.jpg": IMAGE}, "labels are missing"),
    ],
)
def test_bp4ds_refusals(tmp_path, files, cause):
    with pytest.raises(FerdataError, match=cause):
        convert(tmp_path, files)


def test_bp4ds_protocols_have_their_published_counts(tmp_path):
    omitted = manifests.dataset("bp4d").errata.bad_frames
    header, files = "0,1,2,4,6,7,10,12,14,15,17,23,24\n", {}
    groups = manifests.protocol("bp4d-luo2022").folds.test
    for subjects, total in zip(groups, (46034, 50182, 50631), strict=True):
        sequences = [f"{subject}_T{task}" for subject in subjects for task in range(1, 9)]
        for name, own in zip(sequences, np.array_split(range(total), len(sequences)), strict=True):
            first = omitted.get(name, [[1]])[0][0]
            rows = (f"{first + n}{',0' * 12}\n" for n in range(len(own)))
            files[f"{name}.csv"] = header + "".join(rows)
    data = convert(tmp_path, files)
    sizes = {"bp4d-luo2022": [46034, 50182, 50631], "bp4d-shao2018": [45809, 50166, 50601]}
    for protocol, tested in sizes.items():
        folds = data.split(protocol)
        assert (folds.comparable, [len(fold.test) for fold in folds]) == (True, tested)
    assert "F004" in set(folds[0].test.table.subject)


def test_bp4d_trains_for_disfa(converted):
    disfa = converted("disfa", "labels")
    (fold,) = disfa.split("bp4d-to-disfa-zhao2016", converted("bp4d"), allow_partial=True)
    assert fold.classes == ("AU1", "AU2", "AU4", "AU6", "AU12")
    assert len(fold.train) == len(converted("bp4d"))
    assert np.array_equal(fold.test.array("target")[:, 0], disfa.array("au_intensity")[:, 0] >= 3)


def test_raf_mls_three_sets_of_labels_join_by_name(tmp_path):
    files = {
        "distribution.txt": "".join(f"900{n}.jpg 0.5 0.25 0 0.25 0 0 \n" for n in (1, 2, 3)),
        "RAFAU_label.txt": "9001.jpg 2+L6+t23+AD19+BL18+L12L+2\n9002.jpg null\n9003.jpg 4 \n",
        "RAFCE_emolabel.txt": "9001.jpg 12\n9002.jpg 8",
        "RAFCE_partition.txt": "9001.jpg 2\n9002.jpg 1",
        "partition_label.txt": "9001.jpg 0\n9002.jpg 0\n9003.jpg 1\n",
    }
    data = convert(tmp_path, files)
    assert list(data.table.compound.fillna("")) == ["happily fearful", "fearfully disgusted", ""]
    assert list(data.table.partition.fillna("")) == ["val", "test", ""]
    assert list(data.table.rafml_partition) == ["train", "train", "test"]
    present = [list(np.compress(row, data.action_units)) for row in data.array("au_presence")]
    assert present == [[2, 6, 12, 18, 19, 23], [], [4]]
    assert data[0]["au_codes"] == "2+L6+t23+AD19+BL18+L12L+2"
    assert data[0]["vote_shares"].tolist() == [0.5, 0.25, 0, 0.25, 0, 0]


def test_raf_ces_protocol_has_its_published_counts(tmp_path):
    (expected,) = manifests.protocol("rafml-compound").expected
    rows = [
        (code, ["train", "test", "val"].index(role))
        for role, sizes in expected.classes.items()
        for code in np.repeat(range(14), sizes)
    ]
    files = {
        name: "".join(f"{n:04}.jpg {row[column]}\n" for n, row in enumerate(rows, 1))
        for column, name in enumerate(["RAFCE_emolabel.txt", "RAFCE_partition.txt"])
    }
    (fold,) = folds = convert(tmp_path, files).split("rafml-compound")
    assert (folds.comparable, len(fold.train), len(fold.val), len(fold.test)) == (
        True,
        2709,
        931,
        909,
    )


def test_a_whole_kdef_has_70_people_and_no_black_pictures(tmp_path):
    fields = "AB", "FM", [f"{n:02}" for n in range(1, 36)]
    fields += ("AF AN DI HA NE SA SU".split(), ["FL", "HL", "S", "HR", "FR"])  # noqa: SIM905
    misnamed = {"AF31SAHL": "AF31V", "AM31SUHR": "AM31H"}
    names = [misnamed.get(name, name) for name in map("".join, itertools.product(*fields))]
    data = convert(tmp_path, {"a.tar": tarred({f"{n[:4]}/{n}.JPG": IMAGE for n in names})})
    assert (data.metadata.completeness, len(data), data.table.subject.nunique()) == (
        "complete",
        4890,
        70,
    )
    assert set(data.excluded.values()) == {"the released picture is black"}
    row = data.select(["AM31SUHR"]).table.iloc[0]
    assert (row.subject, row.expression, row.angle) == ("M31", "surprise", "half right")


def test_jaffes_palettes_and_its_poser_called_na(converted, tmp_path):
    data = converted("jaffe")
    assert data.array("image").shape[1:] == (256, 256, 1)
    assert data.storage == "array"
    data.split("jaffe-loso", allow_partial=True).save(tmp_path / "split.csv")
    assert set(data.load_split(tmp_path / "split.csv")[0].test.table.subject) == {"NA"}


@pytest.mark.parametrize("posed", ["kdef", "jaffe"])
def test_the_posed_sets_serve_across_datasets(converted, posed):
    (fold,) = converted("rafdb").split("cross-dataset", converted(posed), allow_partial=True)
    assert (len(fold.classes), len(fold.test)) == (7, len(converted(posed)))
