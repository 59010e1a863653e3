"""BP4D-Spontaneous: eight tasks of each subject, with action units coded on a stretch of each."""

import io
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from ferdata import delimited, limits
from ferdata.adapters.contract import COPY, IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.parsing import BAD_CONTENT, conflict, pairs, parsing, read_labels
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError, UnusableError
from ferdata.store import Array
from ferdata.wording import counted, some

_SEQUENCE = r"[fm]\d{3}_t\d\d?"
# A subject's own archive may hold only the task folders.
_FRAME_FOLDER = re.compile(r"([fm]\d{3})(?:\.\w+)?[/_](t\d\d?)/[^/]+$", re.IGNORECASE)
_OF_BP4D_PLUS = re.compile(r"F0(2[4-9]|[3-7]\d|8[0-2])|M0(19|[2-4]\d|5[0-8])|.*_T(9|10)$")
_UNKNOWN, _OCCLUDED = 9, 99  # a value; and a column
_POINTS = 49
_POINT_FIELDS = ("pts_2d", "pred")

type _Coded = dict[str, tuple[Array, dict[int, Array]]]  # sequence: frames, and each unit's values


def _header(text: str) -> delimited.Header | None:
    def fits(names: list[str]) -> bool:
        units = list(filter(None, names[1:]))
        return len(units) > 1 and all(map(str.isdigit, units))

    return delimited.find_header(delimited.lines(text), fits)


def _is_coded(member: Member) -> bool:
    """OpenFace names its own tables after the sequences too."""
    return b"confidence" not in member.head()


PATTERNS = {
    "occurrence": Pattern(rf"{_SEQUENCE}{COPY}\.csv", test=_is_coded),
    "intensity": Pattern(rf"{_SEQUENCE}_au(\d\d?){COPY}\.csv"),
    "frames": Pattern(rf"\d{{1,5}}{IMAGE}", r"[fm]\d{3}[/_]t\d\d?|^t\d\d?"),
    "landmarks": Pattern(rf"{_SEQUENCE}\.mat", "(?![^/]*(?:3d|ir)features$)[^/]*"),
}


def read(parts: Parts, request: Request) -> Samples:
    occurrence = _read_tables(parts["occurrence"], _parse_occurrence)
    intensity = [
        _read_tables(members, _parse_intensity) for members in _by_unit(parts["intensity"])
    ]
    if not (occurrence or intensity):
        raise UnusableError("BP4D's labels are missing. Add the AUCoding folder.")
    listed = [occurrence] if occurrence else intensity
    samples = Samples(
        _id(sequence, frame)
        for tables in listed
        for sequence, (frames, _) in tables.items()
        for frame in frames.tolist()
    )
    samples.add_text("samples/sequence", lambda id_: id_.rpartition("_")[0])
    samples.add_text("samples/subject", lambda id_: id_[:4])
    samples.add("samples/frame", np.int32)[:] = [int(id_.split("_")[2]) for id_ in samples.ids]
    _refuse_bp4d_plus(set(chain(occurrence, *intensity)))
    _add_action_units(samples, occurrence, intensity, request)
    omitted = samples.add("attributes/not_in_shao2018", np.int8)
    omitted[:] = 0
    for sequence, spans in request.manifest.errata.bad_frames.items():
        for first, last in spans:
            rows = _rows(samples, sequence, range(first, last + 1))
            omitted[rows[rows >= 0]] = 1
    _add_frames(samples, parts["frames"])
    if parts["landmarks"]:
        _add_landmarks(samples, parts["landmarks"])
    return samples


def _id(sequence: str, frame: int) -> str:
    return f"{sequence}_{frame:04}"


def _sequence(member: Member) -> str:
    return "_".join(re.split(r"[_. (]", member.basename.upper())[:2])


def _rows(samples: Samples, sequence: str, frames: Iterable[int]) -> Array:
    """-1 for a frame without a row."""
    return np.array([samples.row.get(_id(sequence, frame), -1) for frame in frames], np.intp)


def _refuse_bp4d_plus(sequences: set[str]) -> None:
    if others := sorted(filter(_OF_BP4D_PLUS.match, sequences)):
        raise UnusableError(
            f"The sequences {some(others)} are not BP4D's: they look like BP4D+, which gives the "
            "same ids to other people. Give BP4D alone, or use `ferdata create`."
        )


def _by_unit(members: list[Member]) -> list[list[Member]]:
    units = sorted(set(map(_unit, members)))
    return [[member for member in members if _unit(member) == unit] for unit in units]


def _unit(member: Member) -> int:
    return int(PATTERNS["intensity"].groups(member)[0])


def _read_tables(
    members: list[Member], parse: Callable[[bytes, Member], tuple[Array, dict[int, Array]]]
) -> _Coded:
    tables: _Coded = {}
    first: dict[str, Member] = {}
    for member, data in read_labels(members):
        with parsing(member, data):
            frames, units = parse(data, member)
            if (frames < 0).any() or len(np.unique(frames)) < len(frames):
                raise ValueError("its frames are not distinct whole numbers")
        earlier = first.setdefault(sequence := _sequence(member), member)
        old_frames, old_units = tables.setdefault(sequence, (frames, units))
        is_same = np.array_equal(old_frames, frames) and old_units.keys() == units.keys()
        if not is_same or not all(np.array_equal(old_units[each], units[each]) for each in units):
            raise conflict(earlier, member)
    return tables


def _parse_occurrence(data: bytes, member: Member) -> tuple[Array, dict[int, Array]]:
    """The frame is the first column, whatever its header says."""
    text = delimited.as_text(data, member.path)
    if not (header := _header(text)):
        raise ValueError("it has no header of action units")
    lines = text.replace('"', "").splitlines()[header.line :]
    lines = [line for line in lines if line.strip(f" {header.delimiter}")]
    if not lines:
        raise ValueError("it has no frames")
    columns = {int(name): index for index, name in enumerate(header.names) if index and name}
    if len(columns) < len(list(filter(None, header.names[1:]))):
        raise ValueError("it has no header of action units")
    table = np.loadtxt(lines, delimiter=header.delimiter, usecols=[0, *columns.values()], ndmin=2)
    units = {unit: _levels(own, 1) for unit, own in zip(columns, table.T[1:], strict=True)}
    return _frames(table[:, 0]), units


def _parse_intensity(data: bytes, member: Member) -> tuple[Array, dict[int, Array]]:
    frames, levels = pairs(data, member, "a frame and an intensity").T
    return _frames(frames), {_unit(member): _levels(levels, 5)}


def _frames(numbers: Array) -> Array:
    return np.where((numbers % 1 == 0) & (numbers < 1e6), numbers, -1).astype(np.int32)


def _levels(values: Array, most: int) -> Array:
    if (wrong := values[~np.isin(values, [*range(most + 1), _UNKNOWN])]).size:
        raise ValueError(f"{wrong[0]:g} stands where 0 to {most}, or {_UNKNOWN}, belongs")
    return np.where(values == _UNKNOWN, -1, values).astype(np.int8)


def _add_action_units(
    samples: Samples, occurrence: _Coded, intensity: list[_Coded], request: Request
) -> None:
    """The tables have a column for every number to 99. Those never present are no labels."""
    present = {
        unit
        for tables in (occurrence, *intensity)
        for _, own in tables.values()
        for unit, values in own.items()
        if (values > 0).any()
    }
    units = sorted({*request.manifest.columns["labels/au_presence"].action_units, *present})
    units = [unit for unit in units if unit != _OCCLUDED]
    for path, sources in ("labels/au_presence", [occurrence]), ("labels/au_intensity", intensity):
        if any(sources):
            samples.attributes[path] = {"action_units": units}
            _fill(samples, samples.add(path, np.int8, len(units)), sources, units)
    if _OCCLUDED in present:
        occluded = samples.add("attributes/occluded", np.int8)
        _fill(samples, occluded[:, None], [occurrence], [_OCCLUDED])


def _fill(samples: Samples, column: Array, sources: list[_Coded], units: list[int]) -> None:
    surplus = 0
    for tables in sources:
        for sequence, (frames, own) in tables.items():
            rows = _rows(samples, sequence, frames.tolist())
            surplus += int((rows < 0).sum())
            for unit in own.keys() & set(units):
                column[rows[rows >= 0], units.index(unit)] = own[unit][rows >= 0]
    if surplus:
        samples.notes.append(
            f"Ignored {surplus:,} intensities of frames with no occurrence labels."
        )


def _add_frames(samples: Samples, members: list[Member]) -> None:
    uncoded = 0
    for member in members:
        folder = _FRAME_FOLDER.search(member.path)
        sequence = f"{folder[1]}_{folder[2]}".upper() if folder else ""
        row = samples.row.get(_id(sequence, int(member.basename.partition(".")[0])))
        if row is None:
            uncoded += 1
        else:
            samples.files[member] = row
    if samples.files:
        samples.notes.append(
            "The label of frame n has the image numbered n, as in the public loaders. Whether the "
            "coders counted from that image or from the one before is unsettled."
        )
    if uncoded:
        samples.notes.append(f"Left out {counted(uncoded, 'image')} of frames that are not coded.")


def _add_landmarks(samples: Samples, members: list[Member]) -> None:
    column, unknown = samples.add("geometry/landmarks", np.float32, _POINTS, 2), []
    for member, data in read_labels(members, limits.IMAGE_BYTES):
        tracked = _tracked(data)
        if not tracked:
            unknown.append(member.basename)
        for frame, points in tracked.items():
            if (row := samples.row.get(_id(_sequence(member), frame))) is not None:
                if not np.isnan(column[row]).all() and not np.allclose(column[row], points):
                    raise FerdataError(
                        f"{member.path} gives {samples.ids[row]} other landmarks than another "
                        "file does. They belong to different copies: give only one."
                    )
                column[row] = points
    if unknown:
        samples.notes.append(f"Found no {_POINTS} points in {some(unknown)}.")
    if gaps := int(np.isnan(column[:, 0, 0]).sum()):
        samples.notes.append(f"No landmarks for {counted(gaps, 'frame')}.")


def _tracked(data: bytes) -> dict[int, Array]:
    """The points of each frame that has any. The file's form is known only from BP4D+."""
    from scipy.io import loadmat

    try:
        variables: dict[str, Any] = loadmat(io.BytesIO(data))
    except Exception:  # SciPy raises all manner of things
        return {}
    tracked = {}
    for fit in variables.values():
        fields = getattr(getattr(fit, "dtype", None), "names", None) or ()
        name = next((name for name in _POINT_FIELDS if name in fields), None)
        for entry in fit.ravel() if name and "frame" in fields else ():
            with suppress(*BAD_CONTENT):
                if entry[name].shape == (_POINTS, 2):
                    tracked[int(entry["frame"].item())] = entry[name].astype(float)
    return tracked


ADAPTER = Adapter(PATTERNS, read)
