"""Exact copies, near copies and blank images."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ferdata.auditing.matching import similarities
from ferdata.auditing.neighbours import candidates
from ferdata.auditing.thumbnails import thumbnails_of
from ferdata.dataset import Dataset
from ferdata.images import Pixels
from ferdata.linking import linked
from ferdata.randomness import RandomGenerator
from ferdata.store import Array, Rows

THRESHOLD = 0.95  # docs/benchmarks.md has its basis
_BLANK_RANGE = 6  # grey levels between a thumbnail's darkest and lightest pixel


@dataclass(frozen=True)
class Duplicates:
    """Group numbers are by sample, and -1 for a sample without a duplicate."""

    exact: Array
    near: Array  # an exact copy is also a near one
    pairs: Array  # of near copies, each the first sample of its exact group; some join two groups
    scores: Array
    blank: Array
    searched: int  # how many distinct images were searched for near copies, of:
    distinct: int

    def touching(self, samples: Array) -> Array:
        """A mask of the samples that have a near copy among those of a mask."""
        in_same_group = _in_groups_of(self.near, samples)
        # A pair that joins two groups reaches only its own two images, and their exact copies.
        given = samples | _in_groups_of(self.exact, samples)
        paired = np.zeros(len(samples), bool)
        ones, others = self.pairs[self.near[self.pairs[:, 0]] != self.near[self.pairs[:, 1]]].T
        paired[ones[given[others]]] = True
        paired[others[given[ones]]] = True
        return np.asarray(in_same_group | paired | _in_groups_of(self.exact, paired))


def find_duplicates(data: Dataset, threshold: float, limit: int | None = None) -> Duplicates:
    """With a `limit`, near copies are sought among only that many images, chosen at random."""
    everyone, hashes = np.arange(len(data)), data.text_column("image_hash")
    _, first, inverse = np.unique(hashes.values, return_index=True, return_inverse=True)
    original = np.where(hashes.present(), first[inverse], everyone)
    has_pixels = np.array([file.storage != "none" for file in data.files])[data.file_numbers()]
    distinct = np.flatnonzero((original == everyone) & has_pixels)
    searched = np.sort(distinct[RandomGenerator(0).permutation(len(distinct))[:limit]])
    thumbnails = thumbnails_of(data, searched)
    blank = np.zeros(len(data), bool)
    blank[searched] = np.ptp(thumbnails, axis=(1, 2)) <= _BLANK_RANGE
    # One person's frames look alike without being copies, so they share an owner, as blanks do.
    owners = _within_files(data, "subject")
    owners[blank] = -1

    pairs, scores, leader = np.empty((0, 2), np.intp), np.empty(0), everyone.copy()
    if len(searched) > 1:
        ones, others, mirrored = candidates(thumbnails, owners[searched])
        scores = similarities(thumbnails, ones, others, mirrored)
        close = (scores >= threshold) & ~blank[searched[ones]] & ~blank[searched[others]]
        pairs, once = np.unique(np.column_stack([ones, others])[close], axis=0, return_index=True)
        leader[searched] = searched[_leaders(thumbnails, pairs, threshold)]
        pairs, scores = searched[pairs], scores[close][once]
    sequences = _within_files(data, "sequence")
    return Duplicates(
        exact=_numbered(original, sequences, always=np.arange(0)),
        near=_numbered(leader[original], sequences, always=leader[pairs.ravel()]),
        pairs=pairs,
        scores=scores,
        blank=blank[original],
        searched=len(searched),
        distinct=len(distinct),
    )


def _in_groups_of(groups: Array, samples: Array) -> Array:
    """A mask of all the members of any group that a sample of this mask is in."""
    return np.isin(groups, groups[samples & (groups >= 0)])


def _within_files(data: Dataset, column: str) -> Array:
    """A number that the samples of one file share if they share a value, and no other does."""
    codes = data.codes(column)
    return np.where(codes >= 0, len(data) * (1 + data.file_numbers()) + codes, np.arange(len(data)))


def _leaders(thumbnails: Pixels, pairs: Array, threshold: float) -> Rows:
    """For each image, the one that leads its group.

    Every member matches the leader itself, so that groups do not chain.
    """
    leader = np.arange(len(thumbnails))
    while len(pairs):
        # Of each linked set, the image in most pairs is proposed as the leader of all.
        component = linked(len(leader), pairs[:, 0], pairs[:, 1])
        degree = np.bincount(pairs.ravel(), minlength=len(leader))
        members = defaultdict(list)
        for image in np.flatnonzero(degree).tolist():
            members[component[image]].append(image)
        known, proposed, joins = set(map(tuple, pairs.tolist())), [], []
        for images in members.values():
            head = max(images, key=lambda image: degree[image])
            for image in images:
                proposed.append((head, image))
                joins.append(head == image or (min(head, image), max(head, image)) in known)
        (heads, followers), accepted = np.array(proposed).T, np.array(joins)
        untried = np.flatnonzero(~accepted)
        for mirrored in (False, True):
            flags = np.full(len(untried), mirrored)
            scores = similarities(thumbnails, heads[untried], followers[untried], flags)
            accepted[untried] |= scores >= threshold
        leader[followers[accepted]] = heads[accepted]
        pairs = pairs[~np.isin(pairs, followers[accepted]).any(1)]
    return leader


def _numbered(leaders: Array, sequences: Array, always: Rows) -> Array:
    """Number the groups that reach beyond one sequence, whose frames are no duplicates.

    Args:
        leaders: For each sample, the one that stands for its group.
        sequences: A number for each sample's sequence.
        always: Leaders whose groups get a number in any case.
    """
    is_numbered = np.zeros(len(leaders), bool)
    reaches_beyond = sequences != sequences[leaders]
    is_numbered[leaders[reaches_beyond]] = True
    is_numbered[always] = True
    return np.where(is_numbered, is_numbered.cumsum() - 1, -1)[leaders]
