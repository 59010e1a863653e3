"""Features of a view's samples, computed once and on all cores. None depends on any other sample's data or label."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from scipy.spatial import Delaunay

from ferdata.baselines import textures
from ferdata.dataset import Dataset
from ferdata.dataset.loader import Batch
from ferdata.errors import FerdataError
from ferdata.images import Framing, in_output_pixels
from ferdata.store import Array
from ferdata.synthetic.faces import MEAN_FACE
from ferdata.work import progress, threaded

FEATURES = ("hog", "lbp", "gabor", "shape", "appearance")
_CANONICAL = (93, 87)  # height and width, as in the CK+ paper
_INNER_MOUTH_CORNERS = [60, 64]  # which the 66-point scheme lacks


def features(view: Dataset, name: str, *, from_neutral: bool = True) -> Array:
    """A row for each sample; NaN where it lacks the landmarks that the others are aligned by."""
    if name not in FEATURES:
        raise FerdataError(
            f"The features {name!r} are unknown. Choose from {', '.join(FEATURES)} or fusion."
        )
    if name in ("hog", "lbp", "gabor"):
        texture = getattr(textures, name)
        return _of_images(view, textures.SIDE, lambda batch: texture(batch["image"][..., 0]), name)
    if "landmarks" not in view.columns or (
        name == "appearance" and view.array("landmarks").shape[1] < 66
    ):
        raise FerdataError(
            f"The {name} features need landmarks that {view.path.name} lacks. Use hog, lbp or gabor."
        )
    neutral = view.first_frames() if from_neutral and "sequence" in view.columns else None
    if name == "shape":
        return _shape(
            view.array("landmarks"), None if neutral is None else neutral.array("landmarks")
        )
    own = _of_images(view, 128, _canonical, name)
    if neutral is not None:
        _, first, inverse = np.unique(
            neutral.selection.rows(), return_index=True, return_inverse=True
        )
        own -= _of_images(neutral[first], 128, _canonical, name)[inverse]
    return own


def _of_images(view: Dataset, size: int, function: Callable[[Batch], Array], label: str) -> Array:
    aligns = "landmarks" in view.columns
    usable = np.flatnonzero(view.croppable()) if aligns else np.arange(len(view))
    options = {
        "size": size,
        "crop": "aligned" if aligns else None,
        "colour": "grey",
        "columns": ["landmarks"] * aligns,
    }
    table, done = np.empty((len(view), 0), np.float32), 0
    with progress(f"Computing {label}", len(usable), " images") as bar:
        for block in threaded(function, view[usable].batches(32, **options)):
            table = table if done else np.full((len(view), block.shape[1]), np.nan, np.float32)
            table[usable[done : done + len(block)]], done = block, done + len(block)
            bar.update(len(block))
    return table


def _shape(landmarks: Array, neutral: Array | None) -> Array:
    """The points without position, size and tilt: those of the aligned crop or, fitted to the neutral face, less it."""
    base = landmarks if neutral is None else neutral
    squares = Framing.of(100, "aligned", "grey").face_squares(base, None, np.arange(len(base)))
    assert squares is not None
    with np.errstate(invalid="ignore"):
        level = in_output_pixels(base, squares, 100)
        if neutral is None:
            return level.reshape(len(level), -1)
        own, rest = (z - z.mean(1, keepdims=True) for z in (landmarks @ [1, 1j], level @ [1, 1j]))
        fit = (own.conj() * rest).sum(1, keepdims=True) / (np.abs(own) ** 2).sum(1, keepdims=True)
    return np.asarray((fit * own - rest).view(float), np.float32)


def _canonical(batch: Batch) -> Array:
    """Each triangle of the landmarks' mesh warped onto a fixed face, with the brightness and contrast evened."""
    blend, inside = _mesh(batch["landmarks"].shape[1])
    maps = (blend @ batch["landmarks"]).reshape(-1, *_CANONICAL, 2)
    warped = [
        cv2.remap(image, where, None, cv2.INTER_LINEAR)
        for image, where in zip(batch["image"], maps, strict=True)
    ]
    pixels = np.reshape(warped, (len(maps), -1))[:, inside].astype(np.float32)
    return np.asarray((pixels - pixels.mean(1, keepdims=True)) / (pixels.std(1, keepdims=True) + 1))


@cache
def _mesh(points: int) -> tuple[Array, Array]:
    """Each canonical pixel as a blend of landmarks, and which pixels lie in the face."""
    plane = MEAN_FACE if points == 68 else np.delete(MEAN_FACE, _INNER_MOUTH_CORNERS)
    face = np.column_stack([plane.real, plane.imag])
    mesh = Delaunay((face - face.min(0)) / np.ptp(face, axis=0) * (np.array(_CANONICAL[::-1]) - 1))
    pixels = np.argwhere(np.ones(_CANONICAL))[:, ::-1]
    triangle = mesh.find_simplex(pixels)
    two = np.einsum(
        "nij,nj->ni", mesh.transform[triangle, :2], pixels - mesh.transform[triangle, 2]
    )
    blend = np.zeros((len(pixels), points), np.float32)
    np.put_along_axis(
        blend, mesh.simplices[triangle], np.column_stack([two, 1 - two.sum(1)]), axis=1
    )
    return blend, triangle >= 0
