"""Several scores side by side."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from ferdata import tables
from ferdata.errors import FerdataError
from ferdata.evaluation.result import Interval, Score
from ferdata.evaluation.styles import estimate, in_words, style_named
from ferdata.output import PathLike

_Cell = tuple[str, str, float | None, Interval]  # column, method, and what stands there


def results_table(
    scores: Score | Iterable[Score | PathLike],
    style: str = "text",
    *,
    metrics: str | Sequence[str] = (),
    by: str | None = None,
    intervals: bool = True,
    percent: bool = False,
) -> str:
    """A row for each method, and a column for each protocol and metric: different protocols never share one.

    Args:
        scores: Each a score, or a file that `ferdata score -o` wrote.
        style: "text", "markdown", "latex" or "csv".
        metrics: Only these, and not each protocol's usual ones.
        by: A column for each group of this attribute, by which they were scored.
    """
    wanted = [metrics] if isinstance(metrics, str) else list(metrics)
    every = (
        [scores]
        if isinstance(scores, Score)
        else [s if isinstance(s, Score) else _load(Path(s)) for s in scores]
    )
    if unknown := [name for name in wanted if not any(name in score.metrics for score in every)]:
        raise FerdataError(
            f"No score has the metric {unknown[0]!r}. `ferdata score --json` lists each one's."
        )
    columns: dict[str, dict[str, str]] = {}
    for split, score in _titled(every):
        shown = (
            [name for name in wanted if name in score.metrics] if wanted else score.usual_metrics()
        )
        cells = (
            _whole(split, score, shown)
            if by is None
            else _grouped(split, score, by, shown if wanted else shown[:1])
        )
        for column, method, value, interval in cells:
            own = columns.setdefault(column, {})
            if method == score.name or method not in own:
                own[method] = estimate(value, interval if intervals else None, percent)
    methods = dict.fromkeys(method for column in columns.values() for method in column)
    body = [
        [method, *(column.get(method, "") for column in columns.values())] for method in methods
    ]
    return style_named(style).table([["method", *columns], *body])


def _titled(scores: list[Score]) -> Iterator[tuple[str, Score]]:
    first, seen = dict[str, str](), set[tuple[str, str]]()
    for score in scores:
        split = score.title
        if not score.comparable:  # two such splits can share a name, and nothing else
            split += " (not comparable)" + f" {score.trials}" * (
                first.setdefault(split, score.trials) != score.trials
            )
        if (split, score.name) in seen:
            raise FerdataError(
                f"Two scores of {split} are named {score.name!r}. Give each its own name."
            )
        seen.add((split, score.name))
        yield split, score


def _whole(split: str, score: Score, metrics: list[str]) -> Iterator[_Cell]:
    for metric in metrics:
        if other := score.comparison:
            yield f"{split}: {in_words(metric)}", other.other, other.metrics.get(metric), None
        yield (
            f"{split}: {in_words(metric)}",
            score.name,
            score.metrics[metric],
            score.intervals[metric],
        )
    for result in score.published:
        if result.metric in metrics or result.metric not in score.metrics:
            column = f"{score.title}{'' if score.comparable else ' as published'}: {in_words(result.metric)}"
            yield column, f"{result.method} ({result.source})", result.value, None


def _grouped(split: str, score: Score, by: str, metrics: list[str]) -> Iterator[_Cell]:
    groups = next((each.groups for each in score.by if each.column == by), None)
    if groups is None:
        raise FerdataError(
            f"{score.name} was not scored by {by!r} on {split}. Score it with --by (by=)."
        )
    for metric in metrics:
        for group in groups:
            column = f"{split}: {in_words(metric)}, {group.name} (n={group.samples}{', small' * group.small})"
            yield (
                column,
                score.name,
                group.metrics[metric],
                group.interval if metric == score.metric else None,
            )


def _load(path: Path) -> Score:
    try:
        return msgspec.json.decode(tables.read_text(path.expanduser()), type=Score)
    except (msgspec.DecodeError, RecursionError) as error:
        raise FerdataError(f"{path} is no score from `ferdata score -o`: {error}.") from error
