"""A lab's own images and table."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from packing import image_file, noise, tarred, write_tree, zipped
from PIL import Image

import ferdata
from ferdata import FerdataError

MOODS = ["Happy", "sad", "afraid"]
ROWS = [(f"P{person}", mood) for person in range(1, 13) for mood in MOODS]


def face(person, mood):
    return noise(20 + int(person[1:]), 24, 3, seed=ROWS.index((person, mood)))


PHOTOS = {f"{person}/{mood}.png": image_file(face(person, mood)) for person, mood in ROWS}
TABLE = "Our study\n\nFile;Participant;Emotion;Valence;Site\n" + "".join(
    f"{person}/{mood}.png;{person};{mood};0,{len(mood)};{'NA' if person == 'P1' else 'Europe'}\n"
    for person, mood in ROWS[::-1]
)


@pytest.fixture
def lab(tmp_path):
    write_tree(tmp_path / "photos", PHOTOS)
    return write_tree(tmp_path, {"lab.csv": TABLE})


@pytest.fixture
def made(tmp_path):
    def create(table, **options):
        path = ferdata.create(table, tmp_path / "lab.h5", name="lab", force=True, **options)
        return ferdata.open(path)

    return create


def assert_pixels_are_each_rows_own(data):
    assert len(data) == len(ROWS)
    for sample, mood in zip(data, data.table.expression, strict=True):
        spelt = {"happiness": "Happy", "sadness": "sad", "fear": "afraid"}[mood]
        assert np.array_equal(sample["image"], face(sample["subject"], spelt))


def test_from_a_folder_and_a_table_to_folds_batches_a_report_and_a_score(lab, converted, cli):
    words = ["--name", "lab", "--images", "photos", "--licence", "CC BY 4.0", "--origin", "posed"]
    summary = " ".join(cli("create", "lab.csv", "-o", "lab.h5", *words).stdout.split())
    assert "subject from Participant; expression from Emotion" in summary
    data = ferdata.open(lab / "lab.h5")
    assert_pixels_are_each_rows_own(data)
    assert (data.metadata.licence, data.attributes("expression")["origin"]) == (
        "CC BY 4.0",
        "posed",
    )
    assert data.table.loc[0, ["id", "valence", "site"]].tolist() == ["P1/Happy.png", 0.5, "NA"]
    for fold in data.folds(3, val=0.3):
        assert not set(fold.train.array("subject")) & set(fold.test.array("subject"))
        assert next(fold.train.batches(4, size=16))["image"].shape == (4, 16, 16, 3)
    cli("report", "lab.h5", "-o", "page.html")
    assert "CC BY 4.0" in (lab / "page.html").read_text("utf-8")

    data.table[["id"]].assign(prediction="fear").to_csv(lab / "guesses.csv")
    words = [converted("rafdb").path, "lab.h5", "guesses.csv", "--protocol", "cross-dataset"]
    score = json.loads(cli("score", *words, "--by", "site", "--json").stdout)
    assert (score["datasets"], score["samples"], score["comparable"]) == (
        ["rafdb", "lab"],
        36,
        False,
    )
    assert score["metrics"]["accuracy"] == pytest.approx(1 / 3)


def test_nothing_is_stated_unasked(lab, made):
    data = made(lab / "lab.csv", images=lab / "photos")
    assert data.metadata.licence == data.attributes("expression")["origin"] == "unstated"
    assert ferdata.verify(data) == data.metadata.checksum
    with pytest.raises(FerdataError, match="Nothing is published"):
        ferdata.check(data)


@pytest.mark.parametrize("format", ["npz", "csv", "imagefolder", "webdataset", "croissant"])
def test_every_export(lab, made, format):
    data = made(lab / "lab.csv", images=lab / "photos")
    assert ferdata.export(data.folds(2)[0], lab / "out", format, size=8) == len(ROWS)


@pytest.mark.parametrize(
    "spell",
    [
        lambda path: path.upper().replace("/", "\\"),
        lambda path: path.removesuffix(".png"),
        lambda path: f"./photos/{path}",
        lambda path: f"C:\\study\\Photos\\{path}",
    ],
)
def test_paths_as_people_write_them(lab, made, spell):
    table = pd.DataFrame(ROWS, columns=["subject", "label"]).assign(path=list(map(spell, PHOTOS)))
    assert_pixels_are_each_rows_own(made(table, images=lab / "photos"))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_images_in_an_archive(lab, made, pack):
    write_tree(lab, {"photos.bin": pack({f"top/{name}": data for name, data in PHOTOS.items()})})
    assert_pixels_are_each_rows_own(made(lab / "lab.csv", images=lab / "photos.bin"))
    two_faces = {"id": ["left", "right"], "file": ["P2/sad.png"] * 2}
    one, other = made(two_faces, images=lab / "photos.bin")
    assert np.array_equal(one["image"], other["image"])


def test_paths_that_lead_from_the_tables_folder(lab, made):
    assert_pixels_are_each_rows_own(made(write_tree(lab / "photos", {"a.csv": TABLE}) / "a.csv"))


@pytest.mark.parametrize("convert", [list, lambda images: [*map(Image.fromarray, images)]])
def test_images_as_a_list(made, convert):
    table = pd.DataFrame(ROWS, columns=["subject", "label"]).assign(id=range(99, 63, -1))
    assert_pixels_are_each_rows_own(made(table, images=convert([face(*row) for row in ROWS])))


def test_images_as_one_array_follow_their_rows(made):
    images = np.arange(3, dtype=np.uint8)[:, None, None] * np.ones((4, 5), np.uint8)
    for data in (made({"id": ["c", "a", "b"]}, images=images), made({"image": images[[1, 2, 0]]})):
        assert (data.storage, data.metadata.colour) == ("array", "grey")
        assert data.array("image")[:, 0, 0, 0].tolist() == [1, 2, 0]


def test_a_missing_or_undecodable_image_is_excluded_with_its_reason(lab, made):
    (lab / "photos/P3/sad.png").unlink()
    write_tree(lab / "photos", {"P4/sad.png": "no image", "holiday.png": PHOTOS["P1/sad.png"]})
    data = made(lab / "lab.csv", images=lab / "photos")
    assert data.excluded["P3/sad.png"] == "the image is missing"
    assert "does not decode" in data.excluded["P4/sad.png"]
    assert (len(data), data.metadata.notes[-1]) == (34, "Ignored 1 image of no row: holiday.png.")


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ({"file": ["P1/sad.png", "p1/SAD.png"]}, {}, "row 1: the id p1/SAD.png is repeated"),
        ({"file": ["sad.png"]}, {}, "matches several images"),
        ({"file": ["nobody.png"]}, {}, "No image in .* matches a row"),
        ({"id": ["a", None]}, {}, "the id is missing"),
        ({"file": ["P1/sad.png"], "subject": [None]}, {}, "the subject is missing"),
        ({"file": ["P1/sad.png"]}, {"subject": "who"}, "no column 'who'"),
        ({"file": ["P1/sad.png"]}, {"origin": "me"}, "Choose from"),
        ({"file": ["P1/sad.png"]}, {"pattern": "x"}, "Give only one"),
        ({"id": ["a", "b"], "split": ["train", "tset"]}, {}, "'tset' is no partition"),
        ({"id": ["a"]}, {"images": np.zeros((1, 4, 4))}, "uint8"),
        ({"id": ["a"]}, {"images": np.zeros((2, 4, 4), np.uint8)}, "2 images for 1 rows"),
        ({"id": ["a"], "left": [9], "top": [0], "right": [5], "bottom": [5]}, {}, "ends before"),
    ],
)
def test_refusals(lab, made, table, options, cause):
    with pytest.raises(FerdataError, match=cause):
        made(table, **{"images": lab / "photos"} | options)
    assert not (lab / "lab.h5").exists()


def test_own_data_cannot_pass_for_a_released_dataset(lab):
    with pytest.raises(FerdataError, match="released dataset"):
        ferdata.create(lab / "lab.csv", lab / "a.h5", name="RAFDB")
    with pytest.raises(FerdataError, match="ferdata create"):
        ferdata.convert(lab / "photos", lab / "a.h5")


def test_a_pattern_gives_the_columns(lab, made):
    write_tree(lab / "photos", {"logo.png": PHOTOS["P1/sad.png"]})
    data = made(lab / "photos", pattern=r"(?P<subject>P\d+)/(?P<expression>\w+)\.")
    assert_pixels_are_each_rows_own(data)
    assert data.excluded == {"logo.png": "the pattern does not fit"}


def test_class_folders_give_the_columns_and_other_classes_stay_as_they_are(tmp_path, made):
    names = [f"{part}/{mood}/1.png" for part in ("Train", "valid") for mood in ("pain", "no pain")]
    data = made(write_tree(tmp_path / "in", dict.fromkeys(names, PHOTOS["P1/sad.png"])))
    assert (data.label, data.classes) == ("label", ("no pain", "pain"))
    assert [(row.partition, row.label) for row in data.table.itertuples()] == [
        (part, mood) for part in ("train", "val") for mood in data.classes
    ]
    write_tree(tmp_path / "deep", {f"{a}/{b}/1.png": b"" for a in "xy" for b in "uv"})
    with pytest.raises(FerdataError, match="Several levels"):
        made(tmp_path / "deep")


def test_numbers_are_never_taken_for_the_shared_codes(made):
    data = made({"id": [*"abc"], "expression": [1, 3, None]})
    assert (data.label, data.classes, data.array("label").tolist()) == (
        "label",
        ("1", "3"),
        [0, 1, -1],
    )


def test_every_kind_of_column(converted, made):
    source = converted("disfa")[:12]
    points, units = source.array("landmarks"), source.array("au_intensity")
    table = {"id": range(12), "who": ["a"] * 6 + ["b"] * 6, "video": [1] * 12}
    table |= {"frame": [*range(5, -1, -1)] * 2, "AU01": units[:, 0], "AU 12": [9, 3] * 6}
    table |= {f"{axis}_{n}": points[:, n, i] for n in range(66) for i, axis in enumerate("xy")}
    table |= {"face_x": [2] * 12, "face_y": [3] * 12, "face_w": [40] * 12, "face_h": [50] * 12}
    table |= {"yaw": [10.0] * 12, "time": [1.7e12 + 1] * 12}
    data = made(table, images=source.array("image"), subject="who")
    assert (data.label, data.action_units) == ("au_intensity", (1, 12))
    assert data.array("au_presence")[:2, 1].tolist() == [-1, 1]
    assert (data[0]["box"].tolist(), data[0]["time"]) == ([2, 3, 42, 53], 1.7e12 + 1)
    assert np.array_equal(
        data.array("image", crop="aligned"), source.array("image", crop="aligned")
    )
    clips = next(data.batches(9, clip=6, flip=1.0))
    assert clips["frame"].tolist() == [[*range(6)]] * 2
    assert (clips["yaw"] == -10).all()
    assert data.first_frames().array("id").tolist() == ["5"] * 6 + ["11"] * 6


def test_valence_and_arousal_are_one_target(made):
    table = {
        "id": range(6),
        "subject": [*"aabbcc"],
        "valence": np.arange(6) + 1,
        "arousal": [5] * 6,
    }
    data = made(table)
    assert (data.label, data.array("target")[1].tolist()) == ("target", [2, 5])
    assert ferdata.score(data.folds(3), table, resamples=0).metrics["rmse"] == 0


def test_an_own_protocol(lab, made):
    own = 'target = {type = "classes", classes = ["fear", "sadness"]}\n'
    write_tree(lab, {"mine.toml": own + 'folds = {type = "subject position", k = 4}'})
    folds = made(lab / "lab.csv").split(lab / "mine.toml")
    assert sorted(set(folds[0].test.table.subject)) == ["P1", "P5", "P9"]


def test_photos_are_turned_as_their_camera_says(tmp_path, made):
    exif, photo = Image.Exif(), io.BytesIO()
    exif[274] = 6
    Image.linear_gradient("L").resize((16, 32)).save(photo, "JPEG", exif=exif)
    folder = write_tree(tmp_path / "in", {"a.jpg": photo.getvalue()})
    image = made(folder)[0]["image"]
    assert (image.shape, image[0, 0, 0] > image[0, -1, 0]) == ((16, 32, 1), True)
    with_box = {"file": ["a.jpg"], "box": [[0, 0, 5, 5]]}
    with pytest.raises(FerdataError, match="--upright"):
        made(with_box, images=folder)
    assert made(with_box, images=folder, upright=False)[0]["image"].shape == (32, 16, 1)
