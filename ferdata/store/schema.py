"""What a file holds, and the two digests over it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import h5py
import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from ferdata.work import progress

Array = NDArray[Any]
Rows = NDArray[np.intp]

FORMAT_VERSION = 1
COLUMN_GROUPS = ("samples", "labels", "geometry", "attributes")
EXPRESSIONS = (
    *("neutral", "happiness", "sadness", "surprise", "fear", "disgust", "anger", "contempt"),
    *("none", "uncertain", "non-face"),
)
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
    """The root attributes. Lists are stored as JSON text."""

    dataset: str
    release: str
    licence: str
    licence_usage: str
    licence_redistribution: str
    citation: str
    completeness: Literal["complete", "partial", "repackaged"]
    colour: Literal["grey", "rgb"]
    fingerprint: str
    pixel_steps: list[str]
    counts: list[Count]
    notes: list[str]
    checksum: str = ""


LIST_ATTRIBUTES = ("pixel_steps", "counts", "notes")


@dataclass(frozen=True)
class Column:
    """One value, or one small array, for each sample. Text is UTF-8 of fixed width."""

    path: str
    values: Array
    attrs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.attrs.get("classes", ()))

    def require_sound(self) -> None:
        """Only `verify` can prove a file whole, but damage must not pass for a class or a name."""
        values, names = self.values, self.attrs.get("classes", self.attrs.get("action_units"))
        sound = values.dtype.isnative
        if self.path.startswith("labels/"):
            needs_names = values.ndim > 1 or self.name.endswith(("expression", "compound"))
            sound &= {"label_type", "origin"} <= {*self.attrs} and (
                names is not None or not needs_names
            )
        if names is not None and values.ndim == 1:
            sound &= -1 <= values.min() <= values.max() < len(names)
        elif names is not None:
            sound &= len(names) == values.shape[1]
        if values.dtype.kind == "S" and values.view(np.uint8).max(initial=0) > 127:
            self.array()
        if not sound:
            raise ValueError(f"{self.path} is not what its attributes say")

    def select(self, rows: Array | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def present(self) -> NDArray[np.bool_]:
        """Which rows have a value."""
        kind = self.values.dtype.kind
        known = (
            self.values != b""
            if kind == "S"
            else ~np.isnan(self.values)
            if kind == "f"
            else self.values >= 0
        )
        return np.asarray(known.any(axis=tuple(range(1, known.ndim))))

    def equals(self, text: str) -> NDArray[np.bool_]:
        """Which rows hold this text, or the class of this name."""
        if not self.classes:
            return np.asarray(self.values == text.encode())
        return np.asarray(self.values == (self.classes.index(text) if text in self.classes else -2))

    def categories(self) -> NDArray[np.str_]:
        """Each row as the name of a group: its class, its likeliest class, its decade or its value."""
        values = np.nan_to_num(self.values) if self.values.dtype.kind == "f" else self.values
        if self.classes:
            return np.asarray(
                np.array(self.classes)[values if values.ndim == 1 else values.argmax(1)]
            )
        if values.dtype.kind != "f":
            return self.array().astype(str)
        decades, inverse = np.unique(values // 10 * 10, return_inverse=True)
        return np.asarray(np.array([f"{start:g}-{start + 9:g}" for start in decades], str)[inverse])

    def array(self, rows: Array | slice = slice(None)) -> Array:
        """A copy of some values as users get them, with text as `str`."""
        values = self.values[rows]
        if values.dtype.kind != "S":
            return np.array(values) if isinstance(rows, slice) else values
        codes = np.ascontiguousarray(values).view(np.uint8)
        if codes.max(initial=0) > 127:
            return np.strings.decode(values, "utf-8")
        return codes.astype(np.uint32).view(
            f"U{values.itemsize}"
        )  # ten times as quick as astype(str)


def text_array(texts: Iterable[str]) -> NDArray[np.bytes_]:
    return np.array([text.encode(errors="backslashreplace") for text in texts], dtype=np.bytes_)


def fingerprint(columns: Mapping[str, Column]) -> str:
    """Names the samples and their released labels, whatever the packing, the storage and the pixels."""
    digest = hashlib.sha256(b"\n".join(columns["id"].values.tolist()))
    if "partition" in columns:
        digest.update(b"\npartition\n" + b"\n".join(columns["partition"].values.tolist()))
    for name, column in sorted(columns.items()):
        if column.path.startswith("labels/") and not column.attrs.get("supplement"):
            digest.update(
                f"\n{name}\n".encode()
                + np.nan_to_num(column.values, nan=-9).astype("<f4").tobytes()
            )
    return f"sha256:{digest.hexdigest()}"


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
    plain = {
        key: value if isinstance(value, str) else value.tolist()
        for key, value in node.attrs.items()
    }
    json.dumps(plain, ensure_ascii=False).encode()  # refuses what is no text or number
    return plain


def _canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
