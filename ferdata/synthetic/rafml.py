"""RAF-ML, with RAF-CE's lists beside it."""

from collections.abc import Iterator

from ferdata import manifests
from ferdata.synthetic.drawing import Camera
from ferdata.synthetic.faces import Face
from ferdata.synthetic.job import Job, Truth
from ferdata.synthetic.packing import Files, Member, jpeg, text, zipped

LAYOUTS = ("official",)
DEFAULT_SIZE = 48

_CLASSES = ("surprise", "fear", "disgust", "happiness", "sadness", "anger")
_PARTITIONS = ("train", "test", "val")  # in the order of RAF-CE's codes
_CAMERA = Camera(100, 100, zoom=0.92)


def files(job: Job) -> Files:
    return {"RAF-ML.zip": zipped(_members(job))}


def _members(job: Job) -> Iterator[Member]:
    compounds = manifests.dataset("rafml").columns["labels/compound"].classes
    shares, classes, partitions, units = [], [], [], []
    for number in job.track(range(1, job.size + 1)):
        id_, code, partition = f"{number:04}", number % len(compounds), number % 3
        # A compound's words begin as its parts' names do: "sadly angry" is sadness and anger.
        parts = [part for part in _CLASSES if part[:3] in (w[:3] for w in compounds[code].split())]
        face = Face.stranger(job.seed(), "+".join(parts))
        image = _CAMERA.shoot(face)
        yield f"RAF-ML/Image/aligned/{id_}_aligned.jpg", jpeg(image)
        shares.append(f"{id_}.jpg " + "".join(f"{(c in parts) / 2:.6f} " for c in _CLASSES))
        if number % 12 == 0:  # RAF-CE leaves some images out
            job.record(id_, Truth(), image)
            continue
        present = dict.fromkeys(sorted(face.action_units), -1)
        truth = Truth(
            partition=_PARTITIONS[partition], compound=compounds[code], action_units=present
        )
        job.record(id_, truth, image)
        classes.append(f"{id_}.jpg {code}")
        partitions.append(f"{id_}.jpg {partition}")
        codes = "+".join(f"L{unit}" if unit == 12 else str(unit) for unit in present)
        units.append(f"{id_}.jpg {codes or 'null'}")
    yield "RAF-ML/EmoLabel/distribution.txt", text(shares)
    yield "RAF-CE/RAFCE_emolabel.txt", text(classes).rstrip()
    yield "RAF-CE/RAFCE_partition.txt", text(partitions).rstrip()
    yield "RAF-CE/RAFCE_AUlabel.txt", text(units)
