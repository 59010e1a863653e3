"""Who shares a draw, what a recipe gives, and what it refuses."""

import numpy as np
import pytest
from pictures import IMAGENET, dataset_of, published_recipes, smooth

from ferdata import FerdataError, augment

RECIPES = published_recipes()


@pytest.fixture(scope="module")
def alike(tmp_path_factory):
    """Four sequences of six frames, which all show the same."""
    return dataset_of(
        tmp_path_factory.mktemp("alike"),
        [smooth(64, 64)] * 24,
        sequence=np.repeat(list("abcd"), 6),
        frame=np.tile(np.arange(6), 4),
    )


def images(batches):
    return np.concatenate([batch["image"] for batch in batches])


def distinct(pixels):
    return len({each.tobytes() for each in pixels})


@pytest.mark.parametrize("name", RECIPES)
def test_a_draw_depends_only_on_the_seed_the_epoch_and_the_place(alike, name):
    options = {"augment": RECIPES[name], "shuffle": True, "seed": 3}
    batches = alike.batches(5, threads=2, **options)
    first, second = images(batches), images(batches)
    assert np.array_equal(first, images(alike.batches(24, threads=0, cache=False, **options)))
    assert np.array_equal(second[1::2], images(alike.batches(7, epoch=1, shard=(1, 2), **options)))
    assert not np.array_equal(first, second)


def test_samples_draw_apart_and_a_clips_frames_together(alike):
    assert distinct(images(alike.batches(8, augment=RECIPES["APViT"], seed=0))) == 24
    clips = images(alike.batches(3, clip=3, augment=RECIPES["APViT"], seed=0))
    assert (distinct(clips), [distinct(clip) for clip in clips]) == (8, [1] * 8)


def test_a_group_is_applied_whole_or_not_at_all(alike):
    group = augment.RandomApply([augment.RandomHorizontalFlip(1), augment.RandomGrayscale(1)], 0.3)
    batch = next(alike[np.zeros(600, int)].batches(600, augment=group, seed=0))
    is_grey = (np.ptp(batch["image"], axis=3) == 0).all((1, 2))
    assert np.array_equal(is_grey, batch["flipped"])
    assert is_grey.mean() == pytest.approx(0.3, abs=0.05)


def test_noise_has_its_mean_and_sigma_and_differs_by_channel(alike):
    noise = images(alike.batches(24, augment=augment.GaussianNoise(0.02, 0.03), seed=0))
    noise = (noise - alike.array("image").astype(float)) / 255
    assert (noise.mean(), noise.std()) == pytest.approx((0.02, 0.03), abs=5e-4)
    assert np.abs(np.corrcoef(noise.reshape(-1, 3).T) - np.eye(3)).max() < 0.02
    assert np.abs(np.corrcoef(noise.reshape(24, -1)) - np.eye(24)).max() < 0.05


@pytest.mark.parametrize(
    "options",
    [
        {"normalise": "imagenet"},
        {"normalise": IMAGENET},
        {"augment": [augment.ToPILImage(), augment.ToTensor(), augment.Normalize(*IMAGENET)]},
    ],
)
@pytest.mark.parametrize("colour", ["rgb", "grey"])
def test_normalising_gives_three_channels_of_float32(alike, options, colour):
    normalised = images(alike.batches(9, colour=colour, **options))
    expected = (alike.array("image", colour=colour) / 255 - IMAGENET[0]) / IMAGENET[1]
    assert (normalised.dtype, normalised.shape) == (np.float32, (24, 64, 64, 3))
    assert np.abs(normalised - expected).max() < 1e-6


def test_erasing_is_black_in_pixels_and_the_mean_once_normalised(alike):
    erase = augment.RandomErasing(1, (0.2, 0.2))
    pixels = images(alike.batches(9, augment=erase, seed=0))
    erased = (pixels == 0).all(3)
    assert erased.mean() == pytest.approx(0.2, abs=0.01)
    normalised = images(alike.batches(9, augment=erase, seed=0, normalise="imagenet"))
    assert np.abs(normalised[erased]).max() < 0.01


def test_a_transform_gets_each_image_after_the_recipe_and_may_change_it(alike):
    def halved(image):
        image //= 2
        return image[:10, :, 0]

    for _ in range(2):  # the second time from the kept frames
        made = images(alike.batches(9, flip=1.0, transform=halved, shuffle=True))
        assert np.array_equal(made, alike.array("image")[:, :10, ::-1, :1] // 2)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: [np.fliplr], "transform="),
        (lambda: augment.RandomHorizontalFlip(50), "from 0 to 1"),
        (lambda: augment.RandomAffine((9, 1)), "least, most"),
        (lambda: augment.RandomAffine(float("nan")), "degrees"),
        (lambda: augment.ColorJitter(hue=0.6), "hue"),
        (lambda: augment.Resize(10**6), "limit"),
        (lambda: augment.RandomCrop(65), "does not fit in 64x64"),
        (lambda: augment.RandomApply([augment.CenterCrop(9)]), "mixed sizes"),
        (lambda: augment.RandomApply([augment.TenCrop(9)]), "whole batch"),
        (lambda: [augment.TenCrop(30), augment.FiveCrop(9)], "only one"),
        (lambda: [augment.Normalize(0.5, 0.5)] * 2, "twice"),
        (lambda: [augment.RandomRotation(9, fill=f) for f in (9, 99)], "one fill"),
    ],
)
def test_a_bad_recipe_is_refused_before_the_first_batch(alike, make, cause):
    with pytest.raises(FerdataError, match=cause):
        alike.batches(4, augment=make())
