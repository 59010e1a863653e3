import subprocess
import sys

import numpy as np
import pytest

from ferdata import synthetic
from ferdata.errors import FerdataError
from ferdata.synthetic.drawing import Camera
from ferdata.synthetic.faces import EXPRESSIONS, Face, Person, Pose

EVERY_LAYOUT = [
    (dataset, layout) for dataset, layouts in synthetic.LAYOUTS.items() for layout in layouts
]


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize(("dataset", "layout"), EVERY_LAYOUT)
def test_same_seed_gives_same_bytes(dataset, layout, tmp_path, monkeypatch):
    if (dataset, layout) == ("disfa", "official"):
        pytest.importorskip("av")
    first = synthetic.download(dataset, tmp_path / "first", layout=layout, size=2)
    monkeypatch.setattr("time.time", lambda: 1e9)
    second = synthetic.download(dataset, tmp_path / "second", layout=layout, size=2)
    assert first and first.keys() == second.keys()
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_another_seed_gives_other_faces(tmp_path):
    for seed in (0, 1):
        synthetic.download("rafdb", tmp_path / str(seed), size=2, seed=seed)
    assert contents(tmp_path / "0") != contents(tmp_path / "1")


def test_nothing_is_overwritten_or_half_written(tmp_path):
    (tmp_path / "Landmarks.zip").write_bytes(b"mine")
    with pytest.raises(FerdataError, match=r"Landmarks\.zip"):
        synthetic.download("ckplus", tmp_path)
    with pytest.raises(FerdataError, match="exists"):
        synthetic.write_fer2013_csv(tmp_path / "Landmarks.zip", [])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"mine"]


@pytest.mark.parametrize(
    "mistake", [{"dataset": "mmi"}, {"layout": "rar"}, {"size": 0}, {"seed": -1}]
)
def test_a_bad_argument_is_named(mistake, tmp_path):
    with pytest.raises(FerdataError, match=str(*mistake.values())):
        synthetic.download(**{"dataset": "fer2013", "folder": tmp_path, **mistake})


def test_a_fer2013_csv_holds_the_given_rows(tmp_path):
    pixels = np.arange(48 * 48).astype(np.uint8).reshape(48, 48)
    synthetic.write_fer2013_csv(tmp_path / "fer2013.csv", [(5, "PublicTest", pixels)])
    expected = f"emotion,pixels,Usage\n5,{' '.join(map(str, pixels.ravel()))},PublicTest\n"
    assert (tmp_path / "fer2013.csv").read_bytes() == expected.encode()


def test_importing_loads_no_heavy_library():
    check = "import sys, ferdata.synthetic; assert not {'av', 'scipy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("seed", range(5))
def test_landmarks_fit_the_drawing(seed, monkeypatch):
    """The dark of an open mouth, with its teeth, is centred on the points of the inner lips."""
    monkeypatch.setattr(Camera, "_mottled", lambda self, image, face: image)  # for flat colours
    rng = np.random.default_rng(seed)
    face = Face.of(Person.random(rng), {25: 4, 26: 4}, Pose.random(rng), rng)
    camera = Camera(400, 300)
    pixels, points = np.asarray(camera.shoot(face)), camera.landmarks(face)

    def colour(point):
        x, y = point.round().astype(int)
        return pixels[y, x].astype(int)

    for eye in (points[36:42], points[42:48]):
        assert colour(eye.mean(axis=0)).max() < 40  # the pupil
    throat = colour(0.3 * points[62] + 0.7 * points[66])
    y, x = np.nonzero((pixels == throat).all(axis=2))
    assert y.max() == pytest.approx(points[60:68, 1].max(), abs=1.5)
    assert x.mean() == pytest.approx(points[[60, 64, 65, 66, 67], 0].mean(), abs=1.5)


@pytest.fixture(scope="module")
def shapes():
    """Landmarks with the pose taken out: people x expressions x coordinates."""
    rng = np.random.default_rng(0)
    camera = Camera(100, 100)
    faces = [
        Face.of(person, person.perform(expression, rng), Pose.random(rng), rng)
        for person in [Person.random(rng) for _ in range(40)]
        for expression in EXPRESSIONS
    ]
    points = np.array([camera.landmarks(face) for face in faces]) @ [1, 1j]
    left, right = points[:, [0]], points[:, [16]]
    return ((points - left) / (right - left)).view(float).reshape(40, len(EXPRESSIONS), -1)


def accuracy(train, test):
    """Of linear discriminant analysis, on arrays of examples x classes x features."""
    means = train.mean(axis=0)
    scatter = np.cov((train - means).reshape(-1, train.shape[-1]).T) + 1e-5 * np.eye(
        train.shape[-1]
    )
    offsets = test[:, :, None] - means
    distances = (offsets @ np.linalg.inv(scatter) * offsets).sum(axis=-1)
    return (distances.argmin(axis=-1) == np.arange(len(means))).mean()


def test_expression_shows_in_the_landmarks_of_unseen_people(shapes):
    assert accuracy(shapes[:30], shapes[30:]) > 0.8


def test_identity_shows_in_the_landmarks_of_unseen_expressions(shapes):
    by_expression = shapes.swapaxes(0, 1)
    assert accuracy(by_expression[:6], by_expression[6:]) > 0.6
