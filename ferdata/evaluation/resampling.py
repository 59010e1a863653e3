"""The tested rows with their predictions, and the metrics under resampling."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ferdata.evaluation.metrics import Predicted, Values, defined_mean, measure
from ferdata.parallel import threaded
from ferdata.progress import progress
from ferdata.randomness import RandomGenerator
from ferdata.store import Array
from ferdata.table import Target

_BALANCED_SUBSAMPLES = 200
_WEIGHTS_AT_ONCE = 4_000_000  # weightings x rows


@dataclass(frozen=True)
class ScoredRows:
    """A row stands here once for each fold that tests it."""

    target: Target
    predicted: Predicted
    fold: Array
    cluster: Array  # its subject or, where there are none, its row

    def select(self, rows: Array) -> ScoredRows:
        return ScoredRows(
            self.target.select(rows),
            self.predicted.select(rows),
            self.fold[rows],
            self.cluster[rows],
        )

    def measured(self, by_fold: bool, resamples: int = 0, seed: int = 0) -> Values:
        """The metrics as they are, followed by those of bootstrap samples of the clusters."""
        distinct, cluster = np.unique(self.cluster, return_inverse=True)
        count, random = len(distinct), RandomGenerator(seed)
        resamples = resamples if count > 1 else 0
        draws = (
            np.bincount(random.integers(count, count), minlength=count) for _ in range(resamples)
        )
        return self._weighted(cluster, count, [np.ones(count)], draws, by_fold, resamples)

    def skew_normalised(self, seed: int) -> Values:
        """The mean over subsamples in which every class has as many rows as the smallest."""
        codes, random = np.asarray(self.target.codes), RandomGenerator(seed, 1)
        classes = [np.flatnonzero(codes == code) for code in np.unique(codes)]
        fewest = min(map(len, classes))

        def subsample() -> Array:
            rows = np.concatenate([own[random.permutation(len(own))[:fewest]] for own in classes])
            return np.bincount(rows, minlength=len(codes))

        draws = (subsample() for _ in range(_BALANCED_SUBSAMPLES))
        values = self._weighted(
            np.arange(len(codes)), len(codes), [], draws, False, _BALANCED_SUBSAMPLES
        )
        return {name: defined_mean(each, 0)[None] for name, each in values.items()}

    def _weighted(
        self,
        cluster: Array,
        count: int,
        first: list[Array],
        draws: Iterable[Array],
        by_fold: bool,
        total: int,
    ) -> Values:
        parts = [np.ones(len(cluster), bool)]
        if by_fold:
            parts = [self.fold == fold for fold in np.unique(self.fold)]
        measures = [
            measure(self.target.select(part), self.predicted.select(part), cluster[part], count)
            for part in parts
        ]

        def averaged(weights: Array) -> Values:
            folds = [each(weights) for each in measures]
            return {
                name: defined_mean(np.array([fold[name] for fold in folds]), 0) for name in folds[0]
            }

        blocks = []
        with progress("Resampling", total, " samples") as bar:
            for block in threaded(
                averaged, _blocks(first, draws, max(_WEIGHTS_AT_ONCE // len(cluster), 1))
            ):
                blocks.append(block)
                bar.update(len(next(iter(block.values()))))
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _blocks(first: list[Array], draws: Iterable[Array], size: int) -> Iterator[Array]:
    block = list(first)
    for weights in draws:
        if len(block) >= size:
            yield np.array(block, float)
            block = []
        block.append(weights)
    yield np.array(block, float)
