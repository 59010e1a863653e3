"""Several scores side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import msgspec

from ferdata import delimited, manifests
from ferdata.errors import FerdataError
from ferdata.evaluation.figures import Figures, Interval
from ferdata.evaluation.styles import estimate, in_words, style_named
from ferdata.paths import PathLike, as_path

_Cell = tuple[str, str, float | None, Interval]  # column, method, and what stands there


def results_table(
    scores: Figures | PathLike | Iterable[Figures | PathLike],
    style: str = "text",
    *,
    metrics: str | Sequence[str] = (),
    by: str | None = None,
    intervals: bool = True,
    percent: bool = False,
) -> str:
    """A row for each method, and a column for each split and metric.

    Scores share a column only if their rows, folds and targets are the same.

    Args:
        scores: Each a score, or a file that `ferdata score -o` wrote.
        style: "text", "markdown", "latex" or "csv".
        metrics: Only these, and not each protocol's usual ones.
        by: A column for each group of this attribute, by which they were scored.
        intervals: Show the 95% intervals.
        percent: Multiply by 100.
    """
    wanted = [metrics] if isinstance(metrics, str) else list(metrics)
    given = scores if isinstance(scores, Iterable) and not isinstance(scores, str) else [scores]
    every = [each if isinstance(each, Figures) else _load(each) for each in given]
    if not every:
        raise FerdataError("There are no scores to make a table of.")
    for name in wanted:
        if not any(name in score.metrics for score in every):
            raise FerdataError(
                f"No score has the metric {name!r}. `ferdata score --json` lists each one's."
            )
    columns: dict[str, dict[str, str]] = {}
    for split, score in _titled(every):
        shown = [name for name in wanted if name in score.metrics]
        if by is None:
            cells = _whole(split, score, shown if wanted else score.usual_metrics())
        else:
            cells = _grouped(split, score, by, shown if wanted else [score.metric])
        for column, method, value, interval in cells:
            own = columns.setdefault(column, {})
            if method == score.name or method not in own:
                own[method] = estimate(value, interval if intervals else None, percent)
    methods = dict.fromkeys(method for column in columns.values() for method in column)
    body = [
        [method, *(column.get(method, "") for column in columns.values())] for method in methods
    ]
    return style_named(style).table([["method", *columns], *body])


def _titled(scores: list[Figures]) -> Iterator[tuple[str, Figures]]:
    """Different splits can share a name. All but the first then show their digest too."""
    first: dict[str, str] = {}
    seen: set[tuple[str, str]] = set()
    for score in scores:
        split = score.title if score.comparable else f"{score.title} (not comparable)"
        if first.setdefault(split, score.trials) != score.trials:
            split += f" {score.trials}"
        if (split, score.name) in seen:
            raise FerdataError(
                f"Two scores of {split} are named {score.name!r}. Give each its own name."
            )
        seen.add((split, score.name))
        yield split, score


def _whole(split: str, score: Figures, metrics: list[str]) -> Iterator[_Cell]:
    for metric in metrics:
        column = f"{split}: {in_words(metric)}"
        if other := score.comparison:
            yield column, other.other, other.metrics.get(metric), None
        yield column, score.name, score.metrics[metric], score.intervals[metric]
    published = split if score.comparable else f"{score.title} as published"
    for result in score.published:
        if result.metric in metrics or result.metric not in score.metrics:
            column = f"{published}: {in_words(result.metric)}"
            yield column, f"{result.method} ({result.source})", result.value, None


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
            yield column, score.name, group.metrics[metric], interval


def _load(path: object) -> Figures:
    try:
        score = msgspec.json.decode(delimited.read_text(as_path(path)), type=Figures)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FerdataError(f"{path} is no score from `ferdata score -o`: {error}.") from error
    # The first release called any protocol comparable whose counts held.
    return replace(score, comparable=score.comparable and manifests.is_from_a_paper(score.protocol))
