"""Numbers and tables as text, Markdown, LaTeX and CSV. In each, a user's text stays text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ferdata.cells import as_cell, csv_text
from ferdata.errors import FerdataError, require_choice
from ferdata.evaluation.figures import Interval
from ferdata.wording import aligned

Cells = list[list[str]]
SUFFIXES = {".txt": "text", ".md": "markdown", ".tex": "latex", ".csv": "csv"}

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {
    mark: f"\\{mark}" for mark in "&%$#_{}"
}


class Best(str):
    """A cell that is set in bold, where the style has that."""


@dataclass(frozen=True)
class Style:
    text: Callable[[str], str]
    table: Callable[[Cells], str]
    bibliography: Callable[[str], str]


def _cells(row: list[str], text: Callable[[str], str], bold: str) -> list[str]:
    return [bold.format(text(cell)) if isinstance(cell, Best) else text(cell) for cell in row]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", " ".join(text.split()))


def _markdown_table(rows: Cells) -> str:
    header, *body = (_cells(row, _markdown, "**{}**") for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


def _latex_table(rows: Cells) -> str:
    header, *body = (" & ".join(_cells(row, _latex, r"\textbf{{{}}}")) + r" \\" for row in rows)
    columns = "l" + "r" * (len(rows[0]) - 1)
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def _csv_table(rows: Cells) -> str:
    return csv_text([[as_cell(cell) for cell in row] for row in rows]).removesuffix("\n")


def _csv_line(text: str) -> str:
    return _csv_table([[text]])


STYLES = {
    "csv": Style(_csv_line, _csv_table, _csv_line),
    "text": Style(str, lambda rows: "\n".join(aligned(rows)), str),
    "markdown": Style(_markdown, _markdown_table, "```bibtex\n{}\n```".format),
    "latex": Style(
        _latex,
        _latex_table,
        "\\begin{{filecontents*}}{{ferdata.bib}}\n{}\n\\end{{filecontents*}}".format,
    ),
}


def style_named(name: str) -> Style:
    require_choice("format", name, STYLES)
    return STYLES[name]


def style_of(path: Path) -> str:
    if path.suffix.lower() not in SUFFIXES:
        raise FerdataError(f"The ending of {path.name} names no format. Use {', '.join(SUFFIXES)}.")
    return SUFFIXES[path.suffix.lower()]


def in_words(metric: str) -> str:
    return re.sub(
        r"\b(f1|roc|pr|auc|icc|rmse|ccc)\b", lambda word: word[0].upper(), metric.replace("_", " ")
    )


def estimate(value: float | None, interval: Interval = None, percent: bool = False) -> str:
    if value is None:
        return "undefined"
    text = f"{100 * value:.2f}" if percent else f"{value:.4f}"
    return f"{text} ({span(interval, percent)})" if interval else text


def span(interval: Interval, percent: bool = False) -> str:
    return (
        " to ".join(estimate(end, percent=percent) for end in interval) if interval else "undefined"
    )
