"""From predictions and a split to a score."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ferdata import splits
from ferdata.auditing import audit
from ferdata.dataset import Dataset, Folds
from ferdata.errors import FerdataError
from ferdata.evaluation.groups import KEYS, UNKNOWN, groups_of
from ferdata.evaluation.metrics import Values
from ferdata.evaluation.predictions import Given, Sheet, join
from ferdata.evaluation.result import (
    Comparison,
    Group,
    Groups,
    Interval,
    Numbers,
    Score,
    WithoutLeaks,
)
from ferdata.evaluation.stored import stored_split
from ferdata.evaluation.trials import Trials
from ferdata.store import Array
from ferdata.wording import natural, some

_SMALL_ROWS, _SMALL_SUBJECTS = 30, 5
_QUICK_SEARCH = 50_000  # images, among which near duplicates are found in seconds
_LOWER_IS_BETTER = ("rmse",)


def score(
    folds: Folds | Dataset,
    predictions: Given,
    *,
    name: str | None = None,
    against: Given | None = None,
    by: str | Sequence[str] = (),
    groups: Given | None = None,
    near_duplicates: bool | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Score:
    """Score predictions for a split's test rows or, given a dataset, against its stored labels.

    Args:
        predictions: A CSV, dict or DataFrame with `id`, and `prediction` or a column for each label.
        name: What to call them in a table.
        against: Other predictions, to compare with on the same bootstrap samples.
        by: Also score each group of these columns: stored ones, or those of the table `groups`.
        near_duplicates: Whether these count as leaks; by default, where there are no subjects and the search is quick.
    """
    if not isinstance(folds, Folds | Dataset):
        raise TypeError(
            f"Give all the folds, as `ds.split(...)` returns them, not a {type(folds).__name__}."
        )
    if resamples < 0:
        raise FerdataError(f"The number of resamples is 0 or more, not {resamples}.")
    sheet = Sheet.of(predictions)
    folds = stored_split(folds, sheet) if isinstance(folds, Dataset) else folds
    split, known = folds.split, folds.split.target.known()
    tested = [
        np.flatnonzero((split.roles(fold) == splits.TEST) & known) for fold in range(split.count)
    ]
    at, fold = np.concatenate(tested), np.repeat(np.arange(split.count), [*map(len, tested)])
    if not len(at) or len(set(split.source[at])) > 1:
        raise FerdataError(f"{split.name} must test some labelled rows, all of one file.")
    table, target = split.tables[split.source[at[0]]], split.target.select(at)
    ids, has_subjects = table["id"].array(split.rows[at]).tolist(), "subject" in table.columns
    cluster = table.subjects[1][split.rows[at]] if has_subjects else split.rows[at]
    trials = Trials(target, join(sheet, target, ids, fold, table.dataset), fold, cluster)
    by_fold = split.metric.averaging == "mean of folds"
    values = trials.measured(by_fold, resamples, seed)
    metric = split.metric.name
    if metric not in values:
        raise FerdataError(
            f"{split.name} is scored by {metric}, which these predictions and targets do not give."
        )
    per_label = _per_label(values, target)
    undefined = [label for label, numbers in per_label.items() if None in numbers.values()]
    result = Score(
        name=name or _name(sheet, predictions),
        protocol=split.name,
        trials=hashlib.sha256(
            repr(
                (table.dataset, target.classes, sorted(zip(fold.tolist(), ids, strict=True)))
            ).encode()
        ).hexdigest()[:8],
        source=split.protocol.source if split.protocol else "",
        comparable=split.comparable,
        datasets=[each.dataset for each in sorted(split.tables, key=lambda each: each is table)],
        samples=len(at),
        folds=split.count,
        metric=metric,
        averaging=split.metric.averaging,
        metrics=_numbers(values, metric),
        intervals=_intervals(values),
        resampled="subjects" if has_subjects else "rows",
        resamples=len(values[metric]) - 1,
        per_label=per_label,
        confusion=_confusion(trials),
        skew_normalised=None
        if target.codes is None
        else _numbers(trials.skew_normalised(seed), metric),
        without_leaks=_without_leaks(folds, tested, trials, near_duplicates),
        published=split.protocol.results if split.protocol else (),
        citations=[
            *dict.fromkeys(
                c for s in folds.selections for c in s.store.metadata.citation.splitlines()
            )
        ],
        notes=[
            *split.notes,
            *[f"Means leave out what is undefined for {some(undefined)}."] * bool(undefined),
        ],
    )
    own = None if groups is None else Sheet.of(groups, KEYS)
    for column in [by] if isinstance(by, str) else by:
        names, origin = groups_of(column, table, split.rows[at], own)
        scored = [
            _group(each, trials.select(names == each), result, seed)
            for each in sorted(set(names.tolist()), key=natural)
        ]
        result.by.append(Groups(column, origin, scored, _worst(scored, metric)))
    if against is None:
        return result
    other = Sheet.of(against)
    theirs = replace(trials, predicted=join(other, target, ids, fold, table.dataset)).measured(
        by_fold, resamples, seed
    )
    other_name = _name(other, against, "other")
    other_name += " (other)" * (other_name == result.name)
    return replace(result, comparison=_comparison(other_name, values, theirs, metric))


def _name(sheet: Sheet, given: Given, otherwise: str = "ours") -> str:
    return otherwise if hasattr(given, "items") else Path(sheet.name).stem


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _numbers(values: Values, first: str) -> Numbers:
    return {
        name: _number(values[name][0])
        for name in (first, *values)
        if name in values and values[name].ndim == 1
    }


def _intervals(values: Values) -> dict[str, Interval]:
    drawn = {
        name: each[1:][np.isfinite(each[1:])] for name, each in values.items() if each.ndim == 1
    }
    return {
        name: (*np.quantile(each, [0.025, 0.975]).tolist(),) if len(each) else None
        for name, each in drawn.items()
    }


def _per_label(values: Values, target: splits.Target) -> dict[str, Numbers]:
    each = {
        name.removeprefix("each "): table[0] for name, table in values.items() if table.ndim == 2
    }
    return {
        label: {name: _number(row[at]) for name, row in each.items()}
        for at, label in enumerate(target.classes)
    }


def _confusion(trials: Trials) -> dict[str, dict[str, int]] | None:
    classes, truth, guess = trials.target.classes, trials.target.codes, trials.predicted.codes
    if truth is None or guess is None:
        return None
    counts = np.bincount(truth * len(classes) + guess, minlength=len(classes) ** 2).reshape(
        len(classes), -1
    )
    return {
        name: dict(zip(classes, row, strict=True))
        for name, row in zip(classes, counts.tolist(), strict=True)
    }


def _without_leaks(
    folds: Folds, tested: list[Array], trials: Trials, near: bool | None
) -> WithoutLeaks:
    views = [Dataset(selection) for selection in folds.selections]
    if near is None:
        near = sum(map(len, views)) <= _QUICK_SEARCH and not all(
            "subject" in view.columns for view in views
        )
    audited = audit(views, folds, most=None if near else 0)
    clean = ~np.concatenate([audited.leaked(fold)[rows] for fold, rows in enumerate(tested)])
    pixels = all(view.storage != "none" for view in views)
    kinds = {
        "subjects": any("subject" in view.columns for view in views),
        "exact copies": pixels,
        "near copies": near and pixels,
    }
    metric = folds.metric
    values = (
        trials.select(clean).measured(metric.averaging == "mean of folds") if clean.any() else {}
    )
    sought = (
        ", ".join(kind for kind, done in kinds.items() if done)
        or "nothing, as there are no subjects or images"
    )
    if not any((folds.split.roles(fold) == splits.TRAIN).any() for fold in range(len(folds))):
        sought = "nothing, as no training rows are known"
    return WithoutLeaks(sought, int((~clean).sum()), _numbers(values, metric.name))


def _group(name: str, trials: Trials, whole: Score, seed: int) -> Group:
    values = trials.measured(False, whole.resamples, seed)
    subjects = len(set(trials.cluster.tolist())) if whole.resampled == "subjects" else None
    small = len(trials.fold) < _SMALL_ROWS or (subjects or _SMALL_SUBJECTS) < _SMALL_SUBJECTS
    return Group(
        name,
        len(trials.fold),
        subjects,
        _numbers(values, whole.metric),
        _intervals(values)[whole.metric],
        small,
    )


def _worst(groups: list[Group], metric: str) -> str | None:
    sign = -1 if metric in _LOWER_IS_BETTER else 1
    scored = [
        (sign * value, g.name)
        for g in groups
        if g.name != UNKNOWN and (value := g.metrics[metric]) is not None
    ]
    return min(scored)[1] if scored else None


def _comparison(name: str, ours: Values, theirs: Values, metric: str) -> Comparison:
    if metric not in theirs:
        raise FerdataError(f"{name} does not give {metric}: it needs a score for each class.")
    gains = {key: values - theirs[key] for key, values in ours.items() if key in theirs}
    drawn = gains[metric][1:][np.isfinite(gains[metric][1:])]
    rarer_side = min((drawn <= 0).sum(), (drawn >= 0).sum())
    p_value = min(2 * (int(rarer_side) + 1) / (len(drawn) + 1), 1) if len(drawn) else None
    return Comparison(
        name, _numbers(theirs, metric), _numbers(gains, metric), _intervals(gains), p_value
    )
