"""One score, for the terminal and for papers."""

import re
from collections.abc import Iterator

from ferdata.evaluation.comparison import results_table
from ferdata.evaluation.result import Score
from ferdata.evaluation.styles import STYLES, Rows, estimate, in_words, span, style_named
from ferdata.wording import counted


def present(score: Score, name: str) -> str:
    style = style_named(name)
    standing = (
        "comparable with published results"
        if score.comparable
        else "NOT COMPARABLE with published results"
    )
    heading = f"{score.title}: {counted(score.samples, 'test sample')}, {counted(score.folds, 'fold')}, {score.averaging}"
    blocks = [style.text(f"{heading}; {standing}.")]
    for caption, rows in _tables(score):
        blocks += [style.text(caption), style.table(rows)]
    if score.published or name != "text":
        blocks += [style.text("Results:"), results_table([score], name)]
    blocks += map(style.text, score.notes)
    if name != "text":
        blocks += [
            style.text(methods(score)),
            style.bibliography("\n\n".join(map(bibtex, score.citations))),
        ]
    return "\n\n".join(blocks)


def methods(score: Score) -> str:
    source = f" ({score.source})" if score.source else ""
    averaging = (
        "computed in each fold and then averaged"
        if score.averaging != "pooled"
        else "computed over all test samples"
    )
    *trained, tested = score.datasets
    where = f"train on {trained[0]} and test on {tested}" if trained else f"evaluate on {tested}"
    sentences = [
        f"We {where} under the ferdata split {score.protocol}{source}, with "
        f"{counted(score.folds, 'fold')} and {counted(score.samples, 'test sample')}.",
        f"The main metric is {in_words(score.metric)}, {averaging}.",
    ]
    if score.resamples:
        sentences.append(
            f"Intervals hold 95% of {score.resamples:,} bootstrap samples of the {score.resampled}."
        )
    if not score.comparable:
        sentences.append(
            "The rows or folds are not a published protocol's, so the results are not comparable with published ones."
        )
    return " ".join(sentences)


def bibtex(citation: str) -> str:
    """From a manifest's `Authors. Title. Where, year.`"""
    authors, title, where = (*re.split(r"(?<=[a-z+)])\. ", citation, maxsplit=2), "", "")[:3]
    year = "".join(re.findall(r"\b20\d\d\b", where)[:1])
    key = re.sub(r"\W", "", f"{authors.split(',')[0].split()[-1]}{year}").lower()
    fields = {
        "author": authors.replace(", ", " and "),
        "title": title,
        "howpublished": where.rstrip("."),
        "year": year,
    }
    escaped = {name: STYLES["latex"].text(value) for name, value in fields.items()}
    escaped["title"] = f"{{{escaped['title']}}}"  # keeps its capitals
    return (
        f"@misc{{{key},\n"
        + "".join(f"  {name} = {{{value}}},\n" for name, value in escaped.items())
        + "}"
    )


def _tables(score: Score) -> Iterator[tuple[str, Rows]]:
    leaks, skew = score.without_leaks, score.skew_normalised
    header = ["metric", "value", "95% interval", "without leaks", *["skew-normalised"] * bool(skew)]
    rows = [
        [
            in_words(name),
            estimate(value),
            span(score.intervals[name]),
            estimate(leaks.metrics.get(name)),
        ]
        + ([estimate(skew[name])] if skew else [])
        for name, value in score.metrics.items()
    ]
    leaked = f"Leaked: {counted(leaks.removed, 'test sample')} (sought: {leaks.sought})."
    caption = f"Intervals resample {score.resampled}. {leaked}"
    yield caption, [header, *rows]
    names = list(next(iter(score.per_label.values())))
    rows = [[label, *map(estimate, numbers.values())] for label, numbers in score.per_label.items()]
    yield "By label:", [["label", *map(in_words, names)], *rows]
    if score.confusion:
        counts = [[name, *map(str, row.values())] for name, row in score.confusion.items()]
        yield (
            "Confusion, with the true class down the side:",
            [["class", *score.confusion], *counts],
        )
    if other := score.comparison:
        rows = [
            [
                in_words(m),
                estimate(other.metrics[m]),
                estimate(other.difference[m], other.intervals[m]),
            ]
            for m in other.difference
        ]
        caption = f"Against {other.other}, paired; p = {estimate(other.p_value)} for {in_words(score.metric)}:"
        yield caption, [["metric", other.other, f"{score.name} less {other.other}"], *rows]
    for by in score.by:
        shown = score.usual_metrics()
        rows = [
            [
                g.name,
                str(g.samples),
                str(g.subjects or ""),
                estimate(g.metrics[score.metric], g.interval),
            ]
            + [estimate(g.metrics[name]) for name in shown[1:]]
            + [", ".join(["worst"] * (g.name == by.worst) + ["small"] * g.small)]
            for g in by.groups
        ]
        header = [by.column, "samples", "subjects", *map(in_words, shown), "note"]
        yield f"By {by.column}, pooled; the attribute comes from {by.origin}:", [header, *rows]
