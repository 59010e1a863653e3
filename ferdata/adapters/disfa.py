"""DISFA: a video of each subject, with the intensity of 12 action units on every frame."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ferdata import limits
from ferdata.adapters.contract import COPY, IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.disfa_frames import add_frames
from ferdata.adapters.parsing import conflict, pairs, parsing, points, read_labels
from ferdata.adapters.samples import Samples
from ferdata.archives import Member, read_in_order
from ferdata.errors import FerdataError, ImageError, UnusableError
from ferdata.images import probe
from ferdata.store import Array
from ferdata.wording import counted, some

_LABELS = Pattern(r"(sn\d{3})_au(\d+)\.txt")
_LANDMARKS = Pattern(r"(?:(sn\d{3})_|l)(\d{4,5})_lm\.mat")
_SUBJECT = re.compile(r"sn\d{3}", re.IGNORECASE)

PATTERNS = {
    "labels": _LABELS,
    "left": Pattern(rf"leftvideosn\d{{3}}(?:_comp)?{COPY}\.avi"),
    "right": Pattern(rf"rightvideosn\d{{3}}(?:_comp)?{COPY}\.avi"),
    "landmarks": _LANDMARKS,
    "frames": Pattern(
        rf"(?:(?:sn\d{{3}}|frame|image|img)[_-]?)?\d{{1,6}}{IMAGE}",
        r"(?:(?:left|right)video)?sn\d{3}(?:_comp)?",
    ),
}


def read(parts: Parts, request: Request) -> Samples:
    if not parts["labels"]:
        raise UnusableError("DISFA's labels are missing. Add ActionUnit_Labels.zip.")
    videos = [] if request.labels_only else parts[request.options["camera"]]
    frames = [] if request.labels_only or request.release != "frames" else parts["frames"]
    videos = [] if frames else videos
    other = "right" if request.options["camera"] == "left" else "left"
    if parts[other] and not (videos or frames) and not request.labels_only:
        raise FerdataError(
            f"DISFA's {request.options['camera']} camera is missing. Add its zip, use the other "
            f"with --camera {other}, "
            "or convert the labels alone with --labels-only."
        )
    units = request.manifest.columns["labels/au_intensity"].action_units
    levels = _read_levels(parts["labels"], units, set(map(_subject, videos + frames)))
    ids = [
        f"{subject}_{frame:04}"
        for subject, own in levels.items()
        for frame in range(1, len(own) + 1)
    ]
    samples = Samples(ids, ordered=True)
    rows = {
        s: range(start := samples.row[f"{s}_0001"], start + len(own)) for s, own in levels.items()
    }
    samples.videos = {video: rows[_subject(video)] for video in videos}
    if videos:
        samples.notes.append(f"The frames are from the {request.options['camera']} camera.")
    if frames:
        add_frames(samples, frames, _subject, rows, request.options["camera"])
    samples.add_text("samples/subject", lambda id_: id_[:5])
    samples.columns["samples/sequence"] = samples.columns["samples/subject"]
    samples.add("samples/frame", np.int32)[:] = [int(id_[6:]) for id_ in ids]
    samples.columns["labels/au_intensity"] = intensity = np.concatenate(list(levels.values()))
    samples.columns["labels/au_presence"] = (intensity > 0).astype(np.int8)
    samples.columns["attributes/tracking_failed"] = failed = np.zeros(len(ids), np.int8)
    for subject, own in rows.items():
        for first, last in request.manifest.errata.bad_frames.get(subject, ()):
            failed[own[first - 1 : last]] = 1
    if parts["landmarks"]:
        # They were tracked in the left camera's frames.
        fit = request.options["camera"] == "left" and _are_whole_frames(frames, request)
        path = "geometry/landmarks" if fit else "geometry/original_landmarks"
        _read_landmarks(samples, parts["landmarks"], rows, samples.add(path, np.float32, 66, 2))
    return samples


def _are_whole_frames(frames: list[Member], request: Request) -> bool:
    """People often keep only aligned crops."""
    for _, data in read_in_order(frames[:1], limits.IMAGE_BYTES):
        with suppress(ImageError):
            height, width, _ = probe(data)
            return f"{width}x{height}" in request.manifest.releases["official"].image_sizes
    return not frames


def _subject(member: Member) -> str:
    """The last subject id on the way to a file: some landmark files have none in their own name."""
    found = _SUBJECT.findall(member.path)
    if not found:
        raise FerdataError(
            f"{member.path} lies in no subject's folder. Restore the folders of the download."
        )
    return str(found[-1]).upper()


def _read_levels(members: list[Member], units: Sequence[int], filmed: set[str]) -> dict[str, Array]:
    """For each subject in order, frames x units."""
    files: dict[tuple[str, int], tuple[Member, Array]] = {}
    for member, data in read_labels(members):
        with parsing(member, data):
            own = _parse_levels(*pairs(data, member, "a frame and an intensity").T)
        first, earlier = files.setdefault(
            (_subject(member), int(_LABELS.groups(member)[1])), (member, own)
        )
        if not np.array_equal(earlier, own):
            raise conflict(first, member)
    subjects = sorted(filmed | {subject for subject, _ in files})
    if absent := [
        f"{s}_au{unit}.txt" for s in subjects for unit in units if (s, unit) not in files
    ]:
        raise FerdataError(
            f"DISFA's labels are incomplete: {some(absent)} cannot be found, and a missing file "
            "does not mean "
            "an absent action unit. Get ActionUnit_Labels.zip again."
        )
    for subject in subjects:
        (short, few), *_, (long, many) = sorted(
            (files[subject, unit] for unit in units), key=lambda f: len(f[1])
        )
        if len(few) != len(many):
            raise FerdataError(
                f"{short.path} is cut short: it has {len(few):,} frames, and {long.basename} has "
                f"{len(many):,}. "
                "Get ActionUnit_Labels.zip again."
            )
    return {
        subject: np.stack([files[subject, unit][1] for unit in units], axis=1)
        for subject in subjects
    }


def _parse_levels(frames: Array, levels: Array) -> Array:
    if (wrong := np.flatnonzero(frames != np.arange(1, len(frames) + 1))).size:
        raise ValueError(f"frame {frames[wrong[0]]:g} stands where frame {wrong[0] + 1} belongs")
    if (wrong := np.flatnonzero(~np.isin(levels, range(6)))).size:
        raise ValueError(f"frame {wrong[0] + 1} has the intensity {levels[wrong[0]]:g}, not 0 to 5")
    return np.asarray(levels, np.int8)


def _read_landmarks(
    samples: Samples, members: list[Member], rows: dict[str, range], column: Array
) -> None:
    from scipy.io import loadmat

    numbered: dict[tuple[str, bool], dict[Member, int]] = defaultdict(dict)
    for member in members:
        named, number = _LANDMARKS.groups(member)
        numbered[_subject(member), bool(named)][member] = int(number)
    ids: dict[Member, str] = {}
    for (subject, has_subject), files in numbered.items():
        # Files named after their subject count from 0. The others count from 1, unless they start
        # at 0
        # and stop short of the last frame's number.
        from_zero = has_subject or (
            min(files.values()) == 0 and max(files.values()) < len(rows.get(subject, ()))
        )
        ids |= {member: f"{subject}_{number + from_zero:04}" for member, number in files.items()}
    broken = []

    def parse(data: bytes, member: Member) -> list[Array | float]:
        try:
            return [points(loadmat(io.BytesIO(data))["pts"], 66)]
        except (
            Exception
        ):  # one released file is reported unusable, and SciPy raises all manner of things
            broken.append(ids[member])
            return [np.nan]

    samples.fill(members, ids.__getitem__, parse, column)
    if broken:
        samples.notes.append(f"The landmark files of these frames do not load: {some(broken)}.")
    if surplus := [member.basename for member, id_ in ids.items() if id_ not in samples.row]:
        samples.notes.append(
            f"Ignored {counted(len(surplus), 'landmark file')} of no labelled frame: "
            f"{some(surplus)}."
        )
    if gaps := [samples.ids[row] for row in np.flatnonzero(np.isnan(column[:, 0, 0]))]:
        samples.notes.append(f"No landmarks for {counted(len(gaps), 'frame')}: {some(gaps)}.")


ADAPTER = Adapter(PATTERNS, read)
