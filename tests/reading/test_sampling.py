from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ferdata
from ferdata import FerdataError


def joined(batches, name="id"):
    return np.concatenate([batch[name] for batch in batches])


def test_augmentation_depends_on_the_seed_and_epoch_but_not_on_threads_or_batch_size(converted):
    data, options = (
        converted("affectnet"),
        {"shuffle": True, "seed": 0, "random_crop": 200, "flip": True},
    )
    batches = data.batches(7, threads=3, **options)
    first, second = joined(batches, "image"), joined(batches, "image")
    assert np.array_equal(first, joined(data.batches(50, threads=0, **options), "image"))
    assert np.array_equal(second, joined(data.batches(1, epoch=1, **options), "image"))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    ("dataset", "framing"),
    [("disfa", {}), ("affectnet", {}), ("ckplus", {"size": 90, "crop": "aligned"})],
)
def test_a_random_crop_is_a_part_of_the_frame_and_the_landmarks_know_which(
    converted, dataset, framing
):
    data = converted(dataset)[:60]
    whole, part = (
        next(data.batches(60, seed=0, **framing, **more)) for more in ({}, {"random_crop": 70})
    )
    corners = (whole["landmarks"] - part["landmarks"])[:, 0].round().astype(int)
    for frame, crop, (x, y) in zip(whole["image"], part["image"], corners, strict=True):
        assert np.abs(frame[y : y + 70, x : x + 70].astype(int) - crop).mean() <= (
            2 if framing else 0
        )
    assert len(np.unique(corners, axis=0)) > 40


@pytest.mark.parametrize(
    ("dataset", "options"),
    [("disfa", {}), ("affectnet", {}), ("rafdb", {"images": "original", "size": 99})],
)
def test_a_flip_mirrors_pixels_and_renumbers_landmarks(converted, dataset, options):
    data = converted(dataset, **options)[:80]
    plain, batch = next(data.batches(80)), next(data.batches(80, flip=True, seed=0))
    flipped, width = batch["flipped"], batch["image"].shape[2]
    assert 25 < flipped.sum() < 55
    assert np.array_equal(
        batch["image"],
        np.where(flipped[:, None, None, None], plain["image"][:, :, ::-1], plain["image"]),
    )
    assert np.array_equal(batch["landmarks"][~flipped], plain["landmarks"][~flipped])
    assert np.sort(batch["landmarks"][flipped, :, 0]) == pytest.approx(
        np.sort(width - 1 - plain["landmarks"][flipped, :, 0])
    )


@pytest.mark.parametrize(
    ("dataset", "options"), [("disfa", {}), ("affectnet", {}), ("rafdb", {"images": "original"})]
)
def test_the_mean_face_is_its_own_mirror_image_point_for_point(converted, dataset, options):
    data = converted(dataset, **options)
    mean = next(data[data.croppable()].batches(999, crop="aligned"))["landmarks"].mean(0)
    mirrored = data[data.croppable()].batches(999, crop="aligned", flip=1.0)
    assert next(mirrored)["landmarks"].mean(0) == pytest.approx(mean, abs=1.5)


def test_balanced_sampling_takes_each_class_equally_often(converted):
    data = converted("fer2013")
    counts = Counter(joined(data.batches(32, balanced=True), "expression").tolist())
    assert (len(counts), sum(counts.values()), max(counts.values()) - min(counts.values())) == (
        7,
        200,
        1,
    )
    with pytest.raises(FerdataError, match="class for every sample"):
        converted("ckplus").batches(8, balanced=True, size=8)


@given(st.integers(1, 60), st.integers(1, 7), st.integers(1, 9), st.booleans())
def test_shards(converted, count, ranks, size, drop_last):
    data = converted("fer2013")[:count]

    def shares(**options):
        loaders = [
            data.batches(size, shard=(rank, ranks), threads=0, **options) for rank in range(ranks)
        ]
        made = [[batch["id"].tolist() for batch in loader] for loader in loaders]
        assert list(map(len, made)) == list(map(len, loaders))
        return made, sorted(id_ for share in made for batch in share for id_ in batch)

    assert shares()[1] == data.array("id").tolist()
    training, taken = shares(shuffle=True, seed=0, drop_last=drop_last)
    assert len({tuple(map(len, share)) for share in training}) == 1
    assert drop_last or (len(set(taken)) == count and len(taken) < count + ranks)


@given(
    st.sets(st.integers(0, 59), min_size=1),
    st.integers(1, 7),
    st.sampled_from([None, 1, 2, 9, "whole"]),
)
def test_clips_never_cross_a_sequence_or_a_gap(converted, rows, length, stride):
    data = converted("disfa", "labels")[sorted(rows, key=lambda row: row * 7 % 61)]
    batch = next(data.batches(999, clip=length, clip_stride=stride))
    present = set(data.array("id"))
    for sequences, frames in zip(batch["sequence"], batch["frame"], strict=True):
        assert len(frames) == length
        assert len(set(sequences)) == 1
        assert (np.diff(frames) >= 0).all()
        assert stride == "whole" or (np.diff(frames) <= 1).all()
        assert {
            f"{sequences[0]}_{frame:04}" for frame in range(frames[0], frames[-1] + 1)
        } <= present
    assert stride not in (None, 1) or set(batch["id"].flat) == present


def test_a_protocols_sequences_give_one_clip_each_that_ends_on_the_peak(converted):
    peaks = converted("ckplus").split("ckplus-10fold-clips", allow_partial=True)[0].train
    batch = next(peaks.sequences().batches(99, clip=4, clip_stride="whole", size=16, flip=True))
    assert batch["image"].shape == (len(peaks), 4, 16, 16, 1)
    assert (batch["frame"][:, 0] == 1).all()
    assert np.array_equal(batch["id"][:, -1], peaks.array("id"))
    assert (batch["target"] == peaks.array("target")[:, None]).all()
    assert (batch["flipped"] == batch["flipped"][:, :1]).all()


def test_concatenated_datasets_share_class_codes(converted):
    views = [
        converted("rafdb").split("rafdb-li2017", allow_partial=True)[0].train,
        converted("ckplus").split("ckplus-10fold-neutral", allow_partial=True)[0].train,
        converted("fer2013")[:20],
    ]
    both = ferdata.concatenate(views)
    names = [name for view in views for name in view.table.get("target", view.table.expression)]
    assert [both.classes[sample["target"]] for sample in both] == list(both.table.target) == names
    assert "native_code" not in both.columns
    images = np.concatenate([view.array("image", size=24, colour="grey") for view in views])
    position = {(sample["dataset"], sample["id"]): index for index, sample in enumerate(both)}
    for batch in both.batches(50, shuffle=True, size=24):
        at = [position[key] for key in zip(batch["dataset"], batch["id"], strict=True)]
        assert np.array_equal(batch["image"], images[at])
        assert [both.classes[code] for code in batch["target"]] == [names[index] for index in at]
    with pytest.raises(FerdataError, match="mixed sizes"):
        both.batches(4)
    with pytest.raises(FerdataError, match="from a split"):
        ferdata.concatenate([converted("ckplus")])


@pytest.mark.parametrize(
    "options",
    [
        {"random_crop": 49},
        {"shard": (2, 2)},
        {"clip": 4},
        {"clip_stride": 2},
        {"columns": ["age"]},
        {"columns": "id"},
        {"seed": -1},
        {"size": 2.5},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_before_the_first_batch(converted, options):
    with pytest.raises(FerdataError):
        converted("fer2013").batches(4, **options)


@pytest.mark.parametrize(("options", "size"), [({"storage": "array"}, None), ({}, 32)], ids=str)
def test_batches_are_aligned_so_that_frameworks_need_no_copy(converted, options, size):
    batch = next(converted("affectnet", **options).batches(4, size=size))
    assert batch["image"].ctypes.data % 64 == 0
