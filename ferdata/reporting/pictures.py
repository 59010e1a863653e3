"""The faces on the page: a sample for the gallery, and pairs of duplicates."""

from itertools import pairwise
from typing import Any

import numpy as np

from ferdata.auditing import Audit
from ferdata.auditing.findings import class_names, conflicts, file_names
from ferdata.dataset import Dataset
from ferdata.images import data_uri
from ferdata.randomness import RandomGenerator
from ferdata.store import Array

SIDE = 112
_MOST_PAIRS = 60

Face = dict[str, Any]


def gallery(view: Dataset, most: int) -> list[Face]:
    """Every class, partition and subject gets its turn before any has a second face."""
    if not view.has_images:
        return []
    order = RandomGenerator(0).permutation(len(view))
    turns = [_turns(values[order]) for values in _facets(view).values() if (values != "").any()]
    if turns:
        order = order[np.argsort(np.min(turns, axis=0), kind="stable")]
    return _faces(view.take(order[:most]), crop=True)


def pairs(audit: Audit) -> list[dict[str, Any]]:
    """Near and exact duplicates in turn; first those that cross sides or whose labels conflict."""
    data, duplicates = audit.data, audit.duplicates
    copies = np.flatnonzero(duplicates.exact >= 0)
    copies = copies[duplicates.exact[copies].argsort(kind="stable")].tolist()
    exact = [(a, b) for a, b in pairwise(copies) if duplicates.exact[a] == duplicates.exact[b]]
    every = np.vstack([duplicates.pairs, np.array(exact, np.intp).reshape(-1, 2)])
    scores = [*duplicates.scores.tolist(), *[None] * len(exact)]

    one, other = every.T
    partition, file = data.text("partition"), data.file_numbers()
    crosses = (partition[one] != partition[other]) | (file[one] != file[other])
    order = np.lexsort((~conflicts(data, duplicates)[one], ~crosses))
    is_near = order < len(duplicates.pairs)
    order = order[np.argsort(_turns(is_near), kind="stable")][:_MOST_PAIRS]

    faces: dict[int, Face] = {}
    shown = np.unique(every[order])
    for number, name in enumerate(file_names(data)):
        view = data.take(shown).in_one_file(number)
        if len(view) and view.has_images:
            samples = shown[file[shown] == number].tolist()
            for sample, face in zip(samples, _faces(view, crop=False), strict=True):
                faces[sample] = face | {"file": name}
    return [
        {"faces": [faces[sample] for sample in every[at].tolist()], "score": scores[at]}
        for at in order.tolist()
        if all(sample in faces for sample in every[at].tolist())
    ]


def _faces(view: Dataset, crop: bool) -> list[Face]:
    columns = {"id": view.array("id")} | _facets(view)
    faces: list[Face] = [
        {name: str(values[index]) for name, values in columns.items()} for index in range(len(view))
    ]
    has_points = view.has("landmarks")
    # Whole video frames show little face; photos of faces need no crop.
    cropped = np.zeros(len(view), bool)
    if crop and has_points and view.has("sequence"):
        cropped = view.croppable("face")
    for own, kind in ((cropped, "face"), (~cropped, "none")):
        part = view.take(own)
        images = part.array("image", size=SIDE, crop=kind, colour="rgb")
        points = np.empty((len(part), 0, 2))
        if has_points:
            points = part.array("landmarks", size=SIDE, crop=kind) + 0.5
        for index, image, dots in zip(np.flatnonzero(own), images, points, strict=True):
            drawn = [f"M{x:.1f} {y:.1f}h0" for x, y in dots if np.isfinite(x + y)]
            faces[index] |= {"image": data_uri(image), "points": "".join(drawn)}
    return faces


def _facets(view: Dataset) -> dict[str, Array]:
    return {
        "class": class_names(view).astype(str),
        "partition": view.text("partition"),
        "subject": view.text("subject"),
    }


def _turns(values: Array) -> Array:
    """How many equal values come before each."""
    order = values.argsort(kind="stable")
    turns = np.empty(len(values), np.intp)
    turns[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return turns
