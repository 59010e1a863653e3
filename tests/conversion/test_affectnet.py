import io
import json
import shutil

import numpy as np
import pytest
from packing import convert, image_file, noise, rezip

import ferdata
from ferdata import FerdataError

JPEG = image_file(noise(24, 24, 3), "JPEG")
HEADER = (
    "subDirectory_filePath,face_x,face_y,face_width,face_height,"
    "facial_landmarks,expression,valence,arousal\n"
)
PATHS = [f"{n}/{str(n) * 56}.jpg" for n in (1, 2)]
POINTS = ";".join(f"{n}.5" for n in range(136))
ROWS = f"{PATHS[0]},3,4,10,12,{POINTS},7,0.5,-0.25\n{PATHS[1]},NULL,NULL,-1,-1,{POINTS},10,-2,-2\n"


def npy(value, **options):
    buffer = io.BytesIO()
    np.save(buffer, value, **options)
    return buffer.getvalue()


def eight_labels(folder, number):
    values = {"exp": "3", "val": "-0.412345", "aro": "0", "lnd": np.arange(136.0)}
    files = {
        f"{folder}/annotations/{number}_{kind}.npy": npy(value) for kind, value in values.items()
    }
    return files | {f"{folder}/images/{number}.jpg": JPEG}


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        ROWS,
        "#" + HEADER + ROWS,
        ("\ufeffAffectNet\n\n" + HEADER.upper() + ROWS + ",,,\n").replace("\n", "\r\n"),
        (HEADER + ROWS).replace(",", "\t"),
        (HEADER + ROWS).replace(POINTS, f'"{POINTS}"').replace(",", ";"),
        "," + HEADER + "".join(f"{n},{row}\n" for n, row in enumerate(ROWS.splitlines())),
    ],
    ids=range(7),
)
def test_the_2017_lists_in_every_form(tmp_path, text):
    data = convert(tmp_path, {"validation.csv": text})
    assert data.table[["id", "partition", "expression"]].to_numpy().tolist() == [
        [PATHS[0], "val", "contempt"],
        [PATHS[1], "val", "non-face"],
    ]
    np.testing.assert_array_equal(data.array("arousal"), [-0.25, np.nan])
    np.testing.assert_array_equal(data.array("box"), [[3, 4, 13, 16], [np.nan] * 4])
    assert data.array("landmarks")[0, 1].tolist() == [2.5, 3.5]


def test_a_cut_list(tmp_path):
    with pytest.raises(FerdataError, match="line 3, is cut short"):
        convert(tmp_path, {"training.csv": HEADER + ROWS[:-100]})


def test_a_web_page_in_place_of_one_list(tmp_path):
    with pytest.raises(FerdataError, match=r"training\.csv is a web page"):
        convert(tmp_path, {"training.csv": "<html>", "validation.csv": ROWS})


def test_the_known_faults_are_excluded_with_or_without_images(converted):
    excluded = converted("affectnet", "2017").excluded
    assert [id_[:8] for id_ in excluded] == ["2/9db2af", "103/29a3"]
    assert converted("affectnet", "2017", labels_only=True).excluded == excluded


@pytest.mark.parametrize("layout", ["2017", "plus"])
def test_machine_labelled_rows_come_only_on_request(converted, layout):
    manual, both = (
        converted("affectnet", layout),
        converted("affectnet", layout, machine_labels=True),
    )
    assert set(manual.table.partition) == {"train", "val"}
    assert list(both.table.id[both.table.partition != "auto"]) == list(manual.table.id)
    assert len(both) > len(manual)
    assert both.metadata.counts == manual.metadata.counts
    assert both.attributes("expression")["origin_of_auto_rows"] == "model"


def test_a_pickle_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    files = eight_labels("val_set", 1) | {
        "val_set/annotations/1_exp.npy": npy(np.array([Trap()]), allow_pickle=True)
    }
    with pytest.raises(FerdataError, match="pickled"):
        convert(tmp_path, files)
    assert not (tmp_path / "ran").exists()


def test_renamed_and_doubled_sets_and_an_image_without_a_label(tmp_path):
    files = eight_labels("train_set/train_set", 10) | eight_labels("train_set/train_set", 9)
    data = convert(
        tmp_path, files | eight_labels("Dataset/Dataset", 9) | {"train_set/images/11.jpg": JPEG}
    )
    assert list(data.table.id) == ["train/9", "train/10", "val/9"]
    assert data.excluded == {"train/11": "the label is missing"}


def test_plus_keeps_soft_labels_subsets_and_estimates(tmp_path):
    meta = {
        "age": 31,
        "valence": -2,
        "arousal": -2,
        "gender": {"male": 0.75, "female": 0.25},
        "pose": {"yaw": 0.5, "roll": 0},
    }
    records = [
        {
            "human-label": 2,
            "soft-label": [0.5] * 8,
            "subset": 1,
            "meta-data": meta | {"landmark-29": [1] * 58},
        },
        {"human-label": 10, "soft-label": None, "subset": None, "meta-data": meta},
    ]
    files = {
        f"human_annotated/validation_set/annotations/{n}.json": json.dumps(r)
        for n, r in enumerate(records)
    }
    data = convert(tmp_path, files)
    np.testing.assert_array_equal(data.array("soft_labels").sum(1), [4, np.nan])
    np.testing.assert_array_equal(data.array("pose")[1], [0.5, np.nan, 0])
    np.testing.assert_array_equal(data.array("landmarks_29")[:, 28, 1], [1, np.nan])
    assert list(data.table.subset.fillna("")) == ["challenging", ""]
    assert data.array("gender")[0].tolist() == [0.25, 0.75]
    assert {
        data.attributes(name)["origin"] for name in ("soft_labels", "age", "gender", "race")
    } == {"model"}


@pytest.mark.parametrize(
    "name", ["train/0/image0000001.jpg", "train/3/17.jpg", "YOLO_format/train/images/ffhq_1.png"]
)
def test_numbered_classes_are_refused_with_the_reason(tmp_path, name):
    with pytest.raises(FerdataError, match="ambiguous"):
        convert(tmp_path, {name: JPEG}, dataset="affectnet")


def test_two_releases_are_never_mixed(copied, converted, cli, tmp_path):
    copied("affectnet", "plus")
    folder = copied("affectnet", "8-labels")
    assert (
        "Found 2 releases of AffectNet (plus, 8-labels) and used only plus"
        in cli("convert", folder, "-o", "a.h5").stderr
    )
    cli("convert", folder, "-o", "b.h5", "--dataset", "affectnet", "--release", "8-labels")
    assert (tmp_path / "a.h5").read_bytes() == converted("affectnet", "plus").path.read_bytes()
    assert (tmp_path / "b.h5").read_bytes() == converted("affectnet", "8-labels").path.read_bytes()


def test_labels_beside_images_that_match_none(copied, tmp_path):
    folder = copied("affectnet", "2017")
    for path in folder.glob("*.zip"):
        rezip(
            path,
            lambda files: [
                files.update({f"{n}.jpg": files.pop(name)})
                for n, name in enumerate(list(files))
                if ".csv" not in name
            ],
        )
    with pytest.raises(FerdataError, match="--labels-only"):
        ferdata.convert(folder, tmp_path / "out.h5")
    assert (
        ferdata.open(*ferdata.convert(folder, tmp_path / "out.h5", labels_only=True)).storage
        == "none"
    )


def test_images_in_a_rar_that_cannot_be_opened_do_not_make_a_file_of_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    files = {"training.csv": ROWS, "Manually_Annotated.part01.rar": b"Rar!\x1a\x07\x01\x00"}
    with pytest.raises(FerdataError, match="7-Zip"):
        convert(tmp_path, files)
    assert len(convert(tmp_path, files, labels_only=True)) == 2
