"""Numbers and tables as plain text, Markdown, LaTeX and CSV. In each, a user's text stays text."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ferdata.cells import as_cell
from ferdata.errors import FerdataError
from ferdata.evaluation.result import Interval
from ferdata.wording import aligned

Rows = list[list[str]]

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",
    "*": "{*}",
}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {
    mark: f"\\{mark}" for mark in "&%$#_{}"
}


@dataclass(frozen=True)
class Style:
    text: Callable[[str], str]
    table: Callable[[Rows], str]
    bibliography: Callable[[str], str]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))


def _markdown_table(rows: Rows) -> str:
    header, *body = ([*map(_markdown, row)] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


def _latex_table(rows: Rows) -> str:
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    columns = "l" + "r" * (len(rows[0]) - 1)
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            header,
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}",
        ]
    )


def _csv_table(rows: Rows) -> str:
    return "\n".join(",".join(map(as_cell, row)) for row in rows)


STYLES = {
    "csv": Style(as_cell, _csv_table, as_cell),
    "text": Style(str, lambda rows: "\n".join(aligned(rows)), str),
    "markdown": Style(_markdown, _markdown_table, "```bibtex\n{}\n```".format),
    "latex": Style(
        _latex,
        _latex_table,
        "\\begin{{filecontents*}}{{ferdata.bib}}\n{}\n\\end{{filecontents*}}".format,
    ),
}


def style_named(name: str) -> Style:
    if name not in STYLES:
        raise FerdataError(f"The format {name!r} is unknown. Choose from {', '.join(STYLES)}.")
    return STYLES[name]


def in_words(metric: str) -> str:
    return re.sub(
        r"\b(f1|roc|pr|auc|icc|rmse|ccc)\b", lambda word: word[0].upper(), metric.replace("_", " ")
    )


def estimate(value: float | None, interval: Interval = None, percent: bool = False) -> str:
    if value is None:
        return "undefined"
    return (f"{100 * value:.2f}" if percent else f"{value:.4f}") + (
        f" ({span(interval, percent)})" if interval else ""
    )


def span(interval: Interval, percent: bool = False) -> str:
    return (
        " to ".join(estimate(end, percent=percent) for end in interval) if interval else "undefined"
    )
