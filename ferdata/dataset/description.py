"""What a dataset holds, in words."""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from ferdata.loading import default_colour
from ferdata.store import Metadata, Store
from ferdata.table import Table
from ferdata.wording import counted, layout


def describe(table: Table) -> str:
    lines = []
    for file, positions, _ in table.parts():
        about = file.metadata
        part = "" if table.chosen is None else f"{len(positions):,} of "
        release = f"{about.release}: {about.release_title}"
        if about.completeness != "own":
            release += f"; this copy is {about.completeness}"
        fields = [("release", release), ("images", "; ".join([_images(file), *about.pixel_steps]))]
        for index, label in enumerate(_labels(file)):
            fields.append(("" if index else "labels", label))
        if table.target and table.target.classes:
            fields.append(("target", f"{table.target.kind}: {', '.join(table.target.classes)}"))
        fields.append(("licence", about.licence))
        lines.append(f"{about.dataset}: {part}{counted(file.size, 'sample')} in {file.path.name}")
        lines += layout(fields)
    return "\n".join(lines)


def joint_metadata(table: Table) -> Metadata:
    """The terms of every file apply to their concatenation."""
    files = [file.metadata for file in table.files]
    if len(files) == 1:
        return files[0]

    def joined(name: str, separator: str) -> str:
        return separator.join(dict.fromkeys(filter(None, (getattr(f, name) for f in files))))

    return structs.replace(
        Metadata.of_own_data(joined("dataset", "+"), table.main_labels),
        title=joined("title", " and "),
        release=joined("release", "+"),
        release_title=joined("release_title", " and "),
        licence="\n".join(dict.fromkeys(f"{f.title}: {f.licence}" for f in files)),
        licence_usage=joined("licence_usage", "; "),
        licence_redistribution=joined("licence_redistribution", "; "),
        citation=joined("citation", "\n"),
        bibtex=joined("bibtex", "\n"),
        colour=default_colour(table),
        fingerprint=joined("fingerprint", " "),
    )


def _images(file: Store) -> str:
    if file.storage == "none":
        return "none: this file holds labels only"
    heights, widths, channels = file.shapes(np.arange(file.size)).T
    size = "mixed sizes" if np.ptp(heights) or np.ptp(widths) else f"{widths[0]}x{heights[0]}"
    colours = [name for name, count in (("grey", 1), ("RGB", 3)) if (channels == count).any()]
    storage = "an array" if file.storage == "array" else "encoded files"
    return f"{size}, {' and '.join(colours)}, stored as {storage}"


def _labels(file: Store) -> Iterator[str]:
    for name, column in file.columns.items():
        if name != "native_code" and ("label_type" in column.attrs or column.is_added):
            kind = column.attrs.get("label_type", column.group)
            attached = "; attached" if column.is_added else ""
            if name != "image_hash":
                yield f"{name} ({kind}; origin: {column.attrs['origin']}{attached})"
