"""One score, for the terminal and for papers."""

from collections.abc import Iterator
from dataclasses import dataclass

from ferdata.errors import FerdataError
from ferdata.evaluation.confusion import confusion_svg
from ferdata.evaluation.figures import NOTHING, Comparison, Figures, Groups
from ferdata.evaluation.results import results_table
from ferdata.evaluation.styles import Cells, estimate, in_words, span, style_named
from ferdata.output import OutputFile
from ferdata.paths import PathLike
from ferdata.wording import counted


@dataclass(frozen=True, repr=False)
class Score(Figures):
    """What `score` returns. Numbers are fractions, and None is undefined.

    Attributes:
        metrics: By name, with the leading one first.
        intervals: The 95% interval of each.
        per_label: The metrics of each class, action unit or dimension.
        confusion: For classes: true class, then predicted class, then rows.
        without_leaks: Its `metrics` leave out the test rows that leak.
        comparable: Whether it belongs beside the `published` results.
        comparison: With `against`: the differences, their intervals and a `p_value`.
        by: With `by`: the `groups` of each column, and the `worst`.
    """

    def __repr__(self) -> str:
        return self.format("text")

    def save_figure(self, path: PathLike, *, force: bool = False) -> None:
        """Draw the confusion matrix, with each row in percent.

        Args:
            path: A name that ends in .svg.
            force: Replace an existing file.
        """
        if not self.confusion:
            raise FerdataError("A confusion figure needs a target of classes.")
        OutputFile(path, [".svg"], force=force).write(confusion_svg(self.confusion).encode())

    def format(self, style: str) -> str:
        """As "text" or "csv"; or as "markdown" or "latex", with a methods paragraph and BibTeX."""
        write = style_named(style)
        standing = "comparable" if self.comparable else "NOT COMPARABLE"
        blocks = [
            write.text(
                f"{self.title}: {counted(self.samples, 'test sample')}, "
                f"{counted(self.folds, 'fold')}, {self.averaging}; {standing} with published "
                "results."
            )
        ]
        for caption, rows in _tables(self):
            blocks += [write.text(caption), write.table(rows)]
        if self.published or style != "text":
            blocks += [write.text("Results:"), results_table([self], style)]
        blocks += map(write.text, self.notes)
        if style != "text":
            blocks.append(write.text(_methods(self)))
            if self.bibtex:
                blocks.append(write.bibliography(self.bibtex))
            elif self.citations:
                blocks.append(write.text(f"Cite: {' '.join(self.citations)}"))
        return "\n\n".join(blocks)


def _methods(score: Figures) -> str:
    source = f" ({score.source})" if score.source else ""
    averaging = "over all test samples"
    if score.averaging != "pooled":
        averaging = "in each fold and then averaged"
    *trained, tested = score.datasets
    where = f"evaluate on {tested}"
    if trained:
        where = f"train on {' and '.join(trained)} and test on {tested}"
    sentences = [
        f"We {where} under the ferdata split {score.protocol}{source}, with "
        f"{counted(score.folds, 'fold')} and {counted(score.samples, 'test sample')}.",
        f"The main metric is {in_words(score.metric)}, computed {averaging}.",
    ]
    if score.resamples:
        sentences.append(
            f"Intervals hold 95% of {score.resamples:,} bootstrap samples of the {score.resampled}."
        )
    if not score.comparable:
        sentences.append(
            "The rows or folds are not a published protocol's, so the results are not comparable "
            "with published ones."
        )
    return " ".join(sentences)


def _tables(score: Figures) -> Iterator[tuple[str, Cells]]:
    """Each with its caption."""
    yield _metrics_table(score)
    names = next(iter(score.per_label.values()))
    rows = [[label, *map(estimate, numbers.values())] for label, numbers in score.per_label.items()]
    yield "By label:", [["label", *map(in_words, names)], *rows]
    if score.confusion:
        rows = [[name, *map(str, counts.values())] for name, counts in score.confusion.items()]
        yield "Confusion, with the true class down the side:", [["class", *score.confusion], *rows]
    if score.comparison:
        yield _comparison_table(score, score.comparison)
    for groups in score.by:
        yield _groups_table(score, groups)


def _metrics_table(score: Figures) -> tuple[str, Cells]:
    leaks = score.without_leaks
    rows = [["metric", "value", "95% interval"]]
    for name, value in score.metrics.items():
        rows.append([in_words(name), estimate(value), span(score.intervals[name])])
    leaked = f"Leaks were not sought{leaks.sought.removeprefix(NOTHING)}."
    if not leaks.sought.startswith(NOTHING):
        least = "at least " if "near" in leaks.sought else ""
        leaked = f"Leaked: {least}{counted(leaks.removed, 'test sample')} (sought: {leaks.sought})."
        rows[0].append("without leaks")
        for row, name in zip(rows[1:], score.metrics, strict=True):
            row.append(estimate(leaks.metrics.get(name)))
    if score.skew_normalised:
        rows[0].append("skew-normalised")
        for row, name in zip(rows[1:], score.metrics, strict=True):
            row.append(estimate(score.skew_normalised[name]))
    return f"Intervals resample {score.resampled}. {leaked}", rows


def _comparison_table(score: Figures, other: Comparison) -> tuple[str, Cells]:
    rows = [["metric", other.other, f"{score.name} less {other.other}"]]
    for name, difference in other.difference.items():
        gain = estimate(difference, other.intervals[name])
        rows.append([in_words(name), estimate(other.metrics[name]), gain])
    p_value = f"p = {estimate(other.p_value)} for {in_words(score.metric)}"
    return f"Against {other.other}, paired; {p_value}:", rows


def _groups_table(score: Figures, by: Groups) -> tuple[str, Cells]:
    leading, *others = score.usual_metrics()
    rows = [[by.column, "samples", "subjects", *map(in_words, [leading, *others]), "note"]]
    for group in by.groups:
        row = [group.name, str(group.samples), str(group.subjects or "")]
        row.append(estimate(group.metrics[leading], group.interval))
        row += [estimate(group.metrics[name]) for name in others]
        flags = {"worst": group.name == by.worst, "small": group.small}
        rows.append([*row, ", ".join(flag for flag, is_set in flags.items() if is_set)])
    return f"By {by.column}, pooled; the attribute comes from {by.origin}:", rows
