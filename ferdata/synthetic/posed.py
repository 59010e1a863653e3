"""KDEF and JAFFE: a few people, each of whom poses every expression."""

from collections.abc import Iterator
from dataclasses import replace

from PIL import Image

from ferdata.synthetic.drawing import Camera
from ferdata.synthetic.faces import Face, Person, Pose
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import Files, Member, encoded, jpeg, zipped

LAYOUTS = ("official",)
DEFAULT_SIZE = 3

_POSES = {"AN": "anger", "DI": "disgust", "HA": "happiness", "NE": "neutral", "SA": "sadness"}
_POSES |= {"SU": "surprise"}
_KDEF_CAMERA, _JAFFE_CAMERA = Camera(70, 95), Camera(256, 256, "L")
_KDEF_ANGLES = {"HL": -0.4, "S": 0}  # a drawn face cannot turn, so it moves aside
_KDEF_MISNAMED, _KDEF_BLACK = {"AF31SAHL": "AF31V"}, "AF11NEHL"


def kdef(job: Job) -> Files:
    return {"KDEF_and_AKDEF.zip": zipped(_kdef_members(job))}


def jaffe(job: Job) -> Files:
    return {"jaffe.zip": zipped(_jaffe_members(job))}


def _kdef_members(job: Job) -> Iterator[Member]:
    for subject in job.track(["F11", "F31", *(f"M{n:02}" for n in range(40, 100))][: job.size]):
        person = Person.random(job.rng)
        for series in "AB":
            for code, expression in (_POSES | {"AF": "fear"}).items():
                face = _posed(job, person, expression)
                for angle, shift in _KDEF_ANGLES.items():
                    id_ = f"{series}{subject}{code}{angle}"
                    image = _KDEF_CAMERA.shoot(replace(face, pose=Pose(shift=shift)))
                    if id_ == _KDEF_BLACK:
                        image = Image.new("RGB", image.size)
                    else:
                        job.record(id_, Truth(subject, expression=expression), image)
                    name = _KDEF_MISNAMED.get(id_, id_)
                    yield f"KDEF_and_AKDEF/KDEF/{id_[:4]}/{name}.JPG", jpeg(image)
    yield "KDEF_and_AKDEF/AKDEF/FHAS.JPG", jpeg(image.convert("L"))  # an average, not a sample


def _jaffe_members(job: Job) -> Iterator[Member]:
    serial = 300
    posers = ["NA", *(first + second for first in "QXZ" for second in "ABCDEFGHIJKLMNOPQRSTUVWXYZ")]
    for poser in job.track(posers[: job.size]):
        person = Person.random(job.rng)
        for code, expression in (_POSES | {"FE": "fear"}).items():
            id_, serial = f"{poser}.{code}1.{serial}", serial + 1
            image = _JAFFE_CAMERA.shoot(_posed(job, person, expression))
            job.record(id_, Truth(poser, expression=expression), image)
            if code == "SA":  # some have a palette, whose indices are not the grey levels
                image = image.point(lambda level: 255 - level)
                image.putpalette([255 - index for index in range(256) for _ in range(3)])
            yield f"jaffe/{id_}.tiff", encoded(image, "TIFF")


def _posed(job: Job, person: Person, expression: str) -> Face:
    return Face.of(person, person.perform(expression, job.rng), Pose(), job.rng)
