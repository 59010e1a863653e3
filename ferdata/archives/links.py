"""An archive's hard and symbolic links, as further names of its files."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from posixpath import normpath

from ferdata.archives.members import Member

_LONGEST_CHAIN = 8


def followed(links: Mapping[str, str], files: Sequence[Member]) -> Iterator[Member | str]:
    """A member for each file that a link leads to, or the link's name if it leads to none."""
    by_name = {normpath(member.name): member for member in files}
    names = sorted(by_name)
    targets = {normpath(name): normpath(target) for name, target in links.items()}
    for name, target in targets.items():
        for _ in range(_LONGEST_CHAIN):
            target = targets.get(target, target)
        if target in by_name:
            yield replace(by_name[target], name=name)
        elif target != "." and not name.startswith(f"{target}/"):  # or it leads in a circle
            below = names[bisect_left(names, f"{target}/") : bisect_left(names, f"{target}0")]
            yield from (replace(by_name[each], name=name + each[len(target) :]) for each in below)
            if not below:
                yield name
