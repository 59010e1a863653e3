"""The rest of a copy in class folders: the images whose folder or name no pattern knew."""

from collections.abc import Mapping

from ferdata.adapters import Parts, Pattern
from ferdata.adapters.class_folders import place_of
from ferdata.archives import IMAGE_SUFFIXES, Member


def adopt(parts: Parts, patterns: Mapping[str, Pattern], strays: list[Member]) -> None:
    """Move them to the copy's part, so that its adapter reads them, or names their folder."""
    for part, pattern in patterns.items():
        if not (pattern.class_folders and parts[part]):
            continue
        roots = {place_of(member).root for member in parts[part]}
        parents = {_above_its_folder(member) for member in parts[part]}
        below = tuple(f"{root}/" for root in roots)
        adopted = []
        for member in strays:
            if not member.name.lower().endswith(IMAGE_SUFFIXES):
                continue
            has_the_name = not pattern.weak and pattern.fits_name(member.basename)
            if (has_the_name and member.path.startswith(below)) or (
                pattern.class_folders == "any name" and place_of(member).root in roots
            ):
                adopted.append(member)
        others = [parts[other] for other in patterns if not patterns[other].class_folders]
        adopted += [
            member
            for members in others
            for member in members
            if pattern.fits_name(member.basename) and _above_its_folder(member) in parents
        ]
        parts[part] += adopted
        moved = set(adopted)
        for members in [strays, *others] if moved else ():
            members[:] = [member for member in members if member not in moved]


def _above_its_folder(member: Member) -> str:
    return member.path.rsplit("/", 2)[0]
