"""Dealing groups (subjects) to bins (folds) so that each bin gets its share of every label.

A dealt start is improved by moves and swaps; random kicks get it out of local optima. All
arithmetic is on integers and the effort is counted in steps, so that one seed gives one result
everywhere.
"""

from collections.abc import Sequence

import numpy as np

from ferdata.randomness import RandomGenerator
from ferdata.store import Array

_SCALE = 1 << 36
_OWN_CANDIDATES, _OTHER_CANDIDATES = 24, 160  # the most groups that one step tries, on each side
_STEP_OVERHEAD = 12_000  # what a step costs beyond its arithmetic, in elements


def assign(
    counts: Array, importance: Array, shares: Sequence[int], random: RandomGenerator, effort: int
) -> Array:
    """The bin of each group. No bin stays empty.

    Args:
        counts: Groups x labels.
        importance: An integer weight for each label.
        shares: The relative size of each bin.
        effort: The search ends after about this many million arithmetic operations, or at the
            integer floor.
    """
    present = counts.any(0)
    search = _Search(
        counts[:, present].astype(np.int64), importance[present], np.array(shares), random
    )
    return search.run(effort * 1_000_000)


class _Search:
    def __init__(
        self, counts: Array, importance: Array, shares: Array, random: RandomGenerator
    ) -> None:
        totals, whole = counts.sum(0), int(shares.sum())
        weights = np.maximum(_SCALE * importance // (totals * whole), 1)
        self._random, self._groups, self._bins = random, len(counts), len(shares)
        # Each bin also holds one empty group, so that a move is a swap with that.
        self._load = np.vstack(
            [counts * whole * weights, np.zeros((len(shares), len(totals)), np.int64)]
        )
        self._bin = np.concatenate([_deal(counts, shares, random), np.arange(len(shares))])
        self._excess = -shares[:, None] * totals * weights
        np.add.at(self._excess, self._bin, self._load)
        self._floor = _floor(totals, shares, weights)
        self._work = 0

    def run(self, budget: int) -> Array:
        self._descend(set(range(self._bins)), budget)
        best, kicks = (self._cost(), self._bin.copy(), self._excess.copy()), 0
        while best[0] > self._floor and self._work < budget and kicks < self._groups**2:
            self._descend(self._kick(), budget)
            kicks = 0 if self._cost() < best[0] else kicks + 1
            if self._cost() <= best[0]:
                best = (self._cost(), self._bin.copy(), self._excess.copy())
            else:
                self._bin, self._excess = best[1].copy(), best[2].copy()
        return best[1][: self._groups]

    def _cost(self) -> int:
        return int(np.abs(self._excess).sum())

    def _descend(self, unsettled: set[int], budget: int) -> None:
        while unsettled and self._work < budget:
            bin_ = sorted(unsettled)[self._random.below(len(unsettled))]
            if (other := self._improve(bin_)) is None:
                unsettled.remove(bin_)
            else:
                unsettled.add(other)

    def _improve(self, bin_: int) -> int | None:
        """Make the best exchange between this bin and another, and return that, if any gains."""
        inside = self._bin[: self._groups] == bin_
        own, others = (
            self._sample(np.flatnonzero(inside), _OWN_CANDIDATES),
            self._sample(np.flatnonzero(~inside), _OTHER_CANDIDATES),
        )
        spare = (
            self._sample(np.delete(np.arange(self._bins), bin_), _OWN_CANDIDATES)
            if len(own) > 1
            else others[:0]
        )
        own, others = np.append(own, [self._groups + bin_]), np.append(others, self._groups + spare)
        their_bins = self._bin[others]
        here, there = self._excess[bin_], self._excess[their_bins]
        # Labels come first, so that the sum over them adds whole planes.
        gained = self._load[others].T[:, None, :] - self._load[own].T[:, :, None]
        after = np.abs(here[:, None, None] + gained)
        gained -= there.T[:, None, :]
        after += np.abs(gained, out=gained)
        change = after.sum(0) - (np.abs(there).sum(1) + np.abs(here).sum())
        change[-1, np.bincount(self._bin)[their_bins] <= 2] = 0  # that would empty the other bin
        self._work += after.size + _STEP_OVERHEAD + self._groups
        i, j = divmod(int(change.argmin()), len(others))
        if change[i, j] >= 0:
            return None
        self._exchange(int(own[i]), int(others[j]))
        return int(their_bins[j])

    def _kick(self) -> set[int]:
        touched = set()
        for _ in range(2 + self._random.below(10)):
            one, other = self._random.below(self._groups), self._random.below(self._groups)
            touched |= {int(self._bin[one]), int(self._bin[other])}
            self._exchange(one, other)
        return touched

    def _exchange(self, one: int, other: int) -> None:
        here, there = self._bin[one], self._bin[other]
        gained = self._load[other] - self._load[one]
        self._excess[here] += gained
        self._excess[there] -= gained
        for group, bin_ in ((one, there), (other, here)):
            if group < self._groups:
                self._bin[group] = bin_

    def _sample(self, items: Array, most: int) -> Array:
        return items if len(items) <= most else items[self._random.integers(len(items), most)]


def _deal(counts: Array, shares: Array, random: RandomGenerator) -> Array:
    """Deal like cards, with groups of the same rarest label and size next to each other."""
    by_rarity = counts[:, np.argsort(counts.sum(0), kind="stable")]
    order = np.lexsort((random.permutation(len(counts)), counts.sum(1), (by_rarity > 0).argmax(1)))
    seats = np.diff(np.cumsum([0, *shares]) * (len(counts) - len(shares)) // shares.sum()) + 1
    turns = np.concatenate([(2 * np.arange(n) + 1) * _SCALE // (2 * n) for n in seats])
    bins = np.empty(len(counts), np.intp)
    bins[order] = np.repeat(np.arange(len(shares)), seats)[np.argsort(turns, kind="stable")]
    return bins


def _floor(totals: Array, shares: Array, weights: Array) -> int:
    """The cost if every row could be placed alone: each bin's share of each label, best rounded."""
    whole = shares.sum()
    remainders = np.sort(shares[:, None] * totals % whole, axis=0)[::-1]
    rounded_up = np.arange(len(shares))[:, None] < remainders.sum(0) // whole
    return int((np.where(rounded_up, whole - remainders, remainders) * weights).sum())
