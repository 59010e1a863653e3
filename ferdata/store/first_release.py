"""What the first release did not write into its files, taken from the manifests instead."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from ferdata import manifests
from ferdata.store.columns import Column
from ferdata.store.schema import Metadata

_USUAL_MAIN_LABELS = ("expression", "compound", "au_presence")


def completed_metadata(metadata: Metadata, columns: Mapping[str, Column]) -> Metadata:
    if not metadata.title:
        if manifest := manifests.find(metadata.dataset):
            paths = [column.path for column in columns.values()]
            return structs.replace(metadata, **manifest.description(metadata.release, paths))
        metadata = structs.replace(metadata, title=metadata.dataset, release_title=metadata.release)
    if not metadata.main_labels:
        usual = [name for name in _USUAL_MAIN_LABELS if name in columns]
        metadata = structs.replace(metadata, main_labels=usual[:1])
    return metadata


def completed_column(column: Column) -> Column:
    is_points = column.group == "geometry" and column.values.ndim == 3
    if not is_points or "anchors" in column.attrs:
        return column
    scheme = manifests.scheme_attributes(column.values.shape[1])
    if column.attrs.get("scheme", scheme["scheme"]) != scheme["scheme"]:
        return column
    return replace(column, attrs=scheme | dict(column.attrs))
