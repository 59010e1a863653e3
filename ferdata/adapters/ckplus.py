"""CK+: posed sequences from a neutral face to a peak, which alone is labelled. A row is a frame."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from ferdata.adapters.class_folders import (
    CLASS,
    CLASS_OR_NUMBER,
    OTHER_IMAGES,
    read_class_folders,
    read_other_images,
)
from ferdata.adapters.contract import IMAGE, Adapter, Parts, Pattern, Request
from ferdata.adapters.parsing import numbers, pairs, points, whole
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError
from ferdata.manifests import Manifest
from ferdata.store import Array
from ferdata.vocabulary import CODES, EXPRESSIONS
from ferdata.wording import some

_NATIVE = [
    CODES[name]
    for name in (
        "neutral",
        "anger",
        "contempt",
        "disgust",
        "fear",
        "happiness",
        "sadness",
        "surprise",
    )
]
_FRAME = r"s\d{3}_\d{3}_0{5}\d{3}"
_ID_LENGTH = len("S700_003_00000012")
_IN_SEQUENCE_FOLDER = Pattern(".*", r"(s\d{3})/(\d{3})")
_HIGHEST_AU = 99
_SEQUENCE_IN_CLASS = rf"{CLASS}/s\d{{3}}(?:[_/]\d{{3}})?"

PATTERNS = {
    "frames": Pattern(
        _FRAME + IMAGE, f"^(?!(?:.*/)?(?:{CLASS_OR_NUMBER}|{_SEQUENCE_IN_CLASS})$).*"
    ),
    "emotions": Pattern(_FRAME + r"(?:_emotion)?\.txt"),
    "facs": Pattern(_FRAME + r"_facs\.txt"),
    "landmarks": Pattern(_FRAME + r"_landmarks\.txt"),
    "class folders": Pattern(_FRAME + IMAGE, CLASS_OR_NUMBER, class_folders="these names"),
    "sequences": Pattern(_FRAME + IMAGE, _SEQUENCE_IN_CLASS, class_folders="these names"),
    "other images": OTHER_IMAGES,
}


def read(parts: Parts, request: Request) -> Samples:
    if request.release == "other-folders":
        samples = read_other_images(parts["other images"], request.manifest)
        samples.notes.append(
            "These images have lost the names that hold the subject ids, so any split of them "
            "may have one person on both sides."
        )
        return samples
    if request.release == "official":
        samples = _read_official(parts, parts["frames"], request)
    elif request.release == "sequences" and parts["emotions"]:
        samples = _read_official(parts, parts["sequences"], request)
    else:
        part = "sequences" if request.release == "sequences" else "class folders"
        samples = read_class_folders(parts[part], _named_id, request.manifest)
        _label_only_the_peaks(samples)
    samples.add_text("samples/subject", lambda id_: id_[:4])
    samples.add_text("samples/sequence", lambda id_: id_[:8])
    samples.add("samples/frame", np.int32)[:] = [int(id_[9:]) for id_ in samples.ids]
    if (expression := samples.columns.get("labels/expression")) is not None:
        samples.add("labels/native_code", np.int8)[:] = [
            _NATIVE.index(c) if c >= 0 else -1 for c in expression
        ]
        # Some class-folder copies file a sequence's first frame under neutral; its last label is
        # its own.
        last = {
            id_[:8]: code for id_, code in zip(samples.ids, expression, strict=True) if code > 0
        }
        samples.add("labels/sequence_expression", np.int8)[:] = [
            last.get(id_[:8], -1) for id_ in samples.ids
        ]
    return samples


def _label_only_the_peaks(samples: Samples) -> None:
    """A whole sequence begins with a neutral face, whatever its folder is called."""
    expression, rows = samples.columns["labels/expression"], defaultdict(list)
    if others := sorted(EXPRESSIONS[code] for code in set(expression.tolist()) - set(_NATIVE)):
        raise FerdataError(f"This copy has a folder for {some(others)}, which is no class of CK+.")
    for row, id_ in enumerate(samples.ids):
        if expression[row] != CODES["neutral"]:
            rows[id_[:8]].append(row)
    sequences = [own for own in rows.values() if int(samples.ids[own[0]][9:]) == 1 and len(own) > 1]
    for own in sequences:
        expression[own[:-1]] = -1
    if sequences:
        samples.notes.append("Of a whole sequence, only the last frame has the folder's class.")


def _read_official(parts: Parts, frames: list[Member], request: Request) -> Samples:
    errata = request.manifest.errata
    id_of = partial(_true_id, errata.renamed)
    landmarks = [member for member in parts["landmarks"] if _stem(member) not in errata.ignored]
    ids = {id_of(member) for member in (*frames, *parts["emotions"], *parts["facs"], *landmarks)}
    if not frames:  # every sequence runs from frame 1 without gaps, so its last names the rest
        last = {id_[:9]: int(id_[9:]) for id_ in sorted(ids)}
        ids = {
            f"{sequence}{frame:08}"
            for sequence, count in last.items()
            for frame in range(1, count + 1)
        }
    samples = Samples(ids)
    samples.add_files(frames, id_of)
    for member in (*frames, *parts["emotions"], *parts["facs"], *parts["landmarks"]):
        if why := errata.ignored.get(_stem(member)):
            samples.notes.append(f"Ignored {member.basename}: {why}.")
        elif id_of(member) != _named_id(member):
            samples.notes.append(
                f"Repaired: {member.basename} is misnamed, and belongs to {id_of(member)}."
            )
    if parts["emotions"]:
        samples.fill(
            parts["emotions"], id_of, _parse_emotion, samples.add("labels/expression", np.int8)
        )
    if parts["facs"]:
        _read_facs(samples, parts["facs"], id_of, request.manifest)
    if landmarks:
        column = samples.add("geometry/landmarks", np.float32, 68, 2)
        samples.fill(
            landmarks, id_of, lambda data, member: [points(numbers(data, member), 68)], column
        )
    return samples


def _stem(member: Member) -> str:
    return member.basename.rpartition(".")[0].lower()


def _named_id(member: Member) -> str:
    return member.basename[:_ID_LENGTH].upper()


def _true_id(renamed: dict[str, str], member: Member) -> str:
    """The folder says which sequence a file belongs to; a flat copy has only the errata."""
    if folder := _IN_SEQUENCE_FOLDER.match(member.name):
        return f"{folder[0].upper()}_{folder[1]}{_named_id(member)[8:]}"
    return renamed.get(_stem(member), _named_id(member))


def _parse_emotion(data: bytes, member: Member) -> list[int]:
    codes = numbers(data, member)
    if len(codes) != 1:
        raise ValueError(f"it holds {len(codes)} numbers, not one emotion code")
    return [_NATIVE[whole(codes[0], range(len(_NATIVE)))]]


def _read_facs(
    samples: Samples, members: list[Member], id_of: Callable[[Member], str], manifest: Manifest
) -> None:
    def parse(data: bytes, member: Member) -> list[Array]:
        slips = manifest.errata.action_units.get(id_of(member)[:8], {})
        levels = np.full(_HIGHEST_AU + 1, -1, np.int8)
        for written, level in pairs(data, member, "an action unit and an intensity").tolist():
            if meant := slips.get(f"{written:g}"):
                samples.notes.append(f"Repaired: AU {written:g} of {id_of(member)} is AU{meant}.")
            unit = meant or whole(written, range(1, _HIGHEST_AU + 1))
            levels[unit] = max(int(levels[unit]), whole(level, range(100)))
        return [levels]

    # As released: -1 where a unit has no line, and 0 where it is present with no intensity coded.
    levels = np.full((len(samples.ids), _HIGHEST_AU + 1), -1, np.int8)
    samples.fill(members, id_of, parse, levels)
    listed = levels >= 0
    known = manifest.columns["labels/au_presence"].action_units
    units = sorted({*known, *np.flatnonzero(listed.any(0)).tolist()})
    coded, levels = listed.any(1), levels[:, units]
    samples.add("labels/au_presence", np.int8, len(units))[coded] = levels[coded] >= 0
    intensity = np.select([levels < 0, levels == 0], [0, -1], levels)
    samples.add("labels/au_intensity", np.int8, len(units))[coded] = intensity[coded]
    for path in ("labels/au_presence", "labels/au_intensity"):
        samples.attributes[path] = {"action_units": units}
    if beyond := np.count_nonzero(levels > 5):
        samples.notes.append(
            f"AU intensities above 5 (E) are stored as released: {beyond} of them."
        )


ADAPTER = Adapter(PATTERNS, read)
