"""Every protocol on invented labels with the published counts.

FER2013's are in test_ferplus_protocols.py.
"""

import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from msgspec import structs
from PIL import Image

import ferdata
from ferdata import FerdataError, manifests, splits
from ferdata.errors import PartialCopyError
from ferdata.splits.imbalance import au_weights
from ferdata.store import Column, Metadata, Store, labels_checksum, schema, text_array
from ferdata.table import Table, Target
from ferdata.vocabulary import EXPRESSIONS

CK_CLASSES = ("anger", "contempt", "disgust", "fear", "happiness", "sadness", "surprise")
CK_SUBJECTS = [f"S{600 + 3 * i}" for i in range(123)]
CK_UNLABELLED = CK_SUBJECTS[40:45]
CK_LABELLED = [subject for subject in CK_SUBJECTS if subject not in CK_UNLABELLED]
DISFA_PARTS = [
    [2, 10, 1, 26, 27, 32, 30, 9, 16],
    [13, 18, 11, 28, 12, 6, 31, 21, 24],
    [3, 29, 23, 25, 8, 5, 7, 17, 4],
]
DISFA_UNITS = [1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26]
AFFECTNET_TRAIN = [74874, 134415, 25459, 14090, 6378, 3803, 24882, 3750, 33088, 11645, 82415]
EMPTY_IMAGE = "103/29a31ebf1567693f4644c8ba3476ca9a72ee07fe67a5860d98707a0a.jpg"
FAULTY_IMAGE = "994/8fb7a123f36ae89be4bf72e9fa77d1434a29135f3342f62fb55c7aee.jpg"


def converted_zip(folder, members, **options):
    with zipfile.ZipFile(folder / "download.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    (path,) = ferdata.convert(folder / "download.zip", folder / "data.h5", **options)
    return ferdata.open(path)


def ck_sequences():
    """(subject, sequence, code or None).

    Twelve subjects show only contempt, and five have no label.
    """
    only_contempt = CK_LABELLED[3:63:5]
    others = [subject for subject in CK_LABELLED if subject not in only_contempt]
    codes = np.repeat([1, 2, 3, 4, 5, 6, 7], [45, 6, 59, 25, 69, 28, 83]).tolist()
    coded = [(s, 2) for s in only_contempt] + [
        (others[i % 106], code) for i, code in enumerate(codes)
    ]
    coded += [(CK_SUBJECTS[i % 123], None) for i in range(266)]
    return [(subject, f"{number + 1:03}", code) for number, (subject, code) in enumerate(coded)]


@pytest.fixture(scope="module")
def ckplus(tmp_path_factory):
    members = {}
    for subject, sequence, code in ck_sequences():
        stem = f"{subject}/{sequence}/{subject}_{sequence}_00000007"
        members[f"FACS/{stem}_facs.txt"] = f"{[1, 4, 12, 25][int(sequence) % 4]:16.7e}{0:16.7e}\n"
        if code:
            members[f"Emotion/{stem}_emotion.txt"] = f"{code:16.7e}\n"
    return converted_zip(tmp_path_factory.mktemp("ckplus"), members)


@pytest.fixture(scope="module")
def ck48(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ck48")
    Image.new("L", (48, 48)).save(folder / "face.png")
    image, names = (
        (folder / "face.png").read_bytes(),
        [name.replace("happiness", "happy") for name in CK_CLASSES],
    )
    members = {
        f"CK+48/{names[code - 1]}/{subject}_{sequence}_{frame:08}.png": image
        for subject, sequence, code in ck_sequences()
        for frame in (5, 6, 7)
        if code
    }
    return converted_zip(folder, members)


@pytest.fixture(scope="module")
def disfa(tmp_path_factory):
    members = {}
    for subject in np.ravel(DISFA_PARTS):
        for unit in DISFA_UNITS:
            frames = range(1, 4845 if subject == 10 else 4846)
            text = "".join(
                [f"{frame},{frame % 6 if frame % 31 <= unit else 0}\r\n" for frame in frames]
            )
            members[f"SN{subject:03}/SN{subject:03}_au{unit}.txt"] = text
    return converted_zip(tmp_path_factory.mktemp("disfa"), members)


def raf_list(folder, digits, train, test):
    lines = [
        f"{partition}_{number:0{width}}.jpg {code + 1}\n"
        for partition, width, counts in (("train", digits, train), ("test", digits - 1, test))
        for number, code in enumerate(np.repeat(range(len(counts)), counts), 1)
    ]
    return converted_zip(folder, {"EmoLabel/list_patition_label.txt": "".join(lines)})


@pytest.fixture(scope="module")
def rafdb(tmp_path_factory):
    train, test = [1290, 281, 717, 4772, 1982, 705, 2524], [329, 74, 160, 1185, 478, 162, 680]
    return raf_list(tmp_path_factory.mktemp("rafdb"), 5, train, test)


def affectnet(release, without=(), excluded=()):
    """`without` names a partition and a code for each row to leave out."""
    counts = {"train": list(AFFECTNET_TRAIN), "val": [500] * 11}
    if release == "8-labels":
        counts = {"train": AFFECTNET_TRAIN[:8], "val": [500] * 7 + [499]}
    for partition, code in without:
        counts[partition][code] -= 1
    codes = np.concatenate([np.repeat(range(len(own)), own) for own in counts.values()]).astype(
        np.int8
    )
    dimension = np.where(codes > 8, np.nan, 0.25).astype(np.float32)
    columns = [
        Column("samples/id", np.arange(len(codes)).astype("S6")),
        Column(
            "samples/partition",
            np.repeat(text_array(counts), [sum(own) for own in counts.values()]),
        ),
        Column("labels/expression", codes, {"classes": EXPRESSIONS}),
        Column("labels/valence", dimension),
        Column("labels/arousal", dimension),
    ]
    by_name = {column.name: column for column in columns}
    metadata = structs.replace(
        Metadata.of_own_data("affectnet", ["expression"]),
        release=release,
        labels_checksum=labels_checksum(by_name),
    )
    left_out = dict.fromkeys(("id", "reason"), Column("", text_array(excluded)))
    return Table((Store(Path("affectnet.h5"), metadata, by_name, _excluded=left_out),))


def run(name, table):
    return splits.run_protocol(manifests.protocol(name), table, allow_partial=False)


def class_counts(view):
    return np.bincount(view.array("target")).tolist()


def subjects(view):
    return sorted(set(view.array("subject").tolist()))


@pytest.mark.parametrize(
    ("name", "count", "samples", "classes"),
    [
        ("ckplus-lucey2010", 118, 327, [45, 18, 59, 25, 69, 28, 83]),
        ("ckplus-10fold-clips", 10, 327, [45, 18, 59, 25, 69, 28, 83]),
        ("ckplus-10fold", 10, 981, [135, 54, 177, 75, 207, 84, 249]),
        ("ckplus-10fold-neutral", 10, 1308, [327, 135, 54, 177, 75, 207, 84, 249]),
        ("ckplus-10fold-6class", 10, 927, [135, 177, 75, 207, 84, 249]),
        ("ckplus-10fold-7class-neutral", 10, 1236, [309, 135, 177, 75, 207, 84, 249]),
    ],
)
def test_ckplus_counts(ckplus, name, count, samples, classes):
    folds = ckplus.split(name)
    assert (folds.comparable, len(folds), folds.notes) == (True, count, ())
    assert (
        sum(len(fold.test) for fold in folds) == len(folds[0].train) + len(folds[0].test) == samples
    )
    assert folds.balance().counts.sum(0).tolist() == classes


def test_ckplus_action_units(ckplus):
    folds = ckplus.split("ckplus-lucey2010-au")
    assert (folds.comparable, len(folds), sum(folds.balance().sizes)) == (True, 123, 593)
    assert folds.classes == tuple(
        f"AU{u}" for u in (1, 2, 4, 5, 6, 7, 9, 11, 12, 15, 17, 20, 23, 24, 25, 26, 27)
    )
    assert folds.balance().counts.sum(0)[[0, 1, 2]].tolist() == [148, 0, 149]


@pytest.mark.parametrize(
    "name", ["ckplus-10fold", "ckplus-10fold-6class", "ckplus-10fold-7class-neutral"]
)
def test_folds_go_by_position_among_all_118_labelled_subjects(ckplus, name):
    dropped = [] if name == "ckplus-10fold" else CK_LABELLED[3:63:5]
    for number, fold in enumerate(ckplus.split(name)):
        assert subjects(fold.test) == [
            subject for subject in CK_LABELLED[number::10] if subject not in dropped
        ]


def test_the_first_frame_is_neutral_and_the_last_three_take_the_sequence_class(ckplus):
    fold = ckplus.split("ckplus-10fold-neutral")[0]
    first = fold.test[:4]
    assert first.array("frame").tolist() == [1, 5, 6, 7]
    assert [fold.classes[code] for code in first.array("target")] == [
        "neutral",
        "anger",
        "anger",
        "anger",
    ]


def test_a_sample_reaches_its_first_frame_and_its_sequence(ckplus):
    test = ckplus.split("ckplus-10fold-clips")[0].test
    names = test.array("sequence").tolist()
    assert test.first_frames().array("id").tolist() == [f"{name}_00000001" for name in names]
    assert test.sequence(2).array("id").tolist() == [
        f"{names[2]}_{frame:08}" for frame in range(1, 8)
    ]


@pytest.mark.parametrize("name", ["ckplus-10fold", "ckplus-10fold-6class"])
def test_ck48_serves_the_last_three_frames(ck48, ckplus, name):
    assert len(ck48) == 981
    assert ck48.split(name).comparable
    for small, full in zip(ck48.split(name), ckplus.split(name), strict=True):
        assert small.test.array("id").tolist() == full.test.array("id").tolist()
        assert small.test.array("target").tolist() == full.test.array("target").tolist()


def test_ck48_has_no_neutral_frames(ck48):
    with pytest.raises(PartialCopyError, match="neutral: 0 here, 327 published"):
        ck48.split("ckplus-10fold-neutral")
    with pytest.raises(FerdataError, match="lacks the first frame"):
        ck48.first_frames()


@pytest.mark.parametrize(
    ("name", "tested", "trained"),
    [
        ("disfa-shao2018", [42627, 40344, 43173], [83517, 85800, 82971]),
        ("disfa-luo2022", [43605, 43605, 43604], [87209, 87209, 87210]),
    ],
)
def test_disfa_three_folds(disfa, name, tested, trained):
    folds = disfa.split(name)
    assert (folds.comparable, folds.metric.name, folds.metric.averaging) == (
        True,
        "f1",
        "mean of folds",
    )
    assert [len(fold.test) for fold in folds] == tested
    assert [len(fold.train) for fold in folds] == trained
    assert sum(tested) == {"disfa-shao2018": 126144, "disfa-luo2022": 130814}[name]
    assert [subjects(fold.test) for fold in folds] == [
        [f"SN{s:03}" for s in sorted(p)] for p in DISFA_PARTS[::-1]
    ]


@pytest.mark.parametrize(("name", "threshold"), [("disfa-luo2022", 2), ("disfa-zhao2016", 3)])
def test_disfa_thresholds(disfa, name, threshold):
    test = disfa.split(name)[0].test
    columns = [DISFA_UNITS.index(unit) for unit in (1, 2, 4, 6, 9, 12, 25, 26)]
    assert np.array_equal(test.array("target"), test.array("au_intensity")[:, columns] >= threshold)


def test_disfa_test_only_and_leave_one_out(disfa):
    (fold,) = disfa.split("disfa-zhao2016")
    assert (fold.comparable, len(fold.train), len(fold.test)) == (True, 0, 130814)
    with pytest.raises(FerdataError, match="no training rows"):
        disfa.split("disfa-zhao2016", val=0.1)
    folds = disfa.split("disfa-mavadati2013")
    assert (folds.comparable, len(folds), len(folds[9].test)) == (True, 27, 4844)
    assert np.array_equal(folds[9].test.array("target"), folds[9].test.array("au_intensity"))


def test_au_weights_follow_the_formula_on_training_rows(disfa):
    fold = disfa.split("disfa-shao2018", val=0.2)[0]
    inverse = 1 / fold.train.array("target").mean(0)
    assert fold.au_weights() == pytest.approx(8 * inverse / inverse.sum())


def test_au_weights_are_those_that_me_graphau_ships():
    positives = np.add(
        [1839, 1125, 5119, 2360, 1218, 4503, 10850, 4902],
        [1469, 879, 6653, 3558, 1287, 6187, 13206, 4123],
    )
    target = Target(
        "AU presence", ("",) * 8, (np.arange(87209)[:, None] < positives).astype(np.int8)
    )
    shipped = [1.422290, 2.347771, 0.399672, 0.795021, 1.878217, 0.440125, 0.195583, 0.521322]
    assert au_weights(target) == pytest.approx(shipped, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "metric"), [("rafdb-li2017", "mean_class_accuracy"), ("rafdb-wang2020", "accuracy")]
)
def test_rafdb(rafdb, name, metric):
    folds = rafdb.split(name)
    (fold,) = folds
    assert (folds.comparable, folds.metric.name) == (True, metric)
    assert (len(fold.train), len(fold.val), len(fold.test)) == (12271, 0, 3068)
    assert class_counts(fold.test) == [329, 74, 160, 1185, 478, 162, 680]


def test_rafdb_compound(tmp_path):
    train = [562, 219, 107, 130, 68, 597, 117, 444, 138, 667, 113]
    test = [135, 47, 22, 33, 18, 141, 33, 116, 38, 174, 35]
    (fold,) = raf_list(tmp_path, 4, train, test).split("rafdb-compound-li2017")
    assert (fold.comparable, class_counts(fold.train), class_counts(fold.test)) == (
        True,
        train,
        test,
    )


def test_validation_is_stratified_though_the_list_ends_in_neutral(rafdb):
    (fold,), (other,) = (rafdb.split("rafdb-li2017", val=0.1, seed=seed) for seed in (0, 1))
    assert class_counts(fold.val) == pytest.approx(
        [129, 28.1, 71.7, 477.2, 198.2, 70.5, 252.4], abs=1.5
    )
    assert (fold.comparable, len(fold.train) + len(fold.val), len(fold.test)) == (True, 12271, 3068)
    assert len(set(fold.val.array("id")) & set(other.val.array("id"))) < 250


def test_weights_and_resampling_see_training_rows_only(rafdb):
    (fold,) = rafdb.split("rafdb-li2017", val=0.1)
    counts, ids = np.array(class_counts(fold.train)), set(fold.train.array("id"))
    assert fold.class_weights() == pytest.approx(counts.sum() / (7 * counts))
    assert class_counts(fold.downsampled()) == [counts.min()] * 7
    assert class_counts(fold.downsampled(1000)) == np.minimum(counts, 1000).tolist()
    assert class_counts(fold.upsampled()) == [counts.max()] * 7
    assert set(fold.upsampled().array("id")) == ids
    drawn = [fold.downsampled(seed=seed).array("id").tolist() for seed in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]
    assert len(ids & set(drawn[0])) == len(drawn[0])
    with pytest.raises(FerdataError, match="need action units"):
        fold.au_weights()


@pytest.mark.parametrize(
    ("name", "release", "train", "test"),
    [
        *(("affectnet-7", release, 283901, 3500) for release in ("2017", "8-labels", "plus")),
        *(
            (name, release, 287651, 4000)
            for name in ("affectnet-8", "affectnet-va-8")
            for release in ("2017", "plus")
        ),
        *((name, "8-labels", 287651, 3999) for name in ("affectnet-8", "affectnet-va-8")),
        *(("affectnet-va", release, 320739, 4500) for release in ("2017", "plus")),
    ],
)
def test_affectnet(name, release, train, test):
    split = run(name, affectnet(release))
    assert (split.comparable, split.notes, np.bincount(split.roles[0]).tolist()) == (
        True,
        (),
        [train, 0, test],
    )


def test_validation_on_affectnet_follows_every_class():
    split = splits.with_validation(run("affectnet-8", affectnet("8-labels")), 0.05, 0)
    carved = np.bincount(split.data.target.values[split.roles[0] == splits.VAL])
    assert carved == pytest.approx(np.multiply(AFFECTNET_TRAIN[:8], 0.05), abs=2)


def test_the_8_label_release_cannot_serve_all_valence_and_arousal():
    with pytest.raises(PartialCopyError, match="train: 287,651 here, 320,739 published"):
        run("affectnet-va", affectnet("8-labels"))


def test_known_exclusions_are_shown_and_not_refused():
    table = affectnet("2017", [("train", 1), ("train", 8)], [FAULTY_IMAGE, EMPTY_IMAGE])
    for name, shown in (
        ("affectnet-8", "287,650 of the published 287,651"),
        ("affectnet-va", "320,737 of the"),
    ):
        split = run(name, table)
        assert split.comparable
        assert shown in split.notes[0]
        assert FAULTY_IMAGE in split.notes[0]
    with pytest.raises(PartialCopyError):
        run("affectnet-8", affectnet("2017", [("train", 1), ("train", 8)], ["12/other.jpg"]))


@pytest.mark.parametrize("other", [("train", 1), ("train", 4), ("val", 4)])
@pytest.mark.parametrize("name", ["affectnet-8", "affectnet-va-8"])
def test_one_more_missing_row_is_refused(name, other):
    with pytest.raises(PartialCopyError, match="samples: 291,649 here, 291,651 published"):
        run(name, affectnet("2017", [("train", 1), other], [FAULTY_IMAGE]))


def test_a_partial_copy_is_refused_or_stamped(ckplus):
    part = ckplus[ckplus.array("sequence") != "S600_013"]
    with pytest.raises(
        PartialCopyError,
        match=r"(?s)samples: 978 here, 981 .*anger: 132 here, 135 .*--allow-partial",
    ):
        part.split("ckplus-10fold")
    folds = part.split("ckplus-10fold", allow_partial=True)
    assert not folds.comparable
    assert not folds[0].comparable
    assert "Not comparable" in repr(folds)
    assert ckplus.split("ckplus-10fold", allow_partial=True).comparable


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [("rafdb-to-ckplus-li2017", 9747, 927), ("ckplus-to-rafdb-li2017", 927, 2388)],
)
def test_the_six_class_experiment_takes_its_files_in_either_order(rafdb, ckplus, name, train, test):
    for folds in (rafdb.split(name, ckplus), ckplus.split(name, rafdb)):
        (fold,) = folds
        assert (fold.comparable, len(fold.train), len(fold.test)) == (True, train, test)
        assert fold.classes == ("anger", "disgust", "fear", "happiness", "sadness", "surprise")
        assert any(note.startswith("rafdb") and "dropped neutral" in note for note in folds.notes)


def test_across_datasets_keeps_shared_classes(rafdb, ckplus):
    folds = rafdb.split("cross-dataset", ckplus)
    (fold,) = folds
    assert (len(fold.train), len(fold.test)) == (12271, 1254)
    tested = dict(zip(fold.classes, class_counts(fold.test), strict=True))
    assert (tested["neutral"], tested["anger"], tested["surprise"]) == (327, 135, 249)
    assert "ckplus (rows of ckplus-10fold-neutral): dropped contempt (54 rows)." in folds.notes


def test_across_datasets_keeps_shared_action_units(disfa, ckplus, rafdb):
    folds = disfa.split("cross-dataset", ckplus)
    assert folds.classes == ("AU1", "AU2", "AU4", "AU6", "AU9", "AU12", "AU25", "AU26")
    assert len(folds[0].train) == 130814
    assert folds[0].test.array("target").sum(0).tolist() == [148, 0, 149, 0, 0, 148, 148, 0]
    assert "dropped AU5, AU7, AU11, AU15, AU17, AU20, AU23, AU24, AU27 (0 rows)" in repr(folds)
    with pytest.raises(FerdataError, match="two datasets that share"):
        disfa.split("cross-dataset", rafdb)
    assert len(disfa.split("cross-dataset", disfa)) == 3  # its own folds of subjects


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_saved_split_is_comparable_while_its_folds_are_the_protocols(ckplus, tmp_path, suffix):
    path = tmp_path / f"split.{suffix}"
    ckplus.split("ckplus-10fold", val=0.1).save(path)
    loaded = ckplus.load_split(path)
    assert (loaded.comparable, loaded.name) == (True, "ckplus-10fold")
    head, _, tail = path.read_text().rpartition("test")
    path.write_text(f"{head}train{tail}")
    assert not ckplus.load_split(path).comparable


def test_own_folds_on_a_protocols_rows(ckplus):
    folds = ckplus.folds(10, protocol="ckplus-10fold")
    assert (folds.comparable, folds.classes, folds.balance().sizes.sum()) == (
        False,
        CK_CLASSES,
        981,
    )
    assert folds.balance().imbalance < ckplus.split("ckplus-10fold").balance().imbalance


def test_a_view_may_leave_out_the_known_frame_without_landmarks_and_no_other(disfa):
    assert disfa[disfa.array("id") != "SN031_3631"].split("disfa-luo2022").comparable
    with pytest.raises(PartialCopyError):
        disfa[disfa.array("id") != "SN031_3630"].split("disfa-luo2022")


def test_folds_without_a_protocol_take_the_labelled_rows(ckplus):
    folds = ckplus.folds(5)
    assert np.bincount(np.concatenate([fold.test.array("target") for fold in folds])).sum() == 327
    assert "without a label" in folds.notes[0]


def edited(data, tmp_path, change, as_first_release=False):
    path = shutil.copy(data.path, tmp_path / "edited.h5")
    with h5py.File(path, "r+") as file:
        if as_first_release:
            del file.attrs["labels_checksum"]
            file.attrs["checksum"] = schema.checksum(file)
        change(file)
    return ferdata.open(path)


def swap_two(name):
    """Every count stays as it was."""

    def change(file):
        values = file[name][:]
        file[name][0], file[name][2000] = values[2000], values[0]

    return change


@pytest.mark.parametrize("as_first_release", [False, True])
def test_labels_that_were_edited_are_not_comparable(rafdb, tmp_path, as_first_release):
    assert edited(rafdb, tmp_path, len, as_first_release).split("rafdb-li2017").comparable
    data = edited(rafdb, tmp_path, swap_two("labels/expression"), as_first_release)
    with pytest.raises(PartialCopyError, match="altered after its conversion"):
        data.split("rafdb-li2017")
    assert not data.split("rafdb-li2017", allow_partial=True).comparable


def test_nor_are_edited_subjects_or_class_names(disfa, rafdb, tmp_path):
    def rename(file):
        file["labels/expression"].attrs["classes"] = [*EXPRESSIONS[:8], "a", "b", "c"]

    def swap_subjects(file):
        file["samples/subject"][0], file["samples/subject"][-1] = b"SN032", b"SN001"

    assert not edited(rafdb, tmp_path, rename).split("rafdb-li2017", allow_partial=True).comparable
    swapped = edited(disfa, tmp_path, swap_subjects)
    assert not swapped.split("disfa-luo2022", allow_partial=True).comparable


def test_only_a_papers_protocol_is_comparable(rafdb, ckplus, tmp_path):
    own = tmp_path / "mine.toml"
    own.write_text((manifests.files.ROOT / "protocols/rafdb-li2017.toml").read_text())
    for folds in (rafdb.split(own), rafdb.split("cross-dataset", ckplus)):
        assert not folds.comparable
        assert any("not a paper's" in note for note in folds.notes)


def test_equal_counts_are_not_taken_for_equal_rows(rafdb, ck48):
    with pytest.raises(FerdataError, match="repeats 1 sample"):
        rafdb[np.r_[0, 0, 2 : len(rafdb)]].split("rafdb-li2017")
    # Without the subjects who show only contempt, the others move to other folds.
    with pytest.raises(PartialCopyError, match="106 here, 118 published"):
        ck48[ck48.table.expression != "contempt"].split("ckplus-10fold-6class")


def test_a_protocol_of_sequences_needs_their_frames(ck48):
    assert ck48.split("ckplus-lucey2010").comparable
    with pytest.raises(PartialCopyError, match="327 sequences without all the frames"):
        ck48.split("ckplus-10fold-clips")


def test_another_camera_than_the_papers_is_not_comparable(disfa, tmp_path):
    (path,) = ferdata.convert(
        disfa.path.with_name("download.zip"), tmp_path / "a.h5", camera="right"
    )
    assert not ferdata.open(path).split("disfa-luo2022").comparable


def test_a_comparable_split_that_was_cut_is_refused(rafdb, tmp_path):
    rafdb.split("rafdb-li2017").save(path := tmp_path / "a.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:4000]))
    with pytest.raises(FerdataError, match="lacks 11,340 rows"):
        rafdb.load_split(path)


def test_attached_columns_leave_the_protocols_comparable(rafdb, tmp_path):
    table = rafdb.table[["id"]].assign(second_rater="happy", blur=0.5)
    mine = ferdata.open(ferdata.attach(rafdb, table, tmp_path / "a.h5", origin="model"))
    assert mine.split("rafdb-li2017").comparable
