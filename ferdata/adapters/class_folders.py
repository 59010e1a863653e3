"""Repackaged copies in which the name of an image's folder is its label."""

from collections.abc import Callable, Sequence

import numpy as np

from ferdata.adapters.parsing import conflict
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.store import EXPRESSIONS

CODES = {name: code for code, name in enumerate(EXPRESSIONS[:8])}
CODES |= {
    spelling: CODES[name]
    for name, spelling in [
        ("anger", "angry"),
        ("disgust", "disgusted"),
        ("fear", "fearful"),
        ("happiness", "happy"),
        ("sadness", "sad"),
        ("surprise", "surprised"),
    ]
}
PARTITIONS = {"train": "train", "training": "train", "test": "test"} | dict.fromkeys(
    ("val", "valid", "validation"), "val"
)

CLASS = f"({'|'.join(CODES)})"
PARTITION = f"({'|'.join(PARTITIONS)})"


def folder_name(member: Member) -> str:
    return member.name.split("/")[-2].lower()


def read_class_folders(
    members: Sequence[Member], id_of: Callable[[Member], str], codes: dict[str, int] = CODES
) -> Samples:
    samples = Samples(map(id_of, members))
    samples.add_files(members, id_of)
    expression = samples.add("labels/expression", np.int8)
    first: dict[int, Member] = {}
    for member, row in samples.files.items():
        expression[row] = codes[folder_name(member)]
        if codes[folder_name(first.setdefault(row, member))] != expression[row]:
            raise conflict(first[row], member)
    return samples
