"""Whether a split is the one that a paper's results were published on."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ferdata import manifests
from ferdata.manifests import protocols as spec
from ferdata.manifests.datasets import EXPORT
from ferdata.splits.roles import ROLES, TEST, Roles
from ferdata.store import Count, Store
from ferdata.table import Table
from ferdata.wording import counted, some

_DIFFERENCES_SHOWN = 4


@dataclass
class Standing:
    differences: list[str] = field(default_factory=list)  # faults of the copy, which are refused
    departures: list[str] = field(default_factory=list)  # choices that are not the paper's
    remarks: list[str] = field(default_factory=list)  # what leaves it comparable

    @property
    def comparable(self) -> bool:
        return not (self.differences or self.departures)

    def notes(self) -> tuple[str, ...]:
        if self.comparable:
            return tuple(self.remarks)
        reasons = self.departures + self.differences
        if len(reasons) > _DIFFERENCES_SHOWN:
            reasons = [*reasons[:3], f"{len(reasons) - 3} more differences"]
        return (f"Not comparable with published results: {'; '.join(reasons)}.", *self.remarks)


def standing(protocol: spec.Protocol, given: Table, rows: Table, roles: Roles) -> Standing:
    """`rows` are those that the protocol chose from the `given` ones."""
    found = Standing()
    _compare_counts(found, protocol, given, rows, roles)
    found.differences += _gaps(protocol, given, rows, roles)
    if not manifests.is_from_a_paper(protocol.name):
        found.departures.append("the protocol is not a paper's")
        return found
    file = given.only_file(protocol.name)
    if not file.labels_are_unchanged():
        found.differences.insert(0, "the file was altered after its conversion")
    found.departures += _departures(protocol, file)
    if "image_hash" in file.columns and file.columns["image_hash"].is_added:
        found.remarks.append("The images are your own, attached in place of the released ones.")
    return found


def _compare_counts(
    found: Standing, protocol: spec.Protocol, given: Table, rows: Table, roles: Roles
) -> None:
    if not protocol.expected:
        return
    release = given.files[0].metadata.release
    fitting = [each for each in protocol.expected if release in each.releases or not each.releases]
    expected = (fitting or protocol.expected)[0]
    lacking = [id_ for id_ in expected.may_lack if _was_left_out(id_, given)]
    counts = [
        Count(what, int(here), published, len(lacking))
        for what, here, published in _counts(expected, rows, roles)
    ]
    for count in counts:
        if not count.agrees:
            found.differences.append(
                f"{count.what}: {count.found:,} here, {count.published:,} published"
            )
    short = [count for count in counts if count.found != count.published]
    if short and not found.differences:
        found.remarks.append(
            f"{short[0].what}: {short[0].found:,} of the published {short[0].published:,}; "
            f"known exclusions explain that ({some(lacking)})."
        )


def _was_left_out(id_: str, table: Table) -> bool:
    """By the conversion, or by a view."""
    if table.column("id").equals(id_).any():
        return False
    in_file = table.whole_files().column("id").equals(id_).any()
    return bool(in_file) or id_ in table.files[0].excluded()


def _counts(expected: spec.Expected, rows: Table, roles: Roles) -> Iterator[tuple[str, int, int]]:
    """What is counted, its number here, and its published number."""
    if expected.samples is not None:
        yield "samples", len(rows), expected.samples
    if expected.subjects is not None:
        yield "subjects", rows.require_subjects().max() + 1, expected.subjects
    sizes = roles.sizes()
    for fold, published in enumerate(expected.tested):
        yield f"tested in fold {fold}", sizes[fold, TEST] if fold < len(roles) else 0, published
    by_role = {role: sizes[0, ROLES.index(role)] for role in expected.rows}
    for role, published in expected.rows.items():
        yield role, by_role[role], published
    if len(by_role) > 1 and expected.samples is None:
        # Without the total, one known exclusion would excuse a missing row in each role.
        yield "samples", sum(by_role.values()), sum(expected.rows.values())
    if expected.classes:
        names, strata = rows.labels().strata()
        for among, numbers in expected.classes.items():
            own = strata if among == "all" else strata[roles[0] == ROLES.index(among)]
            labels = names if among == "all" else [f"{among} {name}" for name in names]
            yield from zip(labels, own.sum(0), numbers, strict=False)


def _gaps(protocol: spec.Protocol, given: Table, rows: Table, roles: Roles) -> Iterator[str]:
    """What the protocol needs of a copy besides its counts."""
    folds = protocol.folds
    if isinstance(folds, spec.SubjectGroups):
        present = set(np.unique(given.text("subject")).tolist())
        if absent := [name for group in folds.test for name in group if name not in present]:
            yield f"listed subjects that are not here: {some(absent)}"
    if isinstance(folds, spec.SubjectPosition) and folds.among:
        labelled = given.take(given.stored_target().usable()).codes("subject").max() + 1
        if labelled != folds.among:
            yield f"labelled subjects, who set the folds: {labelled} here, {folds.among} published"
    if empty := np.flatnonzero(roles.sizes()[:, TEST] == 0).tolist():
        yield f"folds with nothing to test: {some(empty)}"
    if protocol.rows.whole_sequences and (broken := _broken_sequences(rows)):
        yield f"{counted(len(broken), 'sequence')} without all the frames: {some(broken)}"


def _broken_sequences(rows: Table) -> list[str]:
    """Those of which the file lacks a frame from the first to the row's own."""
    everything = rows.whole_files()
    names, sequence = np.unique(everything.text("sequence"), return_inverse=True)
    last = np.zeros(len(names), int)
    np.maximum.at(last, sequence[rows.rows()], rows.column("frame").values)
    frame = everything.column("frame").values
    held = np.bincount(sequence[(frame >= 1) & (frame <= last[sequence])], minlength=len(names))
    return list(names[held < last].tolist())


def _departures(protocol: spec.Protocol, file: Store) -> Iterator[str]:
    for option, value in protocol.options.items():
        if (chosen := file.metadata.options.get(option, value)) != value:
            yield f"the {option} is {chosen} here, and {value} in the paper"
    release = manifests.dataset(file.metadata.dataset).releases.get(file.metadata.release)
    if isinstance(protocol.folds, spec.Partitions) and release and release.own_partitions:
        yield "the partitions are a repackager's"
    if file.metadata.release == EXPORT:
        yield "the labels come from an export that is not the whole file, unchanged"
    for name in _columns_read(protocol):
        if name in file.columns and file.columns[name].is_added:
            yield f"`{name}` was attached, and is not the released one"


def _columns_read(protocol: spec.Protocol) -> list[str]:
    names = ["partition" if isinstance(protocol.folds, spec.Partitions) else "subject"]
    match protocol.target:
        case spec.Classes(column=column) | spec.Votes(column=column):
            names.append(column)
        case spec.Dimensions():
            names += ["valence", "arousal"]
        case spec.Presence() | spec.Intensity():
            names += ["au_presence", "au_intensity"]
    return [*names, *protocol.rows.without]
