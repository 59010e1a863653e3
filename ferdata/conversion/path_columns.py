"""A table from the images' paths alone: by class folders, or by a pattern's named groups."""

import re
from collections.abc import Sequence

from ferdata.errors import FerdataError
from ferdata.own_data import canonical
from ferdata.own_data.roles import is_usual_name
from ferdata.vocabulary import CODES, PARTITIONS
from ferdata.wording import some

Columns = dict[str, list[str]]


def from_pattern(paths: Sequence[str], pattern: str) -> tuple[Columns, dict[str, str]]:
    """The columns, and the images that are left out, with the reason."""
    try:
        compiled = re.compile(pattern)
    except (re.error, TypeError, RecursionError) as error:
        raise FerdataError(f"The pattern is no regular expression: {error}.") from None
    if not compiled.groupindex:
        raise FerdataError(r"The pattern needs named groups, as in (?P<subject>S\d+).")
    # The name first, so that `^` and `.+` do not reach into the folders unless they must.
    matches = {
        path: compiled.search(path.rpartition("/")[2]) or compiled.search(path) for path in paths
    }
    fitting = {path: match.groupdict("") for path, match in matches.items() if match}
    if not fitting:
        raise FerdataError(f"The pattern fits no image. Their paths look like {some(paths)}.")
    columns = {name: [each[name] for each in fitting.values()] for name in compiled.groupindex}
    columns["file"] = list(fitting)
    levels = _folder_levels(columns["file"]) or []
    for role, names in _recognised(levels).items():
        if not any(is_usual_name(role, name) for name in columns):
            columns["label" if role == "target" else role] = names
    return columns, {path: "the pattern does not fit" for path in paths if path not in fitting}


def from_folders(paths: Sequence[str]) -> tuple[Columns, list[str]]:
    """The columns, and notes."""
    levels = _folder_levels(paths)
    if levels is None:
        by_depth = {path.count("/"): path for path in paths}
        raise FerdataError(
            f"The images lie at different depths ({some(by_depth.values())}), so their folders "
            "give no classes. Give a table, or a --pattern."
        )
    known = _recognised(levels)
    others = [names for names in levels if names not in known.values() and len(set(names)) > 1]
    if "target" not in known and len(others) > 1:
        raise FerdataError(
            f"Several levels of folders could be the classes, as in {paths[0]}. Say what each is "
            "with a --pattern, such as '(?P<subject>[^/]+)/(?P<label>[^/]+)/[^/]+$'."
        )
    if "target" not in known and others:
        known["target"] = others.pop()
    notes = [
        f"The folders {some(sorted(set(names)))} were not used. If they are subjects, say so "
        "with a --pattern."
        for names in others
    ]
    columns = {"label" if role == "target" else role: names for role, names in known.items()}
    return {"file": list(paths)} | columns, notes


def _folder_levels(paths: Sequence[str]) -> list[list[str]] | None:
    """For each level of folders, the name that each image has there."""
    folders = [path.split("/")[:-1] for path in paths]
    if len(set(map(len, folders))) > 1:
        return None
    return [list(names) for names in zip(*folders, strict=True)]


def _recognised(levels: list[list[str]]) -> Columns:
    """The levels whose names show what they are."""
    known = {}
    for names in levels:
        distinct = set(map(canonical, set(names)))
        if distinct <= set(PARTITIONS):
            known["partition"] = names
        elif distinct <= set(CODES):
            known["target"] = names
    return known
