"""From predictions and a split to a score."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import xxhash

from ferdata.auditing import Audit
from ferdata.dataset import Dataset, DatasetLike, SplitLike, resolve_split
from ferdata.errors import FerdataError, require_flags, require_whole
from ferdata.evaluation.figures import (
    NOTHING,
    Comparison,
    Group,
    Groups,
    Interval,
    Numbers,
    WithoutLeaks,
)
from ferdata.evaluation.groups import UNKNOWN, groups_of, read_groups
from ferdata.evaluation.metrics import Values
from ferdata.evaluation.predictions import join, read_predictions, without_rows
from ferdata.evaluation.presentation import Score
from ferdata.evaluation.resampling import ScoredRows
from ferdata.evaluation.stored_labels import stored_split
from ferdata.evaluation.subsets import Subset, with_role_tested, with_subset_tested
from ferdata.manifests.protocols import PublishedResult
from ferdata.own_data import TableLike, UserTable
from ferdata.splits import TEST, TRAIN, VAL, Fold, Folds
from ferdata.store import Array, Rows
from ferdata.table import Target
from ferdata.wording import natural, some

_SMALL_ROWS, _SMALL_SUBJECTS = 30, 5
_QUICK_SEARCH = 50_000  # images, among which near duplicates are found in seconds
_LOWER_IS_BETTER = ("rmse",)


def score(
    folds: Folds[Dataset] | Fold[Dataset] | DatasetLike | Iterable[DatasetLike],
    predictions: TableLike,
    *,
    protocol: SplitLike | None = None,
    name: str | None = None,
    role: str = "test",
    subset: Subset | None = None,
    against: TableLike | None = None,
    by: str | Sequence[str] = (),
    groups: TableLike | None = None,
    near_duplicates: bool | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Score:
    """Score predictions as the split's paper did.

    Args:
        folds: A split, or one fold of it. Or a dataset or its path: with a `protocol`, or else to
            score against its stored labels.
        predictions: A CSV, dict or DataFrame with `id`, and `prediction` or a column a label.
        protocol: For a dataset, or two: a protocol's name or a split file.
        name: What to call the predictions in a table; by default, as their file.
        role: "test", or "val" to score the validation rows.
        subset: Score only these: a list of ids, or a file with an id or a file name on each line.
        against: Other predictions, to compare with on the same bootstrap samples.
        by: Also score each group of these columns: stored ones, or those of `groups`.
        groups: A table of your own, with `id` or `subject` and the columns of `by`.
        near_duplicates: Whether these count as leaks; by default, where there are no subjects and
            the search is quick.
        resamples: The number of bootstrap samples; 0 for no intervals.
        seed: Of the bootstrap.
    """
    require_whole("The number of resamples", resamples, 0)
    require_flags(near_duplicates=near_duplicates or False)
    if groups is not None and not by:
        raise FerdataError("--groups needs --by (by=), to say which of its columns to score by.")
    datasets, split = resolve_split(folds, protocol)
    table = read_predictions(predictions)
    if split is None:
        if len(datasets) > 1:
            raise FerdataError("Several files need --protocol or --split.")
        split = stored_split(datasets[0], table)
    whole, split = split, with_role_tested(split, role)
    split = split if subset is None else with_subset_tested(split, subset)
    positions, fold = split.roles.tested()
    known = split.data.labels().known()[positions]
    positions, fold = positions[known], fold[known] + split.first_number
    if not len(positions):
        raise FerdataError(f"{split.name} must test some labelled rows.")

    spare, wanted = _spare_rows(whole, split), np.column_stack([positions, fold])
    table = without_rows(table, split.data, spare, wanted)
    tested = split.view(positions)
    clusters, resampled = _clusters(tested)
    rows = ScoredRows(tested.labels(), join(table, split.data, positions, fold), fold, clusters)
    metric, by_fold = split.metric.name, split.metric.averaging == "mean of folds"
    values = rows.measured(by_fold, resamples, seed)
    if metric not in values:
        raise FerdataError(
            f"{split.name} is scored by {metric}, which these predictions and targets do not give."
        )
    per_label, notes = _per_label(values, rows.target), list(split.notes)
    if undefined := [label for label, numbers in per_label.items() if None in numbers.values()]:
        notes.append(f"Means leave out what is undefined for {some(undefined)}.")
    is_class = rows.target.codes is not None
    about, trained = (
        split.data.metadata,
        [n for n in split.data.datasets if n not in tested.datasets],
    )
    result = Score(
        name=name or _name(table, "ours"),
        protocol=split.name,
        trials=_identity(split),
        source=split.protocol.source if split.protocol else "",
        comparable=split.comparable,
        datasets=[*trained, tested.metadata.dataset],
        samples=len(positions),
        folds=len(split),
        metric=metric,
        averaging=split.metric.averaging,
        metrics=_numbers(values, metric),
        intervals=_intervals(values),
        resampled=resampled,
        resamples=len(values[metric]) - 1,
        per_label=per_label,
        confusion=_confusion(rows),
        skew_normalised=_numbers(rows.skew_normalised(seed), metric) if is_class else None,
        without_leaks=_without_leaks(split, positions, rows, near_duplicates),
        published=_published_results(split),
        citations=list(dict.fromkeys(about.citation.splitlines())),
        bibtex=about.bibtex,
        notes=notes,
    )
    own = None if groups is None else read_groups(groups)
    for column in [by] if isinstance(by, str) else by or ():
        names, origin = groups_of(column, tested, own)
        distinct = sorted(set(names.tolist()), key=natural)
        scored = [_group(each, rows.select(names == each), result, seed) for each in distinct]
        result.by.append(Groups(column, origin, scored, _worst(scored, metric)))
    if against is None:
        return result
    other = without_rows(read_predictions(against), split.data, spare, wanted)
    theirs = replace(rows, predicted=join(other, split.data, positions, fold))
    other_name = _name(other, "other")
    if other_name == result.name:
        other_name += " (other)"
    comparison = _comparison(other_name, values, theirs.measured(by_fold, resamples, seed), metric)
    return replace(result, comparison=comparison)


def _spare_rows(whole: Folds[Dataset], scored: Folds[Dataset]) -> Array:
    """The position and fold of each validation or test row that is not being scored."""
    spare = [np.empty((0, 2), int)]
    if scored is not whole or (whole.roles[0] == VAL).any():
        for fold, (roles, own) in enumerate(zip(whole.roles, scored.roles, strict=True)):
            rows = np.flatnonzero(np.isin(roles, (VAL, TEST)) & (own != TEST))
            spare.append(np.column_stack([rows, np.full(len(rows), fold + whole.first_number)]))
    return np.vstack(spare)


def _name(table: UserTable, otherwise: str) -> str:
    return table.path.stem if table.path else otherwise


def _clusters(tested: Dataset) -> tuple[Array, str]:
    """What the bootstrap draws: each row's subject or, without one, the row; and that in words."""
    subjects = tested.codes("subject")
    if (subjects >= 0).all():
        return subjects, "subjects"
    clusters = np.where(subjects >= 0, subjects, subjects.max() + 1 + tested.rows())
    return clusters, "rows" if (subjects < 0).all() else "subjects, and rows without one"


def _published_results(split: Folds[Dataset]) -> tuple[PublishedResult, ...]:
    """None for other folds over a protocol's rows: nobody published on those."""
    protocol = split.protocol
    return protocol.results if protocol and protocol.name == split.name else ()


def _identity(split: Folds[Dataset]) -> str:
    """A digest of the rows, their targets and their roles, in any order of the rows and classes."""
    data, target = split.data, split.true_target or split.data.labels()
    datasets, ids = data.text_column("dataset").values, data.column("id").values
    order = np.lexsort((ids, datasets))
    classes = sorted(target.classes)
    values = target.values if target.likeliest is not None else target.with_classes(classes).values
    digest = xxhash.xxh3_64(repr((target.kind, classes, split.metric.averaging)).encode())
    digest.update(b"\n".join((datasets + b" " + ids)[order].tolist()))
    digest.update(np.nan_to_num(values[order].astype("<f4"), nan=-9).tobytes())
    for roles in split.roles:
        # Validating on some of the training rows does not make another split.
        digest.update(np.where(roles == VAL, TRAIN, roles).astype(np.int8)[order].tobytes())
    return digest.hexdigest()[:8]


def _number(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _numbers(values: Values, first: str) -> Numbers:
    names = [name for name in (first, *values) if name in values and values[name].ndim == 1]
    return {name: _number(values[name][0]) for name in names}


def _bootstrapped(values: Array) -> Array:
    return np.asarray(values[1:][np.isfinite(values[1:])])


def _intervals(values: Values) -> dict[str, Interval]:
    intervals: dict[str, Interval] = {}
    for name, each in values.items():
        if each.ndim == 1:
            intervals[name] = None
            if len(drawn := _bootstrapped(each)):
                low, high = np.quantile(drawn, [0.025, 0.975]).tolist()
                intervals[name] = low, high
    return intervals


def _per_label(values: Values, target: Target) -> dict[str, Numbers]:
    per_label: dict[str, Numbers] = {label: {} for label in target.classes}
    for name, table in values.items():
        if table.ndim == 2:
            for label, value in zip(target.classes, table[0], strict=True):
                per_label[label][name.removeprefix("each ")] = _number(value)
    return per_label


def _confusion(rows: ScoredRows) -> dict[str, dict[str, int]] | None:
    classes, truth, guess = rows.target.classes, rows.target.codes, rows.predicted.codes
    if truth is None or guess is None:
        return None
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (truth, guess), 1)
    return {
        name: dict(zip(classes, row, strict=True))
        for name, row in zip(classes, counts.tolist(), strict=True)
    }


def _without_leaks(
    split: Folds[Dataset], positions: Rows, rows: ScoredRows, near: bool | None
) -> WithoutLeaks:
    data = split.data
    if near is None:
        near = len(data) <= _QUICK_SEARCH and not data.has("subject")
    audit = Audit([data], split, near=near)
    clean = np.ones(len(positions), bool)
    for fold, roles in enumerate(split.roles, split.first_number):
        own = rows.fold == fold
        clean[own] = ~audit.leaked(roles)[positions[own]]
    if not audit.checked and clean.all():
        why = "there are no subjects or images to compare"
        if not split.roles.sizes()[:, TRAIN].any():
            why = "no training rows are known"
        elif data.has_images:
            why = "only near copies can be shared, and --near-duplicates was not given"
        return WithoutLeaks(f"{NOTHING}, as {why}", removed=0, metrics={})
    by_fold = split.metric.averaging == "mean of folds"
    values = rows.select(clean).measured(by_fold) if clean.any() else {}
    sought = ", ".join(audit.checked) or "exact copies"
    return WithoutLeaks(sought, int((~clean).sum()), _numbers(values, split.metric.name))


def _group(name: str, rows: ScoredRows, whole: Score, seed: int) -> Group:
    values, samples = rows.measured(False, whole.resamples, seed), len(rows.fold)
    subjects = len(np.unique(rows.cluster)) if whole.resampled == "subjects" else None
    small = samples < _SMALL_ROWS or (subjects is not None and subjects < _SMALL_SUBJECTS)
    interval = _intervals(values)[whole.metric]
    return Group(name, samples, subjects, _numbers(values, whole.metric), interval, small)


def _worst(groups: list[Group], metric: str) -> str | None:
    sign, scored = -1 if metric in _LOWER_IS_BETTER else 1, []
    for group in groups:
        value = group.metrics[metric]
        if group.name != UNKNOWN and value is not None:
            scored.append((sign * value, group.name))
    return min(scored)[1] if scored else None


def _comparison(name: str, ours: Values, theirs: Values, metric: str) -> Comparison:
    if metric not in theirs:
        raise FerdataError(f"{name} does not give {metric}: it needs a score for each class.")
    gains = {key: values - theirs[key] for key, values in ours.items() if key in theirs}
    drawn = _bootstrapped(gains[metric])
    rarer_side = int(min((drawn <= 0).sum(), (drawn >= 0).sum()))
    p_value = min(2 * (rarer_side + 1) / (len(drawn) + 1), 1) if len(drawn) else None
    numbers = _numbers(theirs, metric), _numbers(gains, metric)
    return Comparison(name, *numbers, _intervals(gains), p_value)
