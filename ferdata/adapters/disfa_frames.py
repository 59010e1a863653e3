"""DISFA's frames as image files that someone has extracted, numbered from 0 or from 1."""

import re
from collections import defaultdict
from collections.abc import Callable

from ferdata.adapters.samples import Samples
from ferdata.archives import Member
from ferdata.errors import FerdataError

_NUMBER = re.compile(r"(\d+)\.\w+$")
_CAMERA = re.compile(r"(left|right)[ _-]?(?:video|cam)|[/_](left|right)/", re.IGNORECASE)
_LOST_AT_THE_END = 3  # frames; some decoders stop a little early


def add_frames(
    samples: Samples,
    members: list[Member],
    subject_of: Callable[[Member], str],
    rows: dict[str, range],
    camera: str,
) -> None:
    wanted = [member for member in members if _camera_of(member) in (camera, None)]
    if not wanted:
        other = _camera_of(members[0])
        raise FerdataError(
            f"These frames of DISFA are the {other} camera's. Give --camera {other}."
        )
    numbers: dict[str, dict[Member, int]] = defaultdict(dict)
    for member in wanted:
        numbers[subject_of(member)][member] = int(_NUMBER.findall(member.name)[0])
    first = _first_number(numbers, rows)
    ids = {
        member: f"{subject}_{number - first + 1:04}"
        for subject, own in numbers.items()
        for member, number in own.items()
    }
    samples.add_files(wanted, ids.__getitem__)
    samples.notes.append(
        f"The frames were extracted by someone else, and are numbered from {first}."
    )
    if None in map(_camera_of, wanted):
        samples.notes.append(
            f"Their paths name no camera, and they are taken for the {camera} one's."
        )


def _camera_of(member: Member) -> str | None:
    named = _CAMERA.findall("/".join(member.path.rsplit("/", 4)[1:]))
    return "".join(named[-1]).lower() if named else None


def _first_number(numbers: dict[str, dict[Member, int]], rows: dict[str, range]) -> int:
    """A wrong guess would shift every label by a frame, so the numbers must show it."""
    starts = {}
    for subject, files in numbers.items():
        own, labelled = set(files.values()), len(rows[subject])
        folder = next(iter(files)).path.rpartition("/")[0]
        has_gaps = len(own) <= max(own) - min(own)
        if min(own) <= 1 < len(own) and not has_gaps and len(own) < labelled - _LOST_AT_THE_END:
            raise FerdataError(
                f"{folder} has {len(own):,} frames, and its labels have {labelled:,}. They may be "
                "every n-th frame, numbered anew. Extract them all, or give the videos."
            )
        if 0 in own:
            starts[0] = folder
        elif max(own) >= labelled and (subject != "SN010" or 1 in own):  # its video has a spare one
            starts[1] = folder
    if len(starts) != 1:
        which = " and ".join(starts.values()) or folder
        raise FerdataError(
            f"The frames in {which} do not show whether they are all numbered from 0 or from 1. "
            "Extract them all in one way, or give the videos."
        )
    return next(iter(starts))
