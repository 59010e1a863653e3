"""Features of a view's samples. None depends on any other sample's data or label."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from scipy.spatial import Delaunay

from ferdata.baselines import patches, textures
from ferdata.dataset import Dataset
from ferdata.errors import FerdataError
from ferdata.images import Framing, in_output_pixels
from ferdata.images.mean_face import MEAN_FACE
from ferdata.loading import Batch
from ferdata.parallel import threaded
from ferdata.progress import progress
from ferdata.store import Array, Column

PATCHES = ("hog-patches", "lbp-patches", "gabor-patches")
FEATURES = ("hog", "lbp", "gabor", "shape", "appearance", *PATCHES)
_CANONICAL = (93, 87)  # height and width, as in the CK+ paper
_INNER_MOUTH_CORNERS = [60, 64]  # which the 66-point scheme lacks


def features(view: Dataset, name: str, *, from_neutral: bool = True) -> Array:
    """A row for each sample; NaN where it lacks the landmarks that the others are aligned by."""
    if name in ("hog", "lbp", "gabor"):
        texture = getattr(textures, name)
        return _of_images(view, textures.SIDE, lambda batch: texture(batch["image"][..., 0]), name)
    points = view.facts("landmarks") if view.has("landmarks") else None
    usable = points is not None and "anchors" in points.attrs
    if points is None or not usable or (name == "appearance" and points.values.shape[1] < 66):
        raise FerdataError(
            f"The {name} features need landmarks that {view.name} lacks. Use hog, lbp or gabor."
        )
    if name in PATCHES:
        patch = getattr(patches, name.removesuffix("-patches"))
        return _of_images(
            view, textures.SIDE, lambda each: patch(each["image"][..., 0], each["landmarks"]), name
        )
    neutral = view.first_frames() if from_neutral and view.has("sequence") else None
    if name == "shape":
        base = None if neutral is None else neutral.column("landmarks")
        return _shape(view.column("landmarks"), base)
    own = _of_images(view, 128, _canonical, name)
    if neutral is not None:
        _, first, inverse = np.unique(neutral.rows(), return_index=True, return_inverse=True)
        own -= _of_images(neutral[first], 128, _canonical, name)[inverse]
    return own


def _of_images(view: Dataset, size: int, function: Callable[[Batch], Array], label: str) -> Array:
    aligns = view.has("landmarks") and "anchors" in view.facts("landmarks").attrs
    usable = np.flatnonzero(view.croppable()) if aligns else np.arange(len(view))
    batches = view.take(usable).batches(
        32,
        size=size,
        crop="aligned" if aligns else None,
        colour="grey",
        columns=["landmarks"] if aligns else [],
        cache=False,
    )
    table, done = np.empty((len(view), 0), np.float32), 0
    with progress(f"Computing {label}", len(usable), " images") as bar:
        for block in threaded(function, batches):
            if not done:
                table = np.full((len(view), block.shape[1]), np.nan, np.float16)
            table[usable[done : done + len(block)]] = block
            done += len(block)
            bar.update(len(block))
    return table


def _shape(landmarks: Column, neutral: Column | None) -> Array:
    """The points without position, size and tilt.

    They are those of the aligned crop or, fitted to the neutral face, their distance from it.
    """
    base = landmarks if neutral is None else neutral
    framing, rows = Framing.of(100, "aligned", "grey"), np.arange(len(base.values))
    squares = np.asarray(framing.face_squares({"landmarks": base}, rows))
    with np.errstate(invalid="ignore"):
        level = in_output_pixels(base.values, squares, 100)
        if neutral is None:
            return level.reshape(len(level), -1)
        own, rest = (_centred(points @ [1, 1j]) for points in (landmarks.values, level))
        fit = (own.conj() * rest).sum(1, keepdims=True) / (np.abs(own) ** 2).sum(1, keepdims=True)
    return np.asarray((fit * own - rest).view(float), np.float32)


def _centred(points: Array) -> Array:
    return np.asarray(points - points.mean(1, keepdims=True))


def _canonical(batch: Batch) -> Array:
    """The landmarks' mesh warped onto a fixed face, with brightness and contrast evened."""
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
