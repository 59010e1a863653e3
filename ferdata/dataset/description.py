"""What a file holds, in words."""

from collections.abc import Iterator

import numpy as np

from ferdata import manifests
from ferdata.dataset.selection import Selection
from ferdata.store import Store
from ferdata.wording import counted, layout


def describe(selection: Selection) -> str:
    store, about = selection.store, selection.store.metadata
    store.require_unchanged()
    known = about.dataset in manifests.dataset_names()  # a later ferdata may have written it
    release = (
        manifests.dataset(about.dataset).release_title(about.release) if known else about.release
    )
    part = "" if selection.chosen is None else f"{len(selection):,} of "
    fields = [
        ("release", f"{about.release}: {release}; this copy is {about.completeness}"),
        ("images", "; ".join([_images(store), *about.pixel_steps])),
        *(("labels" if index == 0 else "", label) for index, label in enumerate(_labels(store))),
        ("licence", about.licence),
    ]
    if selection.target and selection.target.classes:
        fields.insert(
            -1, ("target", f"{selection.target.kind}: {', '.join(selection.target.classes)}")
        )
    return "\n".join(
        [
            f"{about.dataset}: {part}{counted(store.size, 'sample')} in {store.path.name}",
            *layout(fields),
        ]
    )


def _images(store: Store) -> str:
    if store.storage == "none":
        return "none: this file holds labels only"
    shapes = store.shapes(np.arange(store.size))
    height, width, _ = shapes[0]
    size = f"{width}x{height}" if (shapes[:, :2] == (height, width)).all() else "mixed sizes"
    colours = " and ".join(
        name for name, channels in (("grey", 1), ("RGB", 3)) if (shapes[:, 2] == channels).any()
    )
    return f"{size}, {colours}, stored as {'an array' if store.storage == 'array' else 'encoded files'}"


def _labels(store: Store) -> Iterator[str]:
    for name, column in store.columns.items():
        if "label_type" in column.attrs and name != "native_code":
            yield f"{name} ({column.attrs['label_type']}; origin: {column.attrs['origin']})"
