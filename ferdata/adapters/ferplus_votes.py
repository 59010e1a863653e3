"""FER+'s rules for making a target of ten vote counts, as its reference trainer applies them."""

from collections.abc import Callable

import numpy as np

from ferdata.errors import FerdataError, require_choice
from ferdata.store import Array, Column
from ferdata.table import Kind, Target

COLUMN = "trainer_votes"
EMOTIONS = 8  # the last two columns are "unknown" and "not a face"
_MULTITARGET_FLOOR = 0.001


def target(votes: Column, rule: str, training: Array) -> Target:
    """The `rule` holds for the rows of the mask `training`. All others go by majority."""
    require_choice("rule", rule, _RULES)
    if len(votes.classes) != EMOTIONS + 2 or votes.values.ndim != 2:
        raise FerdataError(f"`{votes.name}` does not hold FER+ votes. Use votes or trainer_votes.")
    weights = vote_targets(votes.values, "majority")
    if rule != "majority":
        weights[training] = vote_targets(votes.values[training], rule)
    kept, classes = weights.any(1), votes.classes[:EMOTIONS]
    likeliest = np.where(kept, weights.argmax(1), -1)
    if rule == "majority":
        return Target("class", classes, likeliest)
    weights[kept & training] = as_trained(weights[kept & training], rule)
    weights[~training] = weights[~training] > 0
    kind: Kind = "drawn class" if rule == "probability" else "distribution"
    return Target(kind, classes, weights, likeliest)


def vote_targets(votes: Array, rule: str) -> Array:
    """A row of eight weights for each row of votes; all zero where the rule drops the image."""
    packed = np.ascontiguousarray(votes).view(f"V{votes.shape[1] * votes.itemsize}").ravel()
    _, first, inverse = np.unique(packed, return_index=True, return_inverse=True)
    targets = np.zeros((len(first), EMOTIONS), np.float32)
    for target, counts in zip(targets, votes[first].tolist(), strict=True):
        counts = [count if count > 1 else 0 for count in counts]  # a lone vote is an outlier
        accepted = _RULES[rule](counts)
        if 2 * sum(counts[column] for column in accepted) > sum(counts) and accepted[0] < EMOTIONS:
            for column in accepted:
                if column < EMOTIONS:
                    target[column] = counts[column]
    return targets[inverse]


def as_trained(weights: Array, rule: str) -> Array:
    if rule == "multitarget":
        return np.where(weights > 0, 1, _MULTITARGET_FLOOR).astype(np.float32)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)


def _by_votes(counts: list[int]) -> list[int]:
    return sorted(
        (column for column, count in enumerate(counts) if count), key=lambda column: -counts[column]
    )


def _majority(counts: list[int]) -> list[int]:
    return _by_votes(counts)[:1]


def _multitarget(counts: list[int]) -> list[int]:
    return [column for column in _by_votes(counts) if 10 * counts[column] >= 3 * sum(counts)]


def _crossentropy(counts: list[int]) -> list[int]:
    accepted: list[int] = []
    for column in _by_votes(counts):
        new_level = not accepted or counts[column] < counts[accepted[-1]]
        enough = 4 * sum(counts[c] for c in accepted) >= 3 * sum(counts) or len(accepted) >= 3
        if column >= EMOTIONS or (new_level and enough):
            break
        accepted.append(column)
    return accepted if len(accepted) <= 3 else []


_RULES: dict[str, Callable[[list[int]], list[int]]] = {
    "majority": _majority,
    "probability": _crossentropy,
    "crossentropy": _crossentropy,
    "multitarget": _multitarget,
}
