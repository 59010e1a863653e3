"""What a file will hold, from a download or from another ferdata file."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from ferdata import manifests
from ferdata.adapters import Request, Samples, adapter_of
from ferdata.conversion.choices import ConvertOptions
from ferdata.conversion.feeds import download_feed, stored_feed
from ferdata.conversion.reimporting import from_export
from ferdata.conversion.survey import Found
from ferdata.conversion.writing import Draft
from ferdata.errors import FerdataError
from ferdata.manifests import Manifest
from ferdata.manifests.datasets import EXPORT
from ferdata.store import Column, Metadata, Store, text_array
from ferdata.vocabulary import EXPRESSIONS
from ferdata.wording import some


def from_download(found: Found, release: str, options: ConvertOptions) -> Draft:
    manifest, facts = found.manifest, found.manifest.releases[release]
    if release == EXPORT:
        if len(found.exports) > 1:
            paths = some([export.path for export in found.exports])
            raise FerdataError(f"There are several exports of {manifest.title}: {paths}. Give one.")
        return from_export(found.exports[0], manifest, options.labels_only)
    chosen = options.values_for(manifest)
    samples = _read(found, Request(manifest, release, chosen, options.labels_only))
    columns = [Column("samples/id", text_array(samples.ids))]
    for path, values in samples.columns.items():
        columns.append(Column(path, values, _attributes(manifest, samples, path)))
    supplements = manifest.supplements_among(samples.columns)
    citations = [*manifest.citations, facts.citation, *(each.citation for each in supplements)]
    metadata = Metadata(
        dataset=manifest.name,
        release=release,
        licence=" ".join([manifest.licence.text, *(each.licence for each in supplements)]),
        licence_usage=manifest.licence.usage,
        licence_redistribution=manifest.licence.redistribution,
        citation="\n".join(filter(None, citations)),
        completeness="complete" if facts.official and not samples.is_repackaged else "repackaged",
        colour=manifest.colour,
        options=chosen,
        fingerprint="",
        pixel_steps=[],
        counts=[],
        notes=samples.notes,  # this very list, as some come only while the images are read
        **manifest.description(release, samples.columns),
    )
    usual = facts if manifest.has_usual_images(chosen) else None
    size = usual.array_size if usual else None
    return Draft(
        metadata,
        {column.name: column for column in columns},
        samples.excluded,
        None if options.labels_only else download_feed(samples),
        array_shape=(size, size) if size else None,
        manifest=manifest,
        released=usual,
    )


def from_store(store: Store, options: ConvertOptions) -> Draft:
    metadata = store.metadata
    if options.dataset not in (None, metadata.dataset):
        raise FerdataError(f"{store.path} holds {metadata.dataset}, not {options.dataset}.")
    if options.release or options.choices:
        raise FerdataError(
            f"{store.path} holds one release and one choice of its contents. To choose others, "
            "convert the download."
        )
    manifest = manifests.find(metadata.dataset)
    return Draft(
        metadata,
        store.columns,
        store.excluded(),
        None if options.labels_only else stored_feed(store),
        None if store.images is None else (store.images.shape[1], store.images.shape[2]),
        manifest if manifest and metadata.release in manifest.releases else None,
    )


def _read(found: Found, request: Request) -> Samples:
    with np.errstate(over="ignore", invalid="ignore"):
        samples = adapter_of(found.manifest).read(found.parts, request)
    if not samples.ids:
        raise FerdataError(
            f"The labels of {found.manifest.title} list no usable sample. Get them again."
        )
    for path, values in samples.columns.items():
        if values.dtype.kind == "f" and (rows := np.isinf(values).nonzero()[0]).size:
            raise FerdataError(
                f"{samples.ids[rows[0]]} has an infinite number in {path}. "
                "Get its annotations again."
            )
    return samples


def _attributes(manifest: Manifest, samples: Samples, path: str) -> Mapping[str, Any]:
    if path.startswith("samples/"):
        return {}
    facts = manifest.columns[path.replace("/original_", "/")]
    attributes: dict[str, Any] = msgspec.to_builtins(facts)
    if path.endswith("expression"):
        attributes["classes"] = EXPRESSIONS
    if facts.scheme:
        attributes |= manifests.scheme_attributes(samples.columns[path].shape[1])
    if "/original_" in path:
        attributes["description"] += "; not in the pixels of the stored images"
    return attributes | samples.attributes.get(path, {})
