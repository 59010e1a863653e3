"""The faces on the page: a sample for the gallery, and pairs of duplicates."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from ferdata.auditing import Audit
from ferdata.auditing.findings import conflicts, file_names
from ferdata.dataset import Dataset
from ferdata.images import data_uri
from ferdata.randomness import RandomGenerator
from ferdata.store import Array, Rows
from ferdata.wording import natural

SIDE = 112
_MOST_PAIRS = 24
_MOST_CHOICES = 1000  # of a filter

Face = dict[str, Any]


def gallery(audit: Audit, number: int, most: int) -> dict[str, Any]:
    """Some of a file's faces; the filters' choices; and how many samples have each mix of them.

    Every class, side and subject gets its turn before any has a second face.
    """
    samples = np.flatnonzero(audit.data.file_numbers() == number)
    samples = samples[RandomGenerator(0).permutation(len(samples))]
    facets, filters = _facets(audit, samples), {}
    for name, values in facets.items():
        choices = {choice for value in set(values.tolist()) for choice in value.split(" + ")} - {""}
        if 0 < len(choices) <= _MOST_CHOICES:
            filters[name] = sorted(choices, key=natural)
    # A face without a label comes last, or most of CK+'s would be such.
    turns = [np.zeros(len(samples), int), *(_turns(facets[name]) for name in filters)]
    order = np.lexsort((np.min(turns[1:] or turns, axis=0), facets["class"] == ""))
    mixes = Counter(zip(*(facets[name].tolist() for name in filters), strict=True))
    tally = [dict(zip(filters, mix, strict=True)) | {"count": n} for mix, n in mixes.items()]
    return {
        "gallery": _faces(audit, samples[order[:most]], number, crop=True),
        "filters": filters,
        "tally": tally or [{"count": len(samples)}],
    }


def pairs(audit: Audit) -> list[dict[str, Any]]:
    """Each file's near and exact duplicates in turn; first those that cross sides or conflict."""
    data, duplicates = audit.data, audit.duplicates
    copies = np.flatnonzero(duplicates.exact >= 0)
    copies = copies[np.lexsort((audit.sides[copies], duplicates.exact[copies]))].tolist()
    exact = [(a, b) for a, b in pairwise(copies) if duplicates.exact[a] == duplicates.exact[b]]
    every = np.vstack([duplicates.pairs, np.array(exact, np.intp).reshape(-1, 2)])
    scores = [*duplicates.scores.tolist(), *[None] * len(exact)]

    (one, other), file = every.T, data.file_numbers()
    crosses = (audit.sides[one] != audit.sides[other]) | (file[one] != file[other])
    leaks = crosses & (audit.leaking[one] | audit.leaking[other])
    order = np.lexsort((~conflicts(data, duplicates)[one], ~crosses, ~leaks))
    # One pair stands for all that join the same two subjects.
    subject = data.codes("subject")
    who = np.where(subject >= 0, len(data) * (1 + file) + subject, np.arange(len(data)))
    order = order[np.sort(np.unique(who[every[order]], axis=0, return_index=True)[1])]
    kinds = (file[one] * len(data.files) + file[other])[order] * 2 + (order < len(duplicates.pairs))
    order = order[np.argsort(_turns(kinds), kind="stable")][:_MOST_PAIRS]

    faces: dict[int, Face] = {}
    shown = np.unique(every[order])
    for number, name in enumerate(file_names(data)):
        if len(own := shown[file[shown] == number]) and data.files[number].storage != "none":
            for sample, face in zip(own.tolist(), _faces(audit, own, number, False), strict=True):
                faces[sample] = face | {"file": name}
    return [
        {"faces": [faces[sample] for sample in every[at].tolist()], "score": scores[at]}
        for at in order.tolist()
        if all(sample in faces for sample in every[at].tolist())
    ]


def _faces(audit: Audit, samples: Rows, number: int, crop: bool) -> list[Face]:
    view: Dataset = audit.data.take(samples).in_one_file(number)
    columns = {"id": view.array("id")} | _facets(audit, samples)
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


def _facets(audit: Audit, samples: Rows) -> dict[str, Array]:
    subjects = audit.data.take(samples).text("subject")
    return {"class": audit.labels[samples], "side": audit.sides[samples], "subject": subjects}


def _turns(values: Array) -> Array:
    """How many equal values come before each."""
    order = values.argsort(kind="stable")
    turns = np.empty(len(values), np.intp)
    turns[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return turns
