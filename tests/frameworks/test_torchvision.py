"""ferdata.augment against torchvision, and its torch form against its OpenCV form."""

import numpy as np
import pytest
import torch
from pictures import dataset_of, published_recipes, smooth
from scipy.stats import ks_2samp
from skimage.color import rgb2hsv
from torchvision import transforms
from torchvision.transforms import v2
from torchvision.transforms.v2 import functional

from ferdata import augment
from ferdata.bridges.torch import Loader

HEIGHT, WIDTH = 72, 88
IMAGE = smooth(HEIGHT, WIDTH)
TENSOR = torch.from_numpy(IMAGE.copy()).permute(2, 0, 1)
CORNERS = np.array([[0, 0], [WIDTH, 0], [WIDTH, HEIGHT], [0, HEIGHT]]) - 0.5
BILINEAR = v2.InterpolationMode.BILINEAR


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """drawn(recipe, count) -> images, and where the image's four corners went in each."""
    data = dataset_of(tmp_path_factory.mktemp("one"), [IMAGE], landmarks=[CORNERS])

    def draw(recipe, count=12):
        batch = next(data[np.zeros(count, int)].batches(count, augment=recipe, seed=0))
        return batch["image"], batch.get("landmarks", CORNERS) + 0.5

    return draw


def levels_apart(ours, theirs):
    return np.abs(ours - np.moveaxis(np.asarray(theirs, float), -3, -1))


@pytest.mark.parametrize(
    ("name", "arguments", "most"),
    [
        ("RandomHorizontalFlip", {"p": 1}, 0),
        ("CenterCrop", {"size": (31, 45)}, 0),
        ("CenterCrop", {"size": (81, 47)}, 0),
        ("FiveCrop", {"size": (41, 50)}, 0),
        ("TenCrop", {"size": 41}, 0),
        ("Resize", {"size": 160}, 1),
        ("Resize", {"size": (100, 90)}, 1),
        ("Resize", {"size": 99, "max_size": 101}, 1),
        ("RandomGrayscale", {"p": 1}, 1),
        ("Grayscale", {}, 1),
        ("Grayscale", {"num_output_channels": 3}, 1),
        ("ColorJitter", {"brightness": (1.4, 1.4)}, 1),
        ("ColorJitter", {"contrast": (0.6, 0.6)}, 1),
        ("ColorJitter", {"saturation": (1.4, 1.4)}, 1),
        ("ColorJitter", dict.fromkeys(["brightness", "contrast", "saturation"], (0.8, 0.8)), 3),
        ("RandomErasing", {"p": 0}, 0),
    ],
)
def test_transforms_that_draw_nothing_give_torchvisions_pixels(drawn, name, arguments, most):
    (ours,), _ = drawn(getattr(augment, name)(**arguments), 1)
    theirs = getattr(v2, name)(**arguments)(TENSOR)
    theirs = torch.stack(theirs) if isinstance(theirs, tuple) else theirs
    assert ours.shape == tuple(theirs.movedim(-3, -1).shape)
    assert levels_apart(ours, theirs).max() <= most


@pytest.mark.parametrize(("hue", "mean"), [(0.1, 8), (-0.1, 8), (1 / 3, 0.5), (0.5, 10)])
def test_hue_turns_rgb_where_torchvision_turns_hsv(drawn, hue, mean):
    (ours,), _ = drawn(augment.ColorJitter(hue=(hue, hue)), 1)
    theirs = functional.adjust_hue(TENSOR, hue)
    assert levels_apart(ours, theirs).mean() < mean
    hues = [rgb2hsv(image)[..., 0] for image in (ours, theirs.permute(1, 2, 0).numpy())]
    assert np.abs((hues[0] - hues[1] + 0.5) % 1 - 0.5).mean() < 0.01


def test_shrinking_is_smoothed_like_torchvisions(drawn):
    (ours,), _ = drawn(augment.Resize(30), 1)
    assert levels_apart(ours, v2.Resize(30)(TENSOR)).mean() < 2


@pytest.mark.parametrize("fill", [0, (10, 200, 90)])
def test_affine_and_rotation(drawn, fill):
    recipe = augment.RandomAffine((17, 17), (0.2, 0.1), (1.1, 1.1), (8, 8, -5, -5), fill=fill)
    for ours, corners in zip(*drawn(recipe), strict=True):
        shift = (corners.mean(0) - (WIDTH / 2, HEIGHT / 2)).round().tolist()
        theirs = functional.affine(TENSOR.float(), 17, shift, 1.1, [8, -5], BILINEAR, fill)
        assert np.quantile(levels_apart(ours, theirs), 0.95) <= 1
    (ours,), _ = drawn(augment.RandomRotation((25, 25), center=(30, 20), fill=fill), 1)
    theirs = functional.rotate(TENSOR.float(), 25, BILINEAR, center=[30, 20], fill=fill)
    assert np.quantile(levels_apart(ours, theirs), 0.95) <= 1


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
def test_padded_crops(drawn, mode):
    recipe = augment.RandomCrop((70, 80), (9, 3, 5, 7), fill=99, padding_mode=mode)
    padded = functional.pad(TENSOR, [9, 3, 5, 7], 99 if mode == "constant" else 0, mode)
    for ours, corners in zip(*drawn(recipe), strict=True):
        left, top = ((9, 3) - corners[0]).round().astype(int)
        assert levels_apart(ours, padded[:, top : top + 70, left : left + 80]).max() == 0


def cuts(corners, size):
    """Top, left, height and width of what each sample shows."""
    scale = (corners[:, 2] - corners[:, 0]) / (WIDTH, HEIGHT)
    return np.hstack([(-corners[:, 0] / scale)[:, ::-1], (size / scale)[:, ::-1]]).round()


def test_resized_crops(drawn):
    images, corners = drawn(augment.RandomResizedCrop(96))
    for ours, cut in zip(images, cuts(corners, 96).astype(int).tolist(), strict=True):
        theirs = functional.resized_crop(TENSOR.float(), *cut, [96, 96])
        assert levels_apart(ours, theirs)[3:-3, 3:-3].max() <= 1


def test_perspective(drawn):
    for ours, corners in zip(*drawn(augment.RandomPerspective(0.4, 1)), strict=True):
        theirs = functional.perspective(TENSOR.float(), (CORNERS + 0.5).tolist(), corners.tolist())
        assert np.quantile(levels_apart(ours, theirs), 0.9) <= 1


def assert_one_distribution(ours, theirs):
    ours, theirs = np.reshape(ours, (len(ours), -1)), np.reshape(theirs, (len(theirs), -1))
    assert ks_2samp(ours, theirs).pvalue.min() > 1e-4


def test_the_numbers_are_drawn_like_torchvisions(drawn):
    torch.manual_seed(0)
    many = range(3000)
    for scale in [(0.08, 1), (0.8, 1.2), (2, 3)]:
        corners = drawn(augment.RandomResizedCrop(16, scale), len(many))[1]
        theirs = [
            transforms.RandomResizedCrop.get_params(TENSOR, scale, (0.75, 4 / 3)) for _ in many
        ]
        assert_one_distribution(cuts(corners, 16), theirs)

    corners = drawn(augment.RandomCrop(60), len(many))[1]
    theirs = [transforms.RandomCrop.get_params(TENSOR, (60, 60)) for _ in many]
    assert_one_distribution(cuts(corners, 60), theirs)

    erased = (drawn(augment.RandomErasing(1, ratio=(0.3, 1)), len(many))[0] == 0).all(3)
    rows, columns = erased.any(2), erased.any(1)
    ours = np.column_stack([rows.argmax(1), columns.argmax(1), rows.sum(1), columns.sum(1)])
    theirs = [
        transforms.RandomErasing.get_params(TENSOR, (0.02, 0.33), (0.3, 1), [0]) for _ in many
    ]
    assert_one_distribution(ours, [each[:4] for each in theirs])


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return dataset_of(tmp_path_factory.mktemp("faces"), [smooth(96, 96, n) for n in range(16)])


def summary(images):
    """Of each image: each channel's mean, and the mean of each quarter."""
    images = np.asarray(images)
    half = images.shape[-1] // 2
    parts = [images[:, c] for c in range(3)]
    parts += [images[:, :, y : y + half, x : x + half] for y in (0, half) for x in (0, half)]
    return np.column_stack([part.reshape(len(images), -1).mean(1) for part in parts])


@pytest.mark.parametrize("name", [name for name in published_recipes() if name != "usef-kh"])
def test_a_published_recipe_gives_images_like_its_own_code(faces, name):
    torch.manual_seed(0)
    steps = published_recipes(v2)[name]
    to_floats = v2.ToDtype(torch.float32, scale=True)
    recipe = v2.Compose([to_floats if isinstance(s, v2.ToTensor) else s for s in steps])
    rows = faces[np.arange(320) % 16]
    theirs = summary([recipe(torch.tensor(row["image"]).permute(2, 0, 1)) for row in rows])
    ours = summary(next(iter(Loader(rows, 320, augment=published_recipes()[name])))["image"])
    assert (np.abs(ours.mean(0) - theirs.mean(0)) < 0.3 * theirs.std(0)).all()
    assert ours.std(0) == pytest.approx(theirs.std(0), rel=0.25)


FORMS = published_recipes() | {
    mode: [augment.RandomRotation(20), augment.RandomCrop(90, 12, padding_mode=mode)]
    for mode in ("edge", "reflect", "symmetric")
}
FORMS["fill"] = [augment.RandomAffine(30, fill=(200, 9, 90)), augment.GaussianNoise()]
FORMS["nothing"] = None


@pytest.mark.parametrize("device", ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"])
@pytest.mark.parametrize("colour", ["rgb", "grey"])
@pytest.mark.parametrize("name", FORMS)
def test_the_torch_form_gives_the_opencv_forms_pixels(faces, name, colour, device):
    options = {"augment": FORMS[name], "colour": colour, "shuffle": True, "seed": 0}
    loaders = (
        Loader(faces, 6, **options),
        Loader(faces, 6, device=device, backend="torch", **options),
    )
    for _ in range(2):  # streamed, and then kept on the device
        for opencv, other in zip(*map(list, loaders), strict=True):
            assert (opencv["id"], opencv["image"].dtype) == (other["id"], other["image"].dtype)
            assert opencv["image"].shape == other["image"].shape
            level = 1 if other["image"].dtype == torch.uint8 else 1 / 255 / 0.224
            apart = (opencv["image"].float() - other["image"].float().cpu()).abs() / level
            assert apart.max() < 2.01
            assert apart.mean() < 0.3
    assert loaders[1]._epochs.is_resident


def test_albumentations_as_a_transform(faces, monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    import albumentations

    recipe = albumentations.Compose(
        [albumentations.HorizontalFlip(p=1), albumentations.Resize(9, 7)]
    )
    batch = next(faces.batches(16, transform=recipe))
    assert np.array_equal(batch["image"], [recipe(image=row["image"])["image"] for row in faces])
