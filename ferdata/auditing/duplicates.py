"""Exact copies, near copies and blank images among some samples."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ferdata.auditing.files import FileImages
from ferdata.dataset import Dataset
from ferdata.linking import linked
from ferdata.store import Array, Rows

THRESHOLD = 0.91  # docs/benchmarks.md has its basis


@dataclass(frozen=True)
class Duplicates:
    """Group numbers are by sample, and -1 for a sample without a duplicate.

    Attributes:
        original: For each sample, the first one of its file that has exactly its image.
        near: Groups within one file. An exact copy is also a near one.
        pairs: Of near copies, as originals. Some join two groups, or two files.
    """

    original: Rows
    exact: Array
    near: Array
    pairs: Array
    scores: Array
    blank: Array

    def touching(self, samples: Array) -> Array:
        """A mask of the samples that have a near or exact copy among those of a mask."""
        given, paired = np.zeros((2, len(samples)), bool)
        given[self.original[samples]] = True
        ones, others = self.pairs.T
        paired[ones[given[others]]] = True
        paired[others[given[ones]]] = True
        in_groups = _in_groups_of(self.near, samples) | _in_groups_of(self.exact, samples)
        return np.asarray(in_groups | paired[self.original])

    def linked(self) -> Rows:
        """For each sample, the first that any chain of copies links it to."""
        links = [self.pairs]
        for groups in self.exact, self.near:
            members = np.flatnonzero(groups >= 0)
            links.append(np.column_stack([members, members[first_alike(groups[members])]]))
        return linked(len(self.near), *np.vstack(links).T)


def find_duplicates(data: Dataset, threshold: float, near: bool = True) -> Duplicates:
    everyone, hashes = np.arange(len(data)), data.text_column("image_hash")
    original, leader, blank = everyone.copy(), everyone.copy(), np.zeros(len(data), bool)
    pairs, scores = [np.empty((0, 2), np.intp)], [np.empty(0)]
    searched: list[tuple[FileImages, Rows]] = []  # with the first sample of each image, or -1
    for number, (file, samples, _) in enumerate(data.parts()):
        if file.storage == "none" or not len(samples):
            continue
        images = FileImages(data.in_one_file(number), threshold)
        original[samples] = leader[samples] = samples[first_alike(images.of_sample)]
        if near:
            first = np.full(len(images), -1)
            first[images.of_sample] = original[samples]
            searched.append((images, first))
            leaders = _leaders(len(images), images.copies["pairs"])[images.of_sample]
            leader[samples] = samples[first_alike(leaders)]
            blank[samples] = images.copies["blank"][images.of_sample]
            pairs.append(first[images.copies["pairs"]])
            scores.append(images.copies["scores"])
    paired = np.vstack(pairs)
    in_pairs = paired[(paired >= 0).all(1)].ravel()
    for (ones, our_first), (others, their_first) in combinations(searched, 2):
        ours, theirs = (found := ones.copies_in(others))["pairs"].T
        pairs.append(np.column_stack([our_first[ours], their_first[theirs]]))
        scores.append(found["scores"])

    are_here = (np.vstack(pairs) >= 0).all(1)
    sequences = _sequences(data)
    exact = np.where(hashes.present(), first_alike(hashes.values), everyone)
    return Duplicates(
        original=original,
        exact=_numbered(exact, sequences, always=np.arange(0)),
        near=_numbered(leader, sequences, always=leader[in_pairs]),
        pairs=np.vstack(pairs)[are_here],
        scores=np.concatenate(scores)[are_here],
        blank=blank,
    )


def first_alike(values: Array) -> Rows:
    """For each value, the position of the first that equals it."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(first[inverse])


def _in_groups_of(groups: Array, samples: Array) -> Array:
    """A mask of all the members of any group that a sample of this mask is in."""
    return np.isin(groups, groups[samples & (groups >= 0)])


def _sequences(data: Dataset) -> Array:
    """A number that the frames of one sequence of one file share, and no other sample does."""
    codes = data.codes("sequence")
    return np.where(codes >= 0, len(data) * (1 + data.file_numbers()) + codes, np.arange(len(data)))


def _leaders(count: int, pairs: Array) -> Rows:
    """For each image, the one that leads its group.

    Every member matches the leader itself, so that groups do not chain.
    """
    partners = defaultdict(list)
    for one, other in pairs.tolist():
        partners[one].append(other)
        partners[other].append(one)
    leader, taken = np.arange(count), set[int]()
    for image in sorted(partners, key=lambda image: (-len(partners[image]), image)):
        if image not in taken:
            members = list({image, *partners[image]} - taken)
            leader[members] = image
            taken.update(members)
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
