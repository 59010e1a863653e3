"""The code in the docs."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[1]


def sections(page):
    """A page's text by heading."""
    parts = re.split(r"(?:\A#|^##+) (.*)\n", (ROOT / page).read_text("utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def snippets(text, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(page):
    lines = re.findall(
        r"^ferdata (.*)", "".join(snippets(page.read_text("utf-8"), "console")), re.MULTILINE
    )
    return [shlex.split(line, comments=True) for line in lines]
