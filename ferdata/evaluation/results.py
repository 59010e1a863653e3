"""Several scores side by side."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean, stdev
from typing import NamedTuple

import msgspec

from ferdata import delimited, manifests
from ferdata.errors import FerdataError, require_choice
from ferdata.evaluation.figures import Figures, Interval
from ferdata.evaluation.styles import (
    SUFFIXES,
    Best,
    Cells,
    estimate,
    in_words,
    style_named,
    style_of,
)
from ferdata.output import OutputFile
from ferdata.paths import PathLike, as_path

_LAYOUTS = ("methods", "labels", "matrix")
_LOWER_IS_BETTER = ("rmse",)
_FOR_ONE_CLASS = {"mean_class_accuracy": "recall"}


class _Cell(NamedTuple):
    column: str
    row: str
    metric: str
    value: float | None
    interval: Interval = None
    is_a_run: bool = True  # or else it is quoted, by any number of scores


def results_table(
    scores: Figures | PathLike | Iterable[Figures | PathLike],
    style: str | None = None,
    *,
    layout: str = "methods",
    metrics: str | Sequence[str] = (),
    by: str | None = None,
    intervals: bool = True,
    percent: bool = False,
    out: PathLike | None = None,
    force: bool = False,
) -> str:
    """A row for each method. Scores of one name on one split are runs, and become a mean.

    Scores share a column only if their rows, folds and targets are the same.

    Args:
        scores: Each a score, or a file that `ferdata score -o` wrote.
        style: "text", "markdown", "latex" or "csv"; by default that of `out`, or else text.
        layout: "methods" has a column for each split and metric, "labels" one for each class or
            action unit, and "matrix" one for each tested dataset.
        metrics: Only these, and not each protocol's usual ones.
        by: A column for each group of this attribute, by which they were scored.
        intervals: Show the 95% intervals of single runs.
        percent: Multiply by 100.
        out: Also write it to this .txt, .md, .tex or .csv file.
        force: Replace an existing file.
    """
    require_choice("layout", layout, _LAYOUTS)
    wanted = [metrics] if isinstance(metrics, str) else list(metrics)
    given = (
        list(scores) if isinstance(scores, Iterable) and not isinstance(scores, str) else [scores]
    )
    every = [each if isinstance(each, Figures) else _load(each) for each in given]
    paths = [as_path(each).resolve() for each in given if not isinstance(each, Figures)]
    if not every:
        raise FerdataError("There are no scores to make a table of.")
    if len(set(paths)) < len(paths) or len(set(map(id, every))) < len(every):
        raise FerdataError("A score is given twice, and would pass for two runs.")
    if by is not None and layout != "methods":
        raise FerdataError("--by is for the layout methods.")
    for name in wanted:
        if not any(name in score.metrics for score in every):
            raise FerdataError(
                f"No score has the metric {name!r}. `ferdata score --json` lists each one's."
            )
    if out is not None and style not in (None, style_of(as_path(out))):
        raise FerdataError(f"The ending of {out} names another format than {style}.")
    style = style or ("text" if out is None else style_of(as_path(out)))

    if layout == "matrix":
        cells = list(_matrix(every, wanted))
    else:
        cells = [cell for each in _titled(every) for cell in _cells(*each, layout, wanted, by)]
    if layout == "labels" and len({split for split, _ in _titled(every)}) == 1:
        cells = [cell._replace(column=cell.column.rpartition(": ")[2]) for cell in cells]
    text = style_named(style).table(_rows(cells, intervals and layout == "methods", percent))
    if out is not None:
        OutputFile(out, list(SUFFIXES), paths, force).write(f"{text}\n".encode())
    return text


def _rows(cells: list[_Cell], intervals: bool, percent: bool) -> Cells:
    columns: dict[str, dict[str, list[_Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        columns[cell.column][cell.row].append(cell)
    runs = dict.fromkeys((cell.row for cell in cells), 0)
    texts: dict[tuple[str, str], str] = {}
    for column, rows in columns.items():
        means = {}
        for row, own in rows.items():
            own = [cell for cell in own if cell.is_a_run] or own[:1]
            values = [cell.value for cell in own if cell.value is not None]
            runs[row] = max(runs[row], len(own))
            if len(values) < len(own):
                texts[row, column] = estimate(None)
                continue
            means[row] = fmean(values) * (-1 if own[0].metric in _LOWER_IS_BETTER else 1)
            if len(own) == 1:
                texts[row, column] = estimate(
                    values[0], own[0].interval if intervals else None, percent
                )
            else:
                parts = (estimate(each, None, percent) for each in (fmean(values), stdev(values)))
                texts[row, column] = " ± ".join(parts)
        for row, mean in means.items():
            if len(means) > 1 and mean == max(means.values()):
                texts[row, column] = Best(texts[row, column])
    names = {row: f"{row} ({count} runs)" if count > 1 else row for row, count in runs.items()}
    body = [
        [name, *(texts.get((row, each), "") for each in columns)] for row, name in names.items()
    ]
    return [["method", *columns], *body]


def _titled(scores: list[Figures]) -> Iterator[tuple[str, Figures]]:
    """Different splits can share a name. All but the first then show their digest too."""
    first: dict[str, str] = {}
    for score in scores:
        split = score.title if score.comparable else f"{score.title} (not comparable)"
        if first.setdefault(split, score.trials) != score.trials:
            split += f" {score.trials}"
        yield split, score


def _cells(
    split: str, score: Figures, layout: str, wanted: list[str], by: str | None
) -> Iterator[_Cell]:
    shown = [name for name in wanted if name in score.metrics]
    if layout == "labels":
        leading = "mean_class_accuracy" if score.confusion else score.metric
        return _by_label(split, score, shown if wanted else [leading])
    if by is None:
        return _whole(split, score, shown if wanted else score.usual_metrics())
    return _grouped(split, score, by, shown if wanted else [score.metric])


def _whole(split: str, score: Figures, metrics: list[str]) -> Iterator[_Cell]:
    for metric in metrics:
        column = f"{split}: {in_words(metric)}"
        if other := score.comparison:
            yield _Cell(column, other.other, metric, other.metrics.get(metric), is_a_run=False)
        yield _Cell(column, score.name, metric, score.metrics[metric], score.intervals[metric])
    published = split if score.comparable else f"{score.title} as published"
    for result in score.published:
        if result.metric in metrics or result.metric not in score.metrics:
            column, row = (
                f"{published}: {in_words(result.metric)}",
                f"{result.method} ({result.source})",
            )
            yield _Cell(column, row, result.metric, result.value, is_a_run=False)


def _by_label(split: str, score: Figures, metrics: list[str]) -> Iterator[_Cell]:
    for metric in metrics:
        prefix = f"{in_words(metric)}, " if len(metrics) > 1 else ""
        for label, numbers in score.per_label.items():
            if (own := _FOR_ONE_CLASS.get(metric, metric)) not in numbers:
                raise FerdataError(f"{metric} has no value for each label.")
            yield _Cell(f"{split}: {prefix}{label}", score.name, metric, numbers[own])
        yield _Cell(f"{split}: {prefix}average", score.name, metric, score.metrics[metric])


def _matrix(scores: list[Figures], metrics: list[str]) -> Iterator[_Cell]:
    """Train by test. Every cell must be over the same labels, and one split."""
    if len({frozenset(score.per_label) for score in scores}) > 1:
        raise FerdataError(
            "These scores are over different classes. Split with one list, classes=."
        )
    splits: dict[tuple[str, ...], tuple[str, str]] = {}
    for metric in metrics or ["accuracy" if scores[0].confusion else scores[0].metric]:
        for score in scores:
            trained, tested = (
                " and ".join(score.datasets[:-1] or score.datasets),
                score.datasets[-1],
            )
            own = score.protocol, score.trials
            if splits.setdefault((trained, tested), own) != own:
                raise FerdataError(f"The scores of {trained} to {tested} are of different splits.")
            column = f"tested on {tested}" + (f": {in_words(metric)}" if len(metrics) > 1 else "")
            yield _Cell(
                column, f"{score.name}, trained on {trained}", metric, score.metrics.get(metric)
            )


def _grouped(split: str, score: Figures, by: str, metrics: list[str]) -> Iterator[_Cell]:
    groups = next((each.groups for each in score.by if each.column == by), None)
    if groups is None:
        raise FerdataError(
            f"{score.name} was not scored by {by!r} on {split}. Score it with --by (by=)."
        )
    for metric in metrics:
        for group in groups:
            size = f"n={group.samples}, small" if group.small else f"n={group.samples}"
            column = f"{split}: {in_words(metric)}, {group.name} ({size})"
            interval = group.interval if metric == score.metric else None
            yield _Cell(column, score.name, metric, group.metrics[metric], interval)


def _load(path: object) -> Figures:
    try:
        score = msgspec.json.decode(delimited.read_text(as_path(path)), type=Figures)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FerdataError(f"{path} is no score from `ferdata score -o`: {error}.") from error
    # The first release called any protocol comparable whose counts held.
    return replace(score, comparable=score.comparable and manifests.is_from_a_paper(score.protocol))
