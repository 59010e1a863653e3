"""FER+: ten crowd votes for each row of FER2013, in two sets that disagree on 1,602 rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from ferdata import delimited
from ferdata.adapters.contract import Parts, Pattern
from ferdata.adapters.fer2013_csv import partition_of
from ferdata.adapters.parsing import conflict, read_labels, unreadable, whole
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError, UnusableError
from ferdata.store import Array, text_array
from ferdata.vocabulary import CODES, partition_in
from ferdata.wording import some

_COLUMNS = "neutral happiness surprise sadness anger disgust fear contempt unknown nf".split()  # noqa: SIM905
_BOX = "0_0_48_48"  # as a header's cell is spelt
# Aligned, two thirds of FER2013's labels equal the most voted class; one row off, under a fifth.
_LEAST_AGREEMENT, _WINDOW = 0.35, 200

Row = tuple[str, str, tuple[int, ...]]  # partition, image name, votes


def _votes_header(text: str) -> delimited.Header | None:
    return delimited.find_header(
        delimited.lines(text), lambda names: {"usage", *_COLUMNS} <= set(names)
    )


def _trainer_header(text: str) -> delimited.Header | None:
    """Its files have no header, so the first row stands in for one."""
    first = delimited.find_header(
        delimited.lines(text), lambda cells: _BOX in cells[1 : -len(_COLUMNS)]
    )
    if not first:
        return None
    before = [""] * (first.names.index(_BOX, 1) - 1)
    return delimited.Header(
        first.line - 1, first.delimiter, [*before, "image_name", "box", *_COLUMNS]
    )


def _has(header: Callable[[str], delimited.Header | None]) -> Callable[[Member], bool]:
    return lambda member: header(member.head().decode("utf-8-sig", errors="replace")) is not None


PATTERNS = {
    "votes": Pattern(r".*\.[ct]sv", test=_has(_votes_header)),
    "trainer votes": Pattern(r".*label.*\.[ct]sv", test=_has(_trainer_header)),
}


def join_votes(samples: Samples, parts: Parts) -> None:
    if not parts["votes"]:
        if parts["trainer votes"]:
            raise FerdataError(
                f"{parts['trainer votes'][0].path} names its images, and only fer2013new.csv says "
                "which rows "
                "those are. Add it: `ferdata fetch ferplus` gets all the files."
            )
        return
    member, rows = _listed_votes(parts["votes"])
    partitions = text_array(partition for partition, _, _ in rows)
    votes = np.array([counts for _, _, counts in rows], np.int8).reshape(-1, len(_COLUMNS))
    if why := _misalignment(samples, partitions, votes):
        raise FerdataError(
            f"The FER+ votes ({member.path}) cannot be joined: {why}. Votes are matched by row, "
            "so both files "
            "must be whole and in their released row order. Get them again, or convert without "
            "the votes."
        )
    count = len(samples.ids)
    samples.columns["labels/votes"] = votes[:count]
    samples.columns["samples/alias"] = text_array(_stem(name) for _, name, _ in rows[:count])
    if parts["trainer votes"]:
        samples.columns["labels/trainer_votes"] = trainer = _trainer_votes(
            parts["trainer votes"], rows, votes
        )[:count]
        if lacking := set(partitions[:count].tolist()) - set(
            partitions[:count][trainer[:, 0] >= 0].tolist()
        ):
            raise FerdataError(
                f"FER+'s label.csv for the partition {min(lacking).decode()} is missing or "
                "unreadable. "
                "`ferdata fetch ferplus` gets all the files."
            )


def read_named_images(images: list[Member], parts: Parts) -> Samples:
    """What Microsoft's script leaves: a PNG for each name that the votes have."""
    if not (parts["votes"] or parts["trainer votes"]):
        raise UnusableError(
            f"{images[0].path} is an image of FER+, whose labels are missing. Add them: "
            "`ferdata fetch ferplus` gets all the files."
        )
    votes, partitions = _by_name(parts)
    samples = Samples(partitions)
    samples.add_files(images, lambda member: _stem(member.basename))
    samples.add_text("samples/partition", partitions.__getitem__)
    _add_by_name(samples, votes)
    return samples


def join_votes_by_name(samples: Samples, parts: Parts) -> None:
    _add_by_name(samples, _by_name(parts)[0])


def _by_name(parts: Parts) -> tuple[dict[str, dict[str, tuple[int, ...]]], dict[str, str]]:
    """Each set's votes for each image's name, and each name's partition."""
    votes: dict[str, dict[str, tuple[int, ...]]] = defaultdict(dict)
    partitions, source = dict[str, str](), dict[str, Member]()
    for member, rows in _read(parts["trainer votes"], _trainer_header):
        for _, name, counts in rows:
            if votes["labels/trainer_votes"].setdefault(_stem(name), counts) != counts:
                raise conflict(source[name], member)
            source[name] = member
            partitions[_stem(name)] = partition_in(member.path.split("/")[-2])[0]
    # Of two rows with one name, the script keeps the later one's image.
    for partition, name, counts in _listed_votes(parts["votes"])[1] if parts["votes"] else ():
        if name:
            votes["labels/votes"][_stem(name)], partitions[_stem(name)] = counts, partition
    return votes, partitions


def _add_by_name(samples: Samples, votes: dict[str, dict[str, tuple[int, ...]]]) -> None:
    names, missing = [_stem(id_.rpartition("/")[2]) for id_ in samples.ids], [-1] * len(_COLUMNS)
    for path, own in votes.items():
        samples.columns[path] = np.array([own.get(name, missing) for name in names], np.int8)


def _stem(name: str) -> str:
    return name.partition(".")[0].lower()


def _listed_votes(members: list[Member]) -> tuple[Member, list[Row]]:
    """Of several copies, which must agree, one that names the images."""
    copies = dict(_read(members, _votes_header))
    member, rows = max(copies.items(), key=lambda copy: any(name for _, name, _ in copy[1]))
    for other, other_rows in copies.items():
        if [row[::2] for row in other_rows] != [row[::2] for row in rows]:
            raise conflict(member, other)
    return member, rows


def _misalignment(samples: Samples, partitions: Array, votes: Array) -> str | None:
    count, own = len(samples.ids), samples.columns.get("samples/partition")
    if count not in (len(votes), np.count_nonzero(partitions == b"train")):
        return f"they have {len(votes):,} rows, and the pixels have {count:,}"
    if own is not None and (differing := np.flatnonzero(own != partitions[:count])).size:
        return f"the two files give row {differing[0]:,} to different partitions"
    emotions = votes[:count, :8]
    agrees = (
        np.array([CODES[name] for name in _COLUMNS[:8]])[emotions.argmax(1)]
        == samples.columns["labels/expression"]
    )
    for start in range(0, count - _WINDOW + 1, _WINDOW):
        # A stretch is judged with its successor, so that one run of hard faces cannot condemn a
        # true copy.
        if (share := agrees[start : start + 2 * _WINDOW].mean()) < _LEAST_AGREEMENT:
            return (
                f"from row {start:,} on, only {share:.0%} of the labels agree with the votes, not "
                "about 66%"
            )
    return None


def _trainer_votes(members: list[Member], rows: list[Row], votes: Array) -> Array:
    """The set that the reference trainer reads: one row for each distinct image name."""
    rows_named = defaultdict(list)
    for row, (_, name, _) in enumerate(rows):
        rows_named[name].append(row)
    trainer = np.full_like(votes, -1)
    source: dict[int, Member] = {}
    for member, own_rows in _read(members, _trainer_header):
        if unknown := [name for _, name, _ in own_rows if not name or name not in rows_named]:
            raise FerdataError(
                f"{member.path} names images that fer2013new.csv does not: {some(unknown)}. "
                "Get a matching set with `ferdata fetch ferplus`."
            )
        for _, name, counts in own_rows:
            # Of two rows with one name the reference uses the later, unless these are the earlier
            # one's votes.
            named = rows_named[name]
            row = (
                named[0]
                if len(named) == 1
                else min(named[::-1], key=lambda r: np.abs(votes[r] - counts).sum())
            )
            if row in source and tuple(trainer[row]) != counts:
                raise conflict(source[row], member)
            trainer[row], source[row] = counts, member
    return trainer


def _read(
    members: list[Member], header_of: Callable[[str], delimited.Header | None]
) -> Iterator[tuple[Member, list[Row]]]:
    for member, data in read_labels(members):
        text = delimited.as_text(data, member.path)
        header = header_of(text)
        assert header
        at = {name: index for index, name in enumerate(header.names)}
        vote_cells = [at[name] for name in _COLUMNS]
        rows = []
        for line, cells in delimited.rows(delimited.lines(text), header, member.path):
            try:
                counts = tuple([_vote_count(cells[index]) for index in vote_cells])
                partition = partition_of(cells[at["usage"]]) if "usage" in at else ""
            except ValueError as error:
                raise unreadable(member, data, error, line) from error
            rows.append(
                (partition, cells[at["image_name"]].lower() if "image_name" in at else "", counts)
            )
        yield member, rows


@lru_cache(64)
def _vote_count(cell: str) -> int:
    return whole(cell, range(11))
