"""A split's counts against those that its protocol publishes."""

from collections.abc import Iterator

import numpy as np

from ferdata.manifests.protocols import Expected, Protocol, SubjectGroups
from ferdata.splits.split import ROLES, TEST, Split
from ferdata.store import Count
from ferdata.wording import some


def differences(protocol: Protocol, split: Split) -> tuple[list[str], list[str]]:
    """The differences that nothing explains, and a note on any shortfall that every copy has."""
    (table,) = split.tables
    fitting = [
        each for each in protocol.expected if table.release in each.releases or not each.releases
    ]
    expected = (fitting or protocol.expected or [Expected()])[0]
    lacking = [id_ for id_ in expected.may_lack if id_ in table.excluded]
    counts = [
        Count(what, int(found), number, len(lacking))
        for what, found, number in _tally(expected, split)
    ]
    unexplained = [
        f"{c.what}: {c.found:,} here, {c.published:,} published" for c in counts if not c.agrees
    ]
    unexplained += _gaps(protocol, split)
    short = next((count for count in counts if count.found != count.published), None)
    if unexplained or not short:
        return unexplained, []
    shortfall = f"{short.what}: {short.found:,} of the published {short.published:,}"
    return [], [f"{shortfall}; known exclusions explain that ({some(lacking)})."]


def _gaps(protocol: Protocol, split: Split) -> Iterator[str]:
    """What is amiss even where a protocol states no counts."""
    if isinstance(protocol.folds, SubjectGroups):
        present = set(split.tables[0].subjects[0])
        if absent := [
            subject for group in protocol.folds.test for subject in group if subject not in present
        ]:
            yield f"listed subjects that are not here: {some(absent)}"
    if empty := [fold for fold in range(split.count) if not (split.roles(fold) == TEST).any()]:
        yield f"folds with nothing to test: {some(empty)}"


def _tally(expected: Expected, split: Split) -> Iterator[tuple[str, int, int]]:
    """What is counted, its number here, and its published number."""
    if expected.samples is not None:
        yield "samples", len(split.rows), expected.samples
    if expected.subjects is not None:
        yield "subjects", len(np.unique(split.tables[0].subjects[1][split.rows])), expected.subjects
    for fold, number in enumerate(expected.tested):
        yield (
            f"tested in fold {fold}",
            int((split.roles(fold) == TEST).sum()) if fold < split.count else 0,
            number,
        )
    roles = split.roles(0)
    sizes = {role: int((roles == ROLES.index(role)).sum()) for role in expected.rows}
    for role, number in expected.rows.items():
        yield role, sizes[role], number
    if len(sizes) > 1 and expected.samples is None:
        # Without the total, one known exclusion would excuse a missing row in each role.
        yield "samples", sum(sizes.values()), sum(expected.rows.values())
    names, strata = split.target.strata() if expected.classes else ([], roles)
    for among, numbers in expected.classes.items():
        found = (strata if among == "all" else strata[roles == ROLES.index(among)]).sum(0)
        labels = names if among == "all" else [f"{among} {name}" for name in names]
        yield from zip(labels, found, numbers, strict=False)
