"""Finding the pairs of near copies among some thumbnails."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from ferdata.auditing.describing import VIEWS, Describer
from ferdata.auditing.index import Index
from ferdata.auditing.matching import PAIRS_AT_ONCE, similarities
from ferdata.images import Pixels
from ferdata.linking import linked
from ferdata.parallel import threaded
from ferdata.progress import progress
from ferdata.store import Array, Rows

_EFFORT = 1500  # images that each view of an image is compared with
_CANDIDATES = 2  # of each image, in each round
_LEAST_LIKENESS = 0.55  # of a candidate's description
_QUERIES_AT_ONCE = 512
_MOST_ROUNDS = 20
_SMALL_SET = 10  # images; all their pairs are tried


class Search:
    """Gathers the pairs that reach a threshold. Two images of one owner are never a pair."""

    def __init__(self, thumbnails: Pixels, owners: Array, threshold: float) -> None:
        self._thumbnails, self._owners, self._threshold = thumbnails, owners, threshold
        self._describer = Describer(thumbnails)
        self._points = self._in_blocks("Describing", self._describe, np.arange(len(thumbnails)))
        self._scores: dict[tuple[int, int], float] = {}

    def among(self, images: Rows) -> None:
        if len(images):
            self._seek(images, images, _EFFORT)

    def between(self, ones: Rows, others: Rows) -> None:
        """A small side can afford to look at more of a large one."""
        for asking, asked in (ones, others), (others, ones):
            if len(asking) and len(asked):
                self._seek(asking, asked, _EFFORT * (len(ones) + len(others)) // len(asking))

    def complete(self) -> None:
        """Try the pairs within each linked set: all of a small one's, and a large one's hubs'."""
        untried = self._pairs()
        for _ in range(_MOST_ROUNDS):
            degree = np.bincount(untried.ravel(), minlength=len(self._owners))
            sets, links = defaultdict(list), linked(len(degree), *untried.T)
            for image in np.flatnonzero(degree).tolist():
                sets[links[image]].append(image)
            wanted, settled = list[tuple[int, int]](), np.zeros(len(degree), bool)
            for images in sets.values():
                if len(images) <= _SMALL_SET:
                    wanted += combinations(images, 2)
                    settled[images] = True
                else:
                    hub = max(images, key=degree.__getitem__)
                    wanted += [(min(hub, each), max(hub, each)) for each in images if each != hub]
            self._try_both_ways([pair for pair in wanted if pair not in self._scores])
            settled[[image for pair in wanted if pair in self._scores for image in pair]] = True
            untried = untried[~settled[untried].any(1)]
            if not len(untried):
                return

    def results(self) -> dict[str, Array]:
        """The `pairs` of positions, the lower first, and their `scores`."""
        return {"pairs": self._pairs(), "scores": np.array(list(self._scores.values()))}

    def _seek(self, asking: Rows, asked: Rows, effort: int) -> None:
        """An image that finds a copy looks again, past all that it is linked to by then."""
        index, links = Index(self._points[asked], effort), np.arange(len(self._owners))
        for _ in range(_MOST_ROUNDS):
            owners = np.column_stack([self._owners, links])
            propose = partial(self._candidates, index, asked, owners, owners[asked])
            candidates = self._in_blocks("Searching", propose, asking, _QUERIES_AT_ONCE)
            wide, close = self._verified(candidates).T
            if not len(wide):
                return
            links = linked(len(links), links[wide], links[close])[links]
            asking = np.unique(wide)

    def _describe(self, images: Rows) -> Array:
        return self._describer.whole(self._thumbnails[images])

    def _candidates(
        self, index: Index, asked: Rows, owners: Array, their_owners: Array, images: Rows
    ) -> Array:
        """Rows of an image, another that it may show, and the view of it in which it does."""
        views = self._describer.views(self._thumbnails[images])
        ours = np.repeat(owners[images], len(VIEWS), axis=0)
        nearest = index.nearest(views.reshape(len(ours), -1), ours, their_owners)
        likeness, found = (each.reshape(len(images), -1) for each in nearest)
        candidates, rows = [], np.arange(len(images))
        for _ in range(_CANDIDATES):
            best = likeness.argmax(1)
            proposed = np.column_stack([images, asked[found[rows, best]], best // index.probes])
            candidates.append(proposed[likeness[rows, best] >= _LEAST_LIKENESS])
            likeness[found == found[rows, best, None]] = -2
        return np.concatenate(candidates)

    def _try_both_ways(self, pairs: list[tuple[int, int]]) -> None:
        pairs = [pair for pair in pairs if self._owners[pair[0]] != self._owners[pair[1]]]
        if pairs:
            both = np.array([*pairs, *(pair[::-1] for pair in pairs)])
            self._verified(self._in_blocks("Searching", self._with_best_view, both))

    def _with_best_view(self, pairs: Array) -> Array:
        views = self._describer.views(self._thumbnails[pairs[:, 0]])
        likeness = np.einsum("ivd,id->iv", views, self._points[pairs[:, 1]])
        hopeful = likeness.max(1) >= _LEAST_LIKENESS
        return np.column_stack([pairs[hopeful], likeness[hopeful].argmax(1)])

    def _verified(self, candidates: Array) -> Array:
        """Keep those that reach the threshold, and return them."""
        if not len(candidates):
            return candidates[:, :2]
        scores = self._in_blocks("Comparing", self._compare, candidates)
        close = scores >= self._threshold
        pairs = np.sort(candidates[close, :2]).tolist()
        for (one, other), score in zip(pairs, scores[close].tolist(), strict=True):
            self._scores[one, other] = max(score, self._scores.get((one, other), 0))
        return np.asarray(candidates[close, :2])

    def _compare(self, candidates: Array) -> Array:
        wide, close, view = candidates.T
        return similarities(self._thumbnails[wide], self._thumbnails[close], VIEWS[view])

    def _pairs(self) -> Array:
        return np.array(list(self._scores), np.intp).reshape(-1, 2)

    @staticmethod
    def _in_blocks(
        label: str, work: Callable[[Array], Array], items: Array, step: int = PAIRS_AT_ONCE
    ) -> Array:
        blocks, results = [items[at : at + step] for at in range(0, len(items), step)], []
        with progress(label, len(items), " images") as bar:
            for block, result in zip(blocks, threaded(work, blocks), strict=True):
                results.append(result)
                bar.update(len(block))
        return np.concatenate(results)
