"""What a file will hold, from a download or from another ferdata file."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from ferdata import manifests
from ferdata.adapters import ADAPTERS, Request, Samples
from ferdata.conversion.feeds import download_feed, stored_feed
from ferdata.conversion.options import Options
from ferdata.conversion.survey import Found
from ferdata.conversion.writing import Draft
from ferdata.errors import FerdataError
from ferdata.manifests import Manifest
from ferdata.store import EXPRESSIONS, Column, Metadata, Store, text_array


def from_download(found: Found, release: str, options: Options) -> Draft:
    manifest, facts = found.manifest, found.manifest.releases[release]
    request = Request(
        manifest,
        release,
        options.labels_only,
        options.images,
        options.camera,
        options.machine_labels,
    )
    samples = _read(found, request)
    columns = [Column("samples/id", text_array(samples.ids))]
    columns += [
        Column(path, values, _attributes(manifest, samples, path))
        for path, values in samples.columns.items()
    ]
    supplements = [
        s for s in manifest.supplements.values() if not samples.columns.keys().isdisjoint(s.columns)
    ]
    citations = [
        *manifest.citations,
        facts.citation,
        *(supplement.citation for supplement in supplements),
    ]
    metadata = Metadata(
        dataset=manifest.name,
        release=release,
        licence=" ".join(
            [manifest.licence.text, *(supplement.licence for supplement in supplements)]
        ),
        licence_usage=manifest.licence.usage,
        licence_redistribution=manifest.licence.redistribution,
        citation="\n".join(filter(None, citations)),
        completeness="complete" if facts.official else "repackaged",
        colour=manifest.colour,
        fingerprint="",
        pixel_steps=[],
        counts=[],
        notes=[],
    )
    originals = options.images == "original" and "original" in facts.parts
    size, notes = None if originals else facts.array_size, samples.notes
    feed = None if options.labels_only else download_feed(samples)
    by_name = {column.name: column for column in columns}
    return Draft(
        manifest,
        metadata,
        by_name,
        samples.excluded,
        feed,
        (size, size) if size else None,
        lambda: notes,
    )


def from_store(store: Store, options: Options) -> Draft:
    metadata = store.metadata
    if options.dataset not in (None, metadata.dataset):
        raise FerdataError(f"{store.path} holds {metadata.dataset}, not {options.dataset}.")
    if (
        options.release
        or options.machine_labels
        or (options.images, options.camera) != ("aligned", "left")
    ):
        raise FerdataError(
            f"{store.path} holds one release, camera and set of rows. To choose others, convert the download."
        )
    feed = None if options.labels_only else stored_feed(store)
    shape = None if store.images is None else (store.images.shape[1], store.images.shape[2])
    manifest = manifests.dataset(metadata.dataset)
    return Draft(
        manifest, metadata, store.columns, store.excluded(), feed, shape, lambda: metadata.notes
    )


def _read(found: Found, request: Request) -> Samples:
    with np.errstate(over="ignore", invalid="ignore"):
        samples = ADAPTERS[found.manifest.name].read(found.parts, request)
    if not samples.ids:
        raise FerdataError(
            f"The labels of {found.manifest.title} list no usable sample. Get them again."
        )
    for path, values in samples.columns.items():
        if values.dtype.kind == "f" and (rows := np.isinf(values).nonzero()[0]).size:
            raise FerdataError(
                f"{samples.ids[rows[0]]} has an infinite number in {path}. Get its annotations again."
            )
    return samples


def _attributes(manifest: Manifest, samples: Samples, path: str) -> Mapping[str, Any]:
    if path.startswith("samples/"):
        return {}
    attributes: dict[str, Any] = msgspec.to_builtins(
        manifest.columns[path.replace("/original_", "/")]
    )
    if path.endswith("expression"):
        attributes["classes"] = EXPRESSIONS
    if "/original_" in path:
        attributes["description"] += "; not in the pixels of the stored images"
    return attributes | samples.attributes.get(path, {})
