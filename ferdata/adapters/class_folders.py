"""Repackaged copies in which the name of an image's folder is its label."""

from collections.abc import Callable, Sequence

import numpy as np

from ferdata.adapters.parsing import conflict
from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.vocabulary import CODES, PARTITIONS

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
