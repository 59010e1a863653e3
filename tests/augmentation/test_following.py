"""Landmarks, boxes and pose follow the pixels."""

import numpy as np
import pytest
from pictures import SPOTS, dataset_of, spotted

from ferdata import FerdataError, augment

FLIP = augment.RandomHorizontalFlip()
MOVES = {
    "affine": [FLIP, augment.RandomAffine(25, (0.1, 0.1), (0.9, 1.2), (-9, 9, -9, 9))],
    "padded crop": [augment.RandomRotation(20), augment.RandomCrop((112, 110), 7), FLIP],
    "resized crop": [augment.RandomResizedCrop((130, 150), (0.8, 1))],
    "perspective": [augment.RandomPerspective(0.3, 1), FLIP],
    "resize": [augment.Resize(150), augment.CenterCrop(131)],
    "ten": [augment.TenCrop(100)],
}


def brightest_near(image, point):
    y, x = np.mgrid[: image.shape[0], : image.shape[1]]
    weights = image[..., 0] * (np.hypot(x - point[0], y - point[1]) < 9)
    return np.average(x, weights=weights), np.average(y, weights=weights)


@pytest.mark.parametrize("framing", [{}, {"size": 140}, {"size": 112}])
@pytest.mark.parametrize("move", MOVES)
def test_each_landmark_stays_on_its_spot(tmp_path, move, framing):
    image, points = spotted(120, 136)
    box = [*points.min(0), *points.max(0)]
    data = dataset_of(tmp_path, [image] * 8, landmarks=np.stack([points] * 8), box=[box] * 8)
    batch = next(data.batches(8, seed=0, augment=MOVES[move], **framing))
    images = batch["image"].reshape(-1, *batch["image"].shape[-3:])
    landmarks, boxes = batch["landmarks"].reshape(-1, 5, 2), batch["box"].reshape(-1, 1, 4)
    for image, moved in zip(images, landmarks, strict=True):
        assert np.array([brightest_near(image, p) for p in moved]) == pytest.approx(moved, abs=0.2)
    assert (landmarks[:, 0, 0] < landmarks[:, 1, 0]).all()  # the first eye is still on the left
    assert (boxes[..., :2] - 1e-3 <= landmarks).all()
    assert (landmarks <= boxes[..., 2:] + 1e-3).all()


def test_images_of_mixed_sizes_end_in_the_recipes_size(tmp_path):
    images, points = zip(spotted(120, 136), spotted(200, 150), spotted(99, 99), strict=True)
    data = dataset_of(tmp_path, list(images), landmarks=np.stack(points))
    batch = next(data.batches(3, augment=[augment.Resize(128), augment.CenterCrop(112)]))
    for image, moved in zip(batch["image"], batch["landmarks"], strict=True):
        assert np.array([brightest_near(image, p) for p in moved]) == pytest.approx(moved, abs=0.2)
    with pytest.raises(FerdataError, match="mixed sizes"):
        data.batches(3, augment=[augment.Resize(128)])


@pytest.mark.parametrize("size", [112, 224])
def test_arcface_puts_five_points_on_its_template(tmp_path, size):
    template = np.array([[38.2946, 73.5318, 56.0252, 41.5493, 70.7299]]).T
    template = np.hstack([template, [[51.6963], [51.5014], [71.7366], [92.3655], [92.2041]]])
    turn = np.array([[0.8, 0.3], [-0.3, 0.8]])
    data = dataset_of(tmp_path, [np.full((90, 90, 3), 200, "u1")], landmarks=[template @ turn - 9])
    batch = next(data.batches(1, crop="arcface", size=size))
    assert batch["landmarks"][0] == pytest.approx((template + 0.5) * size / 112 - 0.5, abs=0.01)
    assert (batch["image"].min(), batch["image"].max()) == (0, 200)


@pytest.mark.parametrize("unit", [1, -180 / np.pi])
def test_pose_is_mirrored_and_turned_in_the_files_own_unit(tmp_path, unit):
    tilts = np.linspace(-0.4, 0.4, 16)
    points = ((SPOTS - 0.5) @ [1, 1j]) * np.exp(1j * tilts)[:, None] * 60 + (30 + 30j)
    data = dataset_of(
        tmp_path,
        [spotted(60, 60)[0]] * 16,
        landmarks=np.dstack([points.real, points.imag]),
        **{"roll": unit * tilts, "yaw": [7.5] * 16, "pitch": [3.5] * 16},
    )
    batch = next(data.batches(16, seed=0, augment=[FLIP, augment.RandomRotation(30)]))
    across, down = (batch["landmarks"][:, 1] - batch["landmarks"][:, 0]).T
    assert batch["roll"] == pytest.approx(unit * np.arctan2(down, across), abs=1e-3)
    assert batch["yaw"].tolist() == np.where(batch["flipped"], -7.5, 7.5).tolist()
    assert set(batch["pitch"]) == {3.5}


@pytest.mark.parametrize(
    ("column", "options", "cause"),
    [
        ("landmarks", {"flip": True}, "cannot renumber"),
        ("roll", {"augment": [augment.RandomRotation(9)]}, "unit of its roll"),
        ("landmarks", {"transform": np.fliplr}, "is unknown"),
    ],
)
def test_what_cannot_follow_is_left_out_or_refused(tmp_path, column, options, cause):
    data = dataset_of(
        tmp_path, [spotted(32, 32)[0]] * 2, landmarks=np.ones((2, 7, 2)), roll=[0.5, 1.5]
    )
    assert column in next(data.batches(2))
    assert column not in next(data.batches(2, **options))
    with pytest.raises(FerdataError, match=cause):
        data.batches(2, columns=[column], **options)
