"""What a file says of itself, and the digests over it."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal

import h5py
import msgspec
import numpy as np
import xxhash

from ferdata.progress import progress
from ferdata.store.columns import Array, Column

FORMAT_VERSION = 1
COLUMN_GROUPS = ("samples", "labels", "geometry", "attributes")
JSON_ATTRIBUTES = ("main_labels", "options", "pixel_steps", "counts", "notes")
UNSTATED = "unstated"
_SLAB_BYTES = 4 << 20


class Count(msgspec.Struct, frozen=True):
    """A count in this copy beside the published one."""

    what: str
    found: int
    published: int
    explained: int = 0  # how far short it may fall through samples that no copy has

    @property
    def agrees(self) -> bool:
        return 0 <= self.published - self.found <= self.explained


class Metadata(msgspec.Struct, frozen=True, kw_only=True):
    """A file's root attributes. docs/format.md defines each."""

    dataset: str
    release: str
    title: str = ""
    release_title: str = ""
    licence: str
    licence_usage: str
    licence_redistribution: str
    citation: str
    bibtex: str = ""
    completeness: Literal["complete", "partial", "repackaged", "own"]
    colour: Literal["grey", "rgb"]
    main_labels: list[str] = []
    options: dict[str, str] = {}
    pixel_steps: list[str]
    counts: list[Count]
    notes: list[str]
    fingerprint: str
    labels_checksum: str = ""
    checksum: str = ""

    @classmethod
    def of_own_data(cls, name: str, main_labels: list[str]) -> Metadata:
        """With nothing stated but these."""
        return cls(
            dataset=name,
            release="own",
            title=name,
            release_title="your own data",
            licence=UNSTATED,
            licence_usage=UNSTATED,
            licence_redistribution=UNSTATED,
            citation="",
            completeness="own",
            colour="rgb",
            main_labels=main_labels,
            pixel_steps=[],
            counts=[],
            notes=[],
            fingerprint="",
        )


class ExportedColumn(msgspec.Struct, frozen=True):
    path: str
    dtype: str  # NumPy's name, or "text"
    attrs: dict[str, Any]


class Exported(msgspec.Struct, frozen=True):
    """What an export says of the file that it came from, so that it can be converted back."""

    metadata: Metadata
    columns: dict[str, ExportedColumn]
    array_shape: list[int] | None


def fingerprint(columns: Mapping[str, Column]) -> str:
    """Names the samples and their released labels, whatever the packing, storage and pixels."""
    released = {name: column for name, column in columns.items() if not column.is_added}
    digest = hashlib.sha256(b"\n".join(released["id"].values.tolist()))
    if "partition" in released:
        digest.update(b"\npartition\n" + b"\n".join(released["partition"].values.tolist()))
    for name, column in sorted(released.items()):
        if column.group == "labels" and not column.attrs.get("supplement"):
            values = np.nan_to_num(column.values, nan=-9).astype("<f4")
            digest.update(f"\n{name}\n".encode() + values.tobytes())
    return f"sha256:{digest.hexdigest()}"


def labels_checksum(columns: Mapping[str, Column]) -> str:
    """Covers all that a protocol can read, and is quick enough to check on every split."""
    digest = xxhash.xxh3_128()
    for name, column in sorted(columns.items()):
        if column.group != "geometry" and name != "image_hash":
            digest.update(_canonical([name, column.classes, column.is_added]))
            digest.update(np.ascontiguousarray(column.values).view(np.uint8).data)
    return f"xxh3-128:{digest.hexdigest()}"


def trimmed(texts: Array) -> Array:
    """As narrow as the longest text allows, which is how a file holds them."""
    width = max(int(np.strings.str_len(texts).max(initial=0)), 1)
    return texts.astype(f"S{width}", copy=False)


def checksum(file: h5py.File) -> str:
    """Covers every dataset and every attribute but itself."""
    names: list[str] = []
    file.visit(names.append)
    datasets = [file[name] for name in sorted(names) if isinstance(file[name], h5py.Dataset)]
    digest = xxhash.xxh3_128(_canonical({**attributes(file), "checksum": ""}))
    with progress("Checksum", sum(dataset.nbytes for dataset in datasets), "B") as bar:
        for dataset in datasets:
            digest.update(
                _canonical([dataset.name, dataset.dtype.str, dataset.shape, attributes(dataset)])
            )
            step = max(_SLAB_BYTES * len(dataset) // max(dataset.nbytes, 1), 1)
            for start in range(0, len(dataset), step):
                slab = dataset[start : start + step]
                digest.update(slab)
                bar.update(slab.nbytes)
    return f"xxh3-128:{digest.hexdigest()}"


def attributes(node: h5py.HLObject) -> dict[str, Any]:
    for key in node.attrs:
        # h5py crashes on the type that one flipped bit makes of text.
        if (dtype := node.attrs.get_id(key).dtype).hasobject and not h5py.check_string_dtype(dtype):
            raise ValueError(f"the attribute {key} of {node.name} is of no known type")
    plain = {}
    for key, value in node.attrs.items():
        plain[key] = value if isinstance(value, str) else value.tolist()
    json.dumps(plain, ensure_ascii=False).encode()  # refuses what is no text or number
    return plain


def _canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
