"""BP4D's label tables, frames and landmarks, with a coded stretch in each sequence."""

import io
from collections.abc import Iterator

import numpy as np

from ferdata.synthetic.disfa import MAT_BANNER, SIXTY_SIX
from ferdata.synthetic.drawing import Camera
from ferdata.synthetic.faces import EXPRESSIONS, Face, Person, Pose
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import Files, Member, jpeg, text, zipped

LAYOUTS = ("official",)
DEFAULT_SIZE = 4

_SUBJECTS = ("F001", "F003", "F004", "F013", "M001", "M003")  # two of each fold
_UNITS = (1, 2, 4, 6, 7, 10, 12, 14, 15, 17, 23, 24)
_GRADED = (6, 10, 12, 14, 17)
_CAMERA = Camera(78, 104)
_FORTY_NINE = SIXTY_SIX[17:]  # no jaw
_FIRST_CODED = 3


def files(job: Job) -> Files:
    return {"BP4D.zip": zipped(_members(job))}


def _members(job: Job) -> Iterator[Member]:
    for subject in job.track(_SUBJECTS, "subject"):
        person = Person.random(job.rng)
        for task in ("T1", "T2"):
            yield from _sequence(job, person, subject, task)


def _sequence(job: Job, person: Person, subject: str, task: str) -> Iterator[Member]:
    name, digits = f"{subject}_{task}", 3 if task == "T1" else 4
    levels, tracked = dict[int, dict[int, int]](), list[tuple[object, object]]()
    for frame in range(_FIRST_CODED + job.size + 1):
        shown = person.perform(str(job.rng.choice(list(EXPRESSIONS))), job.rng)
        face = Face.of(person, shown, Pose.random(job.rng, 0.5), job.rng)
        image = _CAMERA.shoot(face)
        yield f"Sequences(2D+3D)/{subject}/{task}/{frame:0{digits}}.jpg", jpeg(image)
        is_lost = frame == _FIRST_CODED + 1
        points = _CAMERA.landmarks(face)[_FORTY_NINE]
        tracked.append((np.empty(0), np.empty(0)) if is_lost else (frame, points))
        if _FIRST_CODED <= frame < _FIRST_CODED + job.size:
            levels[frame] = {
                unit: level for unit, level in shown.items() if unit in _UNITS and level
            }
            units = {
                unit: level if unit in _GRADED else -1 for unit, level in levels[frame].items()
            }
            truth = Truth(subject, action_units=units, landmarks=None if is_lost else points)
            job.record(f"{name}_{frame:04}", truth, image)

    # One copy's F013 has a header that names the coded units only.
    header = [1, *_UNITS] if subject == "F013" else list(range(100))
    rows = [
        [frame, *(int(unit in own) if unit in _UNITS else 9 for unit in header[1:])]
        for frame, own in levels.items()
    ]
    yield f"AUCoding/AU_OCC/{name}.csv", text(",".join(map(str, row)) for row in [header, *rows])
    for unit in _GRADED:
        lines = (f"{frame},{own.get(unit, 0)}" for frame, own in levels.items())
        yield f"AUCoding/AU_INT/AU{unit:02}/{name}_AU{unit:02}.csv", text(lines, "\r\n")
    yield f"2DFeatures/{name}.mat", _mat(tracked[1:])


def _mat(tracked: list[tuple[object, object]]) -> bytes:
    from scipy.io import savemat

    file = io.BytesIO()
    savemat(file, {"fit": np.array([tracked], [("frame", object), ("pts_2d", object)])})
    return MAT_BANNER + file.getvalue()[len(MAT_BANNER) :]
