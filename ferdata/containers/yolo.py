"""YOLO folders: `images/` and `labels/` side by side, with the classes named in a YAML file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ferdata import delimited, limits
from ferdata.archives import IMAGE_SUFFIXES, Member, read_in_order
from ferdata.containers.container import Container, Packed, class_list, text_of
from ferdata.errors import FerdataError
from ferdata.vocabulary import partition_in

CLASS_LISTS = (".yaml", ".yml", "classes.txt")
BOX = "yolo_box"  # the centre's x and y, the width and the height, as shares of the image's
_FILE = re.compile(r"(?:([^/]+)/)?(images|labels)/(?:([^/]+)/)?([^/]+)\.\w+", re.IGNORECASE)

_Key = tuple[str, str]  # the partition's folder, and the file's stem


def find(members: list[Member], marks: list[Member]) -> Iterator[Packed]:
    roots: dict[str, list[str]] = {}
    for mark in marks:
        if mark.name.endswith(CLASS_LISTS) and (names := _class_names(mark)):
            roots.setdefault(mark.path.removesuffix(mark.basename), names)
    paths = [member.path for member in members] if roots else []
    taken = set[Member]()
    for root in sorted(roots, key=len, reverse=True):
        images, labels = dict[Member, _Key](), dict[Member, _Key]()
        for member, path in zip(members, paths, strict=True):
            if path.startswith(root) and (match := _FILE.fullmatch(path, len(root))):
                key = match[1] or match[3] or "", match[4]
                if match[2].lower() == "labels" and path.endswith(".txt"):
                    labels[member] = key
                elif path.lower().endswith(IMAGE_SUFFIXES) and member not in taken:
                    images[member] = key
        if set(images.values()) & set(labels.values()):
            taken.update(images)
            read = partial(_read, root[:-1], images, labels, roots[root])
            yield Packed(root[:-1], [*images, *labels], read)


def _read(
    path: str, images: dict[Member, _Key], labels: dict[Member, _Key], classes: list[str]
) -> Container:
    """A row for each box, and one without a label for an image that has none."""
    keys = set(images.values())
    wanted = [member for member, key in labels.items() if key in keys]
    boxes = {
        labels[member]: _boxes(member, data)
        for member, data in read_in_order(wanted, limits.ANNOTATION_BYTES)
    }
    container = Container(path, columns={"label": [], BOX: []}, classes={"label": classes})
    for image, key in images.items():
        partition, rest = partition_in(key[0])
        if rest and not partition:
            raise FerdataError(
                f"{image.path} lies in the folder {key[0]}, which names no partition. Call that "
                "train, val or test."
            )
        for code, box in boxes.get(key) or [(-1, [0.5, 0.5, 1, 1])]:
            container.images.append(replace(image))
            container.names.append(image.basename)
            container.partitions.append(partition)
            container.columns["label"].append(code)
            container.columns[BOX].append(box)
    return container


def _boxes(member: Member, data: bytes) -> list[tuple[int, list[float]]]:
    lines = [line.split() for line in delimited.as_text(data, member.path).splitlines()]
    try:
        rows = [[float(delimited.decimal(word)) for word in line] for line in lines if line]
        if all(len(row) >= 5 and row[0].is_integer() for row in rows):
            return [(int(row[0]), row[1:5]) for row in rows]
    except ValueError:
        pass
    raise FerdataError(f"{member.path} does not hold a class and a box on each line.")


def _class_names(member: Member) -> list[str]:
    """None for a file of another kind, as most YAML is."""
    import yaml

    if member.size > limits.ANNOTATION_BYTES:
        return []
    try:
        if member.name.endswith(".txt"):
            return class_list(member)
        text = text_of(member)
        # The base loader keeps every word as text, `no` too.
        names = yaml.load(text, yaml.BaseLoader)["names"] if "names" in text else []
        if isinstance(names, dict):
            names = [names[str(code)] for code in range(len(names))]
    except FerdataError, yaml.YAMLError, KeyError, TypeError, RecursionError:
        return []
    return names if isinstance(names, list) and all(isinstance(n, str) for n in names) else []
