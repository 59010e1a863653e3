"""CK+ as its four zips, and the copies that people make of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle

import numpy as np

from ferdata.errors import FerdataError
from ferdata.synthetic.drawing import Camera, stamp
from ferdata.synthetic.faces import Face, Person, Pose
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import Files, Member, png, text, unpacked, zipped

LAYOUTS = ("official", "nested", "merged", "flat", "peak-only", "ck48")
DEFAULT_SIZE = 13

_EXPRESSIONS = (
    "anger",
    "contempt",
    "disgust",
    "fear",
    "happiness",
    "sadness",
    "surprise",
)  # codes from 1
_GREY = Camera(640, 490, "L", zoom=0.5)
_COLOUR = Camera(640, 480, zoom=0.5)
_WIDE = Camera(720, 480, zoom=0.5)
_CROP = Camera(48, 48, "L", zoom=0.8)
_INVENTED_SUBJECTS = (*range(700, 1000), *range(200, 500))
_DS_STORE = b"\0\0\0\1Bud1" + bytes(24)
_APPLE_DOUBLE = b"\0\5\x16\7\0\2\0\0" + bytes(18)

# The sequences that the release's slips belong to: subject, then number, expression and frames of
# each.
_ERRATA = {
    "S109": [(2, "happiness", 7)],
    "S126": [(1, "surprise", 6), (2, "sadness", 21)],
    "S128": [(4, "anger", 6)],
}
_ORPHAN_LANDMARKS = "S109_002"
_MISNAMED_FACS = {"S126_002_00000021": "S126_001_00000021"}
_EXPONENT_SLIPS = {("S126_002", 15): 1.5, ("S128_004", 17): 1.7}


@dataclass(frozen=True)
class _Clip:
    subject: str
    number: int
    length: int
    expression: str | None
    coded: dict[int, int]  # as the FACS file has them: 0 is present, without an intensity
    peak: dict[int, int]
    person: Person
    pose: Pose
    camera: Camera
    seed: int

    @property
    def name(self) -> str:
        return f"{self.subject}_{self.number:03d}"

    @property
    def folder(self) -> str:
        return f"{self.subject}/{self.number:03d}/"

    def stem(self, frame: int) -> str:
        return f"{self.name}_{frame:08d}"

    def face(self, frame: int) -> Face:
        """Neutral in frame 1, at its peak in the last."""
        rng = np.random.default_rng([self.seed, frame])
        onset = np.sin(np.pi / 2 * (frame - 1) / (self.length - 1))
        units = {unit: intensity * onset for unit, intensity in self.peak.items()}
        return Face.of(self.person, units, self.pose.then(Pose.random(rng, 0.06)), rng)


def files(job: Job) -> Files:
    clips = list(_plan(job))
    if job.layout == "ck48":
        return {"ckplus.zip": zipped(_ck48(job, clips))}
    trees = {
        "cohn-kanade-images": _images(job, clips),
        "Emotion": _emotions(clips),
        "FACS": _facs(clips),
        "Landmarks": _landmarks(job, clips),
    }
    if job.layout == "merged":
        return {"CK+merged": unpacked(chain(*trees.values()))}
    if job.layout == "flat":
        flattened = (
            (f"{top}/{name.rpartition('/')[2]}", content)
            for top, tree in trees.items()
            for name, content in tree
        )
        return {"CK+flat": unpacked(flattened)}
    images, emotions, facs, landmarks = (_under(top, tree) for top, tree in trees.items())
    if job.layout == "peak-only":
        return {"CK+peaks": unpacked(chain(images, emotions, facs, landmarks))}
    zips: Files = {
        "extended-cohn-kanade-images.zip": zipped(chain(images, _junk(clips[0]))),
        "Emotion_labels.zip": zipped(emotions),
        "FACS_labels.zip": zipped(facs),
        "Landmarks.zip": zipped(landmarks),
    }
    return {"CK+.zip": zipped(_under("CK+", zips.items()))} if job.layout == "nested" else zips


def _plan(job: Job) -> Iterator[_Clip]:
    rng = job.rng
    errata = _ERRATA if job.size > len(_ERRATA) else {}
    if job.size > (most := len(errata) + len(_INVENTED_SUBJECTS)):
        raise FerdataError(f"CK+'s subject ids leave room for {most} subjects, not {job.size}.")
    expressions = cycle(_EXPRESSIONS)  # in turn, so that no subject has one twice
    subjects = dict(errata)
    for index, subject_number in enumerate(_INVENTED_SUBJECTS[: job.size - len(errata)]):
        numbers = sorted(rng.choice(6, 3 if index % 4 == 0 else 2, replace=False) + 1)
        subjects[f"S{subject_number}"] = [
            (int(n), next(expressions), int(rng.integers(6, 9))) for n in numbers
        ]
    for index, (subject, sequences) in enumerate(subjects.items()):
        person = Person.random(rng)
        for place, (number, expression, length) in enumerate(sequences):
            peak = person.perform(expression, rng)
            coded = {
                unit: intensity if rng.random() < 0.6 else 0 for unit, intensity in peak.items()
            }
            # Third sequences are unlabelled, and so is the whole of an occasional subject.
            label = None if place == 2 or index % 25 == 12 else expression
            # As in the release, contempt is filmed in colour, and a subject can mix kinds of image.
            camera = _WIDE if index % 20 == 5 else _COLOUR if expression == "contempt" else _GREY
            pose = Pose.random(rng, 0.6)
            yield _Clip(
                subject, number, length, label, coded, peak, person, pose, camera, job.seed()
            )


def _frames(job: Job, clip: _Clip) -> range:
    return range(clip.length if job.layout == "peak-only" else 1, clip.length + 1)


def _under(top: str, members: Iterable[Member]) -> Iterator[Member]:
    return ((f"{top}/{name}", content) for name, content in members)


def _numbers(rows: Iterable[Iterable[float]]) -> bytes:
    return text("".join(f"{value:16.7e}" for value in row) for row in rows)


def _images(job: Job, clips: Sequence[_Clip]) -> Iterator[Member]:
    frames = [(clip, frame) for clip in clips for frame in _frames(job, clip)]
    for clip, frame in job.track(frames):
        face, is_peak = clip.face(frame), frame == clip.length
        image = stamp(clip.camera.shoot(face), frame)
        truth = Truth(
            subject=clip.subject,
            expression=clip.expression if is_peak else None,
            action_units={unit: level or -1 for unit, level in clip.coded.items()}
            if is_peak
            else None,
            landmarks=clip.camera.landmarks(face),
        )
        job.record(clip.stem(frame), truth, image)
        yield f"{clip.folder}{clip.stem(frame)}.png", png(image)


def _junk(clip: _Clip) -> Iterator[Member]:
    yield f"cohn-kanade-images/{clip.subject}/.DS_Store", _DS_STORE
    yield f"cohn-kanade-images/{clip.folder}.DS_Store", _DS_STORE
    yield f"__MACOSX/cohn-kanade-images/{clip.folder}._{clip.stem(1)}.png", _APPLE_DOUBLE


def _emotions(clips: Sequence[_Clip]) -> Iterator[Member]:
    unlabelled = [clip for clip in clips if clip.expression is None]
    for clip in clips:
        if clip.expression:
            code = _EXPRESSIONS.index(clip.expression) + 1
            yield f"{clip.folder}{clip.stem(clip.length)}_emotion.txt", _numbers([[code]])
        elif (
            clip is not unlabelled[-1]
        ):  # most unlabelled sequences have an empty folder, but not all
            yield clip.folder, b""


def _facs(clips: Sequence[_Clip]) -> Iterator[Member]:
    for clip in clips:
        stem = clip.stem(clip.length)
        rows = [
            (_EXPONENT_SLIPS.get((clip.name, unit), unit), level)
            for unit, level in clip.coded.items()
        ]
        yield f"{clip.folder}{_MISNAMED_FACS.get(stem, stem)}_facs.txt", _numbers(rows)


def _landmarks(job: Job, clips: Sequence[_Clip]) -> Iterator[Member]:
    for clip in clips:
        orphans = [clip.length + 1] if clip.name == _ORPHAN_LANDMARKS else []
        for frame in (*_frames(job, clip), *orphans):
            points = clip.camera.landmarks(clip.face(frame))
            yield f"{clip.folder}{clip.stem(frame)}_landmarks.txt", _numbers(points.tolist())


def _ck48(job: Job, clips: Sequence[_Clip]) -> Iterator[Member]:
    for clip in job.track([clip for clip in clips if clip.expression], "sequence"):
        folder = "happy" if clip.expression == "happiness" else clip.expression
        for frame in range(clip.length - 2, clip.length + 1):
            image = _CROP.shoot(clip.face(frame))
            job.record(
                clip.stem(frame), Truth(subject=clip.subject, expression=clip.expression), image
            )
            content = png(image)
            for top in ("CK+48", "ck/CK+48"):
                yield f"{top}/{folder}/{clip.stem(frame)}.png", content
