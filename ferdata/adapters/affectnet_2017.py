"""AffectNet's full release of 2017: images of any size and type, listed in CSVs."""

import io
import re
from array import array
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from ferdata import delimited, limits
from ferdata.adapters.contract import COPY, Parts, Pattern, Request
from ferdata.adapters.parsing import conflict, points, unreadable, whole
from ferdata.adapters.samples import Samples
from ferdata.archives import Member, open_in_order
from ferdata.errors import FerdataError, UnusableError
from ferdata.progress import progress
from ferdata.store import text_array
from ferdata.vocabulary import EXPRESSIONS
from ferdata.wording import some

_FILE = r"[0-9a-f]{56}\.\w+"
_PATH = re.compile(rf"\d+[/\\]{_FILE}".encode(), re.IGNORECASE)
_PLAIN_PATH = re.compile(r"\d+_[0-9a-f]{56}_[a-z]+")  # as a header's cell is spelt
_NAMES = [
    *("subdirectory_filepath", "face_x", "face_y", "face_width", "face_height"),
    *("facial_landmarks", "expression", "valence", "arousal"),
]
_POINTS = 68
_WIDTH = 3 + 4 + 2 * _POINTS  # of a parsed row: expression, valence, arousal, box, landmarks


def _lists_images(member: Member) -> bool:
    return _PATH.search(member.head()) is not None


PATTERNS = {
    "train list": Pattern(rf"train(?:ing)?{COPY}\.csv", test=_lists_images),
    "val list": Pattern(rf"val(?:idation)?{COPY}\.csv", test=_lists_images),
    "auto list": Pattern(rf"automatically_annotated{COPY}\.csv", test=_lists_images),
    "listed images": Pattern(_FILE, r"(?<!automatically_annotated_images/)\d+"),
    "auto listed images": Pattern(_FILE, r"automatically_annotated_images/\d+"),
}


def read(parts: Parts, request: Request) -> Samples:
    wanted = ["train", "val", "auto"] if request.wants("machine_labels") else ["train", "val"]
    lists = {member: partition for partition in wanted for member in parts[f"{partition} list"]}
    if not lists:
        raise UnusableError(
            "AffectNet's training.csv and validation.csv are missing. Add "
            "Manually_Annotated_file_lists.zip; "
            "the automatically annotated part comes only with --machine-labels."
        )
    first: dict[str, tuple[Member, int]] = {}
    parsed, repeated = array("f"), []
    faulty = {
        exclusion.id: exclusion.reason
        for exclusion in request.manifest.errata.exclusions
        if not exclusion.counted
    }
    excluded = {}
    for member, line, cells in _rows(list(lists)):
        id_ = cells[0].replace("\\", "/")
        if id_.lower() in faulty:
            excluded[id_] = faulty[id_.lower()]
            continue
        try:
            values = _parse(cells)
        except ValueError as error:
            raise unreadable(member, b"?", error, line) from error
        source, index = first.setdefault(id_, (member, len(first)))
        if index * _WIDTH == len(parsed):
            parsed.frombytes(values)
        elif source is member or lists[source] != lists[member]:
            repeated.append(id_)
        elif parsed[index * _WIDTH : (index + 1) * _WIDTH].tobytes() != values:
            raise conflict(source, member)
    samples = Samples(first)
    samples.excluded = excluded
    if repeated:
        samples.notes.append(
            f"These images are listed twice, and their first rows were kept: {some(repeated)}."
        )
    table, order = (
        np.frombuffer(parsed, np.float32).reshape(-1, _WIDTH),
        [first[id_][1] for id_ in samples.ids],
    )
    samples.columns |= {
        "samples/partition": text_array(lists[first[id_][0]] for id_ in samples.ids),
        "labels/expression": table[order, 0].astype(np.int8),
        "labels/valence": table[order, 1],
        "labels/arousal": table[order, 2],
        "geometry/box": table[order, 3:7],
        "geometry/landmarks": table[order, 7:].reshape(-1, _POINTS, 2),
    }
    spelling = {id_.lower(): id_ for id_ in samples.ids}

    def id_of(member: Member) -> str:
        path = "/".join(member.name.split("/")[-2:])
        return spelling.get(path.lower(), path)

    samples.add_files(
        parts["listed images"] + (parts["auto listed images"] if "auto" in wanted else []), id_of
    )
    return samples


def _rows(members: list[Member]) -> Iterator[tuple[Member, int, list[str]]]:
    """The nine cells of each row, in their released order."""
    with progress("Reading labels", unit=" rows") as bar:
        for member, stream in open_in_order(members):
            with io.TextIOWrapper(stream, "utf-8-sig", errors="replace", newline="") as text:
                lines = delimited.bounded_lines(text, member.path)
                top = list(islice(lines, 50))
                header = _header(member, top)
                order = [header.names.index(name) for name in _NAMES]
                for line, cells in delimited.rows(chain(top, lines), header, member.path):
                    yield member, line, [cells[index] for index in order]
                    bar.update()


def _header(member: Member, top: list[str]) -> delimited.Header:
    if header := delimited.find_header(top, lambda names: set(_NAMES) <= set(names)):
        return header
    # validation.csv also circulates without one, and its first row must not be lost.
    if row := delimited.find_header(
        top, lambda cells: any(map(_PLAIN_PATH.fullmatch, cells[: 1 - len(_NAMES)]))
    ):
        before = next(index for index, cell in enumerate(row.names) if _PLAIN_PATH.fullmatch(cell))
        return delimited.Header(row.line - 1, row.delimiter, [""] * before + _NAMES)
    raise FerdataError(
        f"{member.path} lacks AffectNet's columns: {', '.join(_NAMES)}. Get the file again."
    )


def _parse(cells: list[str]) -> bytes:
    if "/" not in cells[0].replace("\\", "/") or len(cells[0]) > limits.NAME_LENGTH:
        raise ValueError("it names no image")
    *box, landmarks, expression, valence, arousal = map(delimited.decimal, cells[1:])
    values = np.full(_WIDTH, np.nan, np.float32)
    values[:3] = whole(expression, range(len(EXPRESSIONS))), float(valence), float(arousal)
    if not {"", "null"} & {cell.lower() for cell in box}:
        left, top, width, height = map(float, box)
        if min(width, height) > 0:
            values[3:7] = left, top, left + width, top + height
    if landmarks.lower() not in ("", "null"):
        values[7:] = points([float(number) for number in landmarks.split(";")], _POINTS).ravel()
    return values.tobytes()
