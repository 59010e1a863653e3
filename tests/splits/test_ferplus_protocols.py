"""FER2013's and FER+'s protocols, on invented pixels with the real votes."""

import csv

import numpy as np
import pytest

import ferdata
from ferdata import FerdataError, synthetic
from ferdata.adapters.ferplus_votes import as_trained, vote_targets

CLASSES = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")
CONTEST = {
    "Training": [3995, 436, 4097, 7215, 4830, 3171, 4965],
    "PublicTest": [467, 56, 496, 895, 653, 415, 607],
    "PrivateTest": [491, 55, 528, 879, 594, 416, 626],
}
# For each rule and partition: the counts from fer2013new.csv, and from label.csv.
COUNTS = {
    ("majority", "train"): (
        "8740 7287 3149 3014 2100 119 532 119",
        "8733 7284 3136 3022 2098 116 536 120",
    ),
    ("majority", "val"): ("1182 865 415 351 287 24 62 13", "1180 862 411 348 289 25 60 16"),
    ("majority", "test"): ("1090 893 396 384 273 18 83 16", "1083 892 394 382 269 16 86 15"),
    ("crossentropy", "train"): (
        "10122 7503 3524 3430 2407 169 641 160",
        "10107 7501 3517 3445 2401 170 643 163",
    ),
    ("crossentropy", "val"): ("1317 897 450 401 314 31 72 23", "1311 897 452 406 319 29 69 25"),
    ("crossentropy", "test"): ("1251 925 435 435 320 22 92 25", "1250 925 438 437 315 20 96 26"),
    ("multitarget", "train"): (
        "10071 7492 3486 3399 2327 153 598 145",
        "10056 7489 3481 3410 2337 150 598 146",
    ),
    ("multitarget", "val"): ("1307 893 446 400 307 30 71 18", "1303 893 447 400 312 29 67 21"),
    ("multitarget", "test"): ("1243 921 438 434 302 21 90 23", "1238 921 440 435 298 18 93 23"),
}


def labels_like(votes, counts):
    """Contest codes with the published counts, which agree with the votes as far as those allow."""
    shares = votes[:, [4, 5, 6, 1, 3, 2, 0]]
    labels, left = np.full(len(votes), -1), list(counts)
    for place in np.argsort(-shares, axis=None, kind="stable").tolist():
        row, code = divmod(place, 7)
        if left[code] and labels[row] < 0:
            labels[row] = code
            left[code] -= 1
    return labels.tolist()


@pytest.fixture(scope="module")
def fer2013(real_votes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fer2013")
    _, *lines = csv.reader((real_votes / "fer2013new.csv").read_text().splitlines())
    rows = []
    for usage, counts in CONTEST.items():
        votes = np.array([line[2:] for line in lines if line[0] == usage], int)
        rows += [(code, usage) for code in labels_like(votes, counts)]

    def pixels(row):
        image = np.zeros((48, 48), np.uint8)
        image[0, :2] = divmod(row, 256)
        return image

    synthetic.write_fer2013_csv(
        folder / "fer2013.csv", ((*row, pixels(i)) for i, row in enumerate(rows))
    )
    (path,) = ferdata.convert([folder / "fer2013.csv", real_votes], folder / "fer2013.h5")
    (folder / "fer2013.csv").unlink()
    return ferdata.open(path)


@pytest.mark.parametrize(
    ("votes", "majority", "crossentropy", "multitarget"),
    [
        (
            [0, 1, 0, 0, 0, 4, 0, 3, 1, 1],
            ["disgust"],
            {"disgust": 4 / 7, "contempt": 3 / 7},
            ["disgust", "contempt"],
        ),
        (
            [0, 0, 0, 0, 0, 0, 5, 5, 0, 0],
            [],
            {"fear": 1 / 2, "contempt": 1 / 2},
            ["fear", "contempt"],
        ),
        ([0, 2, 0, 0, 0, 3, 2, 3, 0, 0], [], {}, ["disgust", "contempt"]),
        ([0, 0, 0, 0, 0, 5, 0, 0, 5, 0], [], {}, ["disgust"]),
        (
            [0, 0, 0, 0, 0, 0, 2, 6, 2, 0],
            ["contempt"],
            {"contempt": 3 / 4, "fear": 1 / 4},
            ["contempt"],
        ),
        ([-1] * 10, [], {}, []),
    ],
)
def test_worked_examples(votes, majority, crossentropy, multitarget):
    def target(rule):
        weights = vote_targets(np.array([votes], np.int8), rule)
        return (
            dict(zip(CLASSES, as_trained(weights, rule)[0], strict=True)) if weights.any() else {}
        )

    assert [name for name, weight in target("majority").items() if weight] == majority
    assert {
        name: weight for name, weight in target("crossentropy").items() if weight
    } == pytest.approx(crossentropy)
    wanted = {name: 1 if name in multitarget else 0.001 for name in CLASSES} if multitarget else {}
    assert target("multitarget") == pytest.approx(wanted)


@pytest.mark.parametrize(("rule", "partition"), COUNTS)
def test_counts_of_both_vote_sets(fer2013, rule, partition):
    own = fer2013[fer2013.array("partition") == partition]
    for column, counts in zip(("votes", "trainer_votes"), COUNTS[rule, partition], strict=True):
        weights = vote_targets(own.array(column), rule)
        assert " ".join(map(str, np.bincount(weights[weights.any(1)].argmax(1)))) == counts


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("fer2013-contest", [28709, 3589, 3589]),
        ("fer2013-merged-test", [28709, 0, 7178]),
        ("ferplus-majority", [25045, 3191, 3137]),
        ("ferplus-crossentropy", [27947, 3191, 3137]),
        ("ferplus-probability", [27947, 3191, 3137]),
        ("ferplus-multitarget", [27667, 3191, 3137]),
        ("ferplus-ran2020", [28236, 0, 3137]),
    ],
)
def test_protocols_pass(fer2013, name, sizes):
    (fold,) = fer2013.split(name)
    assert fold.comparable
    assert [len(fold.train), len(fold.val), len(fold.test)] == sizes


def test_an_own_protocol_takes_the_other_vote_set(fer2013, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'target = { type = "votes", rule = "majority", column = "votes" }\n'
        'folds = { type = "partitions", train = ["train"], val = ["val"], test = ["test"] }\n'
    )
    (fold,) = fer2013.split(path)
    assert [len(fold.train), len(fold.val), len(fold.test)] == [25060, 3199, 3153]


@pytest.mark.parametrize("rule", ["crossentropy", "multitarget", "probability"])
def test_test_rows_go_by_majority(fer2013, rule):
    majority = fer2013.split("ferplus-majority")[0].test.array("target")
    assert np.array_equal(
        fer2013.split(f"ferplus-{rule}")[0].test.array("target"), np.eye(8)[majority]
    )


def test_shuffled_batches_keep_images_with_their_targets(fer2013):
    (fold,) = fer2013.split("ferplus-majority")
    batches = [
        (b["id"], b["image"][:, 0, :2, 0], b["target"])
        for b in fold.train.batches(256, shuffle=True)
    ]
    ids, marks, targets = map(np.concatenate, zip(*batches, strict=True))
    assert fold.classes == CLASSES
    assert np.bincount(targets).tolist() == [8733, 7284, 3136, 3022, 2098, 116, 536, 120]
    assert ids.tolist() == [f"row_{row:05}" for row in marks @ [256, 1]] != sorted(ids)
    assert np.array_equal(targets[np.argsort(ids)], fold.train.array("target"))


def test_probability_draws_follow_the_weights_and_change_by_epoch(fer2013):
    train = fer2013.split("ferplus-probability")[0].train
    weights = train.array("target")
    first, again, second = (
        np.concatenate(
            [
                batch["target"]
                for batch in train.batches(4096, seed=0, epoch=epoch, columns=["target"])
            ]
        )
        for epoch in (0, 0, 1)
    )
    assert (weights[np.arange(len(train)), first] > 0).all()
    assert (
        abs(np.bincount(first) - weights.sum(0)) < 4 * np.sqrt((weights * (1 - weights)).sum(0))
    ).all()
    assert np.array_equal(first, again)
    assert (first != second).mean() == pytest.approx(1 - (weights**2).sum(1).mean(), abs=0.01)


def test_a_published_validation_set_cannot_be_carved(fer2013):
    with pytest.raises(FerdataError, match="published validation set"):
        fer2013.split("ferplus-majority", val=0.1)
