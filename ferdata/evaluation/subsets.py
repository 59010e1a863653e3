"""Scoring other rows than all the test rows: the validation rows, or those on a list."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import xxhash

from ferdata import delimited
from ferdata.archives import IMAGE_SUFFIXES
from ferdata.dataset import Dataset
from ferdata.errors import FerdataError, require_choice
from ferdata.paths import PathLike, as_path
from ferdata.splits import TEST, UNUSED, VAL, Folds, ListedRoles
from ferdata.wording import counted, some

Subset = PathLike | Iterable[str]


def with_role_tested(split: Folds[Dataset], role: str) -> Folds[Dataset]:
    require_choice("role", role, ["test", "val"])
    if role == "test":
        return split
    if not split.roles.sizes()[:, VAL].any():
        raise FerdataError(f"{split.name} has no validation rows. `--val` carves some.")
    roles = [np.select([own == VAL, own == TEST], [TEST, UNUSED], own) for own in split.roles]
    return replace(split, roles=ListedRoles(*roles)).as_variant("val")


def with_subset_tested(split: Folds[Dataset], subset: Subset) -> Folds[Dataset]:
    if isinstance(subset, str | os.PathLike):
        name, lines = as_path(subset).stem, delimited.read_text(as_path(subset)).splitlines()
    else:
        lines = list(map(str, subset))
        name = f"subset-{xxhash.xxh32_hexdigest(repr(sorted(set(lines))).encode())}"
    tested = np.unique(split.roles.tested()[0])
    listed = _listed(split.data.take(tested), lines, name)
    is_listed = np.zeros(len(split.data), bool)
    is_listed[tested] = np.isin(split.data.rows(tested), listed)
    if not is_listed.any():
        raise FerdataError(f"None of the samples of {name} is scored under {split.name}.")
    note = f"Only the {counted(int(is_listed.sum()), 'sample')} of the list {name} are scored."
    if others := len(listed) - int(is_listed.sum()):
        note += f" It has {others:,} more, which the split does not score."
    roles = [np.where((own == TEST) & ~is_listed, UNUSED, own) for own in split.roles]
    return replace(split, roles=ListedRoles(*roles), notes=(*split.notes, note)).as_variant(name)


def _listed(tested: Dataset, lines: list[str], name: str) -> list[int]:
    """The files' rows that a list names: by id, or by a file's name as RAN's lists have it."""
    row_of: dict[str, int] = {}
    for view in tested.whole_files(), tested:  # of two with one name, the tested one is meant
        for column in "alias", "id":
            names = view.text(column).tolist()
            row_of |= zip(map(_file_name, names), view.rows().tolist(), strict=True)
        row_of |= zip(map(str.casefold, names), view.rows().tolist(), strict=True)
    row_of.pop("", None)
    rows, unknown = set[int](), list[str]()
    for line in filter(None, (line.strip(' \t",;') for line in lines)):
        cell = re.split(r'[\s",;]', line)[0]
        keys = line.casefold(), cell.casefold(), _file_name(cell)
        if (row := next((row_of[key] for key in keys if key in row_of), None)) is not None:
            rows.add(row)
        elif rows or any(map(str.isdigit, cell)):  # a title or a header may stand above them
            unknown.append(cell)
    if unknown or not rows:
        raise FerdataError(
            f"{name} lists samples that {tested.name} does not have: {some(unknown or lines)}. Ids "
            f"look like {tested.text('id')[0]}. A list of file names needs the release that has "
            "those names or, for FER+, a file that was converted with the votes."
        )
    return sorted(rows)


def _file_name(path: str) -> str:
    """`3/test_0042_aligned.jpg` is `test_0042`. A bare number could be anything, and is none."""
    longest = max(re.split(r"[/\\]", path.casefold())[::-1], key=len)
    stem = longest.rpartition(".")[0] if longest.endswith(IMAGE_SUFFIXES) else longest
    stem = re.sub(r"^\d_(?=[a-z])|_aligned$", "", stem)
    return stem if len(stem) > 5 or longest == path.casefold() else ""
