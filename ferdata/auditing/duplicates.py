"""Exact copies, near copies and blank images."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ferdata.auditing.matching import similarities
from ferdata.auditing.neighbours import candidates
from ferdata.auditing.pool import Pool
from ferdata.images import Pixels
from ferdata.randomness import RandomGenerator
from ferdata.splits.linking import linked
from ferdata.store import Array, Rows

THRESHOLD = 0.95  # docs/benchmarks.md has its basis
_BLANK_RANGE = 6  # grey levels between a thumbnail's darkest and lightest pixel


@dataclass(frozen=True)
class Twins:
    """Group numbers are by sample, and -1 for a sample without a twin."""

    exact: Array
    near: Array  # an exact copy is also a near one
    pairs: Array  # of near copies, each the first sample of its exact group; some join two groups
    scores: Array
    blank: Array
    searched: int  # how many distinct images were searched for near copies, of:
    distinct: int

    def touching(self, samples: Array) -> Array:
        """A mask of the samples that have a near twin among those of a mask."""
        one, other = self.near[self.pairs.T]
        reached = np.zeros(self.near.max() + 2, bool)
        reached[self.near[samples]] = True
        reached[-1] = False
        direct = np.zeros(len(samples), bool)
        held = np.isin(self.exact, self.exact[samples & (self.exact >= 0)]) | samples
        for a, b in (self.pairs[one != other].T, self.pairs[one != other].T[::-1]):
            direct[a[held[b]]] = True
        return np.asarray(
            reached[self.near]
            | direct
            | np.isin(self.exact, self.exact[direct & (self.exact >= 0)])
        )


def find_twins(pool: Pool, threshold: float, most: int | None = None) -> Twins:
    """With `most`, near copies are sought only among that many images, chosen at random."""
    hashes = pool.text("image_hash")
    has_pixels = np.array([view.storage != "none" for view in pool.views])[pool.file]
    _, first, inverse = np.unique(hashes.astype("S"), return_index=True, return_inverse=True)
    original = np.where(hashes == "", np.arange(pool.size), first[inverse])
    distinct = np.flatnonzero((original == np.arange(pool.size)) & has_pixels)
    searched = np.sort(distinct[RandomGenerator(0).permutation(len(distinct))[:most]])
    thumbnails = pool.thumbnails(searched)
    blank = np.zeros(pool.size, bool)
    blank[searched] = np.ptp(thumbnails, axis=(1, 2)) <= _BLANK_RANGE
    # One person's frames look alike without being copies, so they share an owner. So do blank images.
    subject = pool.codes("subject")
    owners = np.where(subject >= 0, pool.size * (1 + pool.file) + subject, np.arange(pool.size))
    owners[blank] = -1
    pairs, scores, leader = np.empty((0, 2), np.intp), np.empty(0), np.arange(pool.size)
    if len(searched) > 1:
        ones, others, mirrored = candidates(thumbnails, owners[searched])
        scores = similarities(thumbnails, ones, others, mirrored)
        close = (scores >= threshold) & ~blank[searched[ones]] & ~blank[searched[others]]
        pairs, once = np.unique(np.column_stack([ones, others])[close], axis=0, return_index=True)
        leader[searched] = searched[_leaders(thumbnails, pairs, threshold)]
        pairs, scores = searched[pairs], scores[close][once]
    sequence = pool.codes("sequence")
    places = np.where(sequence >= 0, pool.size * (1 + pool.file) + sequence, np.arange(pool.size))
    near = _numbered(leader[original], places, leader[pairs.ravel()])
    return Twins(
        _numbered(original, places, pairs[:0, 0]),
        near,
        pairs,
        scores,
        blank[original],
        len(searched),
        len(distinct),
    )


def _leaders(thumbnails: Pixels, pairs: Array, threshold: float) -> Rows:
    """For each image, the one that leads its group. Every member matches the leader itself, so nothing chains."""
    leader = np.arange(len(thumbnails))
    while len(pairs):
        component, degree = (
            linked(len(leader), *pairs.T),
            np.bincount(pairs.ravel(), minlength=len(leader)),
        )
        members = defaultdict(list)
        for image in np.flatnonzero(degree).tolist():
            members[component[image]].append(image)
        heads = {key: max(own, key=degree.__getitem__) for key, own in members.items()}
        known = set(map(tuple, pairs.tolist()))
        joining = np.array([(heads[key], image) for key, own in members.items() for image in own])
        joins = np.array([a == b or (min(a, b), max(a, b)) in known for a, b in joining.tolist()])
        unknown = np.flatnonzero(~joins)
        for mirrored in (False, True):
            joins[unknown] |= (
                similarities(
                    thumbnails,
                    joining[unknown, 0],
                    joining[unknown, 1],
                    np.full(len(unknown), mirrored),
                )
                >= threshold
            )
        leader[joining[joins, 1]] = joining[joins, 0]
        pairs = pairs[~np.isin(pairs, joining[joins, 1]).any(1)]
    return leader


def _numbered(heads: Array, places: Array, paired: Array) -> Array:
    """Number the groups that reach beyond one place: the frames of one sequence are not each other's twins."""
    wanted = np.zeros(len(heads), bool)
    wanted[heads[places != places[heads]]] = wanted[paired] = True
    return np.where(wanted, wanted.cumsum() - 1, -1)[heads]
