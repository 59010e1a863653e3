"""The faces on the page: a sample for the gallery, and pairs of duplicates."""

from itertools import pairwise
from typing import Any

import numpy as np

from ferdata.auditing import Audit
from ferdata.auditing.findings import conflicts
from ferdata.dataset import Dataset
from ferdata.images import data_uri
from ferdata.randomness import RandomGenerator
from ferdata.store import Array

SIDE = 112
_MOST_PAIRS = 60


def gallery(view: Dataset, most: int) -> list[dict[str, Any]]:
    """Every class, partition and subject gets its turn before any has a second face."""
    if view.storage == "none":
        return []
    facets = _facets(view)
    order = RandomGenerator(0).permutation(len(view))
    turns = [_turns(values[order]) for values in facets.values() if (values != "").any()]
    return _faces(
        view,
        order[np.argsort(np.min(turns, axis=0), kind="stable")[:most]] if turns else order[:most],
    )


def pairs(audit: Audit) -> list[dict[str, Any]]:
    """Near and exact duplicates in turn, those across partitions or files and with conflicting labels first."""
    pool, twins = audit.pool, audit.twins
    copies = np.flatnonzero(twins.exact >= 0)
    copies = copies[twins.exact[copies].argsort(kind="stable")].tolist()
    exact = np.array(
        [pair for pair in pairwise(copies) if twins.exact[pair[0]] == twins.exact[pair[1]]], np.intp
    )
    every, scores = (
        np.vstack([twins.pairs, exact.reshape(-1, 2)]),
        [*twins.scores.tolist(), *[None] * len(exact)],
    )
    one, other = every.T
    partition, conflicting = pool.text("partition"), conflicts(pool, twins)
    interest = (
        2 * ((partition[one] != partition[other]) | (pool.file[one] != pool.file[other]))
        + conflicting[one]
    )
    order = np.argsort(-interest, kind="stable")
    order = order[np.argsort(_turns(order < len(twins.pairs)), kind="stable")][:_MOST_PAIRS]
    faces: dict[int, dict[str, Any]] = {}
    for index, view in enumerate(pool.views):
        own = np.unique(every[order][pool.file[every[order]] == index])
        if len(own) and view.storage != "none":
            shown = _faces(view, own - pool.starts[index], crop=False)
            faces |= {
                sample: face | {"file": pool.names[index]}
                for sample, face in zip(own.tolist(), shown, strict=True)
            }
    return [
        {"faces": [faces[sample] for sample in every[at].tolist()], "score": scores[at]}
        for at in order.tolist()
        if all(sample in faces for sample in every[at].tolist())
    ]


def _faces(view: Dataset, positions: Array, crop: bool = True) -> list[dict[str, Any]]:
    chosen = view[positions]
    has_points = "landmarks" in view.columns
    # Whole video frames show little face; web images are faces already.
    croppable = (
        chosen.croppable("face")
        if crop and has_points and "sequence" in view.columns
        else np.zeros(len(chosen), bool)
    )
    faces = [{"id": id_} for id_ in chosen.array("id").tolist()]
    for name, values in _facets(chosen).items():
        for face, value in zip(faces, values.tolist(), strict=True):
            face[name] = value
    for own, kind in ((croppable, "face"), (~croppable, "none")):
        for batch in chosen[own].batches(
            len(chosen), size=SIDE, crop=kind, colour="rgb", columns=["landmarks"] * has_points
        ):
            for index, at in enumerate(np.flatnonzero(own)):
                points = batch["landmarks"][index] + 0.5 if has_points else []
                faces[at]["points"] = "".join(
                    f"M{x:.1f} {y:.1f}h0" for x, y in points if np.isfinite(x + y)
                )
                faces[at]["image"] = data_uri(batch["image"][index])
    return faces


def _facets(view: Dataset) -> dict[str, Array]:
    blank = np.full(len(view), "")
    label = next(
        (
            name
            for name in ("sequence_expression", "expression", "compound")
            if name in view.columns
        ),
        None,
    )
    classes = (
        blank
        if label is None
        else np.array([*view.attributes(label)["classes"], ""])[view.array(label)]
    )
    return {"class": classes} | {
        name: view.array(name) if name in view.columns else blank
        for name in ("partition", "subject")
    }


def _turns(values: Array) -> Array:
    """How many equal values come before each."""
    order = values.argsort(kind="stable")
    turns = np.empty(len(values), np.intp)
    turns[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return turns
