"""A column: its values, and what its attributes say of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = NDArray[np.intp]

_TEXTS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Column:
    """One value, or one small array, for each sample. Text is UTF-8 of fixed width."""

    path: str
    values: Array
    attrs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def group(self) -> str:
        return self.path.partition("/")[0]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of its codes, or of its second axis."""
        if "action_units" in self.attrs:
            return tuple(f"AU{unit}" for unit in self.attrs["action_units"])
        return tuple(self.attrs.get("classes", ()))

    @property
    def is_text(self) -> bool:
        return self.values.dtype.kind == "S"

    @property
    def is_added(self) -> bool:
        """Whether a user attached it, so that it is no part of the release."""
        return bool(self.attrs.get("added"))

    @property
    def is_in_stored_pixels(self) -> bool:
        """Whether it holds positions in the images as they are stored."""
        return self.group == "geometry" and not self.name.startswith("original_")

    def require_sound(self) -> None:
        """Only `verify` can show a file whole, but damage must not pass for a class or a name."""
        values, names = self.values, self.classes
        sound = values.dtype.isnative
        if self.group == "labels":
            sound &= "label_type" in self.attrs and "origin" in self.attrs
            needs_names = values.ndim > 1 or self.name.endswith(("expression", "compound"))
            sound &= bool(names) or not needs_names
        if names and values.ndim == 1:
            sound &= -1 <= values.min() <= values.max() < len(names)
        elif names:
            sound &= len(names) == values.shape[1]
        if "mirror" in self.attrs:
            sound &= sorted(self.attrs["mirror"]) == list(range(values.shape[1]))
        if "anchors" in self.attrs:
            sound &= len(self.attrs["anchors"]) == values.shape[1]
            sound &= set(self.attrs["anchors"]) >= set(range(5))
        if self.is_text and values.view(np.uint8).max(initial=0) > 127:
            self.array()  # fails on what is no UTF-8
        if not sound:
            raise ValueError(f"{self.path} is not what its attributes say")

    def select(self, rows: Array | slice) -> Column:
        return replace(self, values=self.values[rows])

    def present(self) -> NDArray[np.bool_]:
        """Which rows have a value."""
        if self.is_text:
            known = self.values != b""
        elif self.values.dtype.kind == "f":
            known = ~np.isnan(self.values)
        else:
            known = self.values >= 0
        return np.asarray(known.any(axis=tuple(range(1, known.ndim))))

    def equals(self, text: str) -> NDArray[np.bool_]:
        """Which rows hold this text, or the class of this name."""
        if not self.classes:
            return np.asarray(self.values == text.encode())
        if text not in self.classes:
            return np.zeros(len(self.values), bool)
        return np.asarray(self.values == self.classes.index(text))

    def groups(self) -> NDArray[np.str_]:
        """Each row as the name of a group: its class, its likeliest class, its value or its bin."""
        values = np.nan_to_num(self.values) if self.values.dtype.kind == "f" else self.values
        if self.classes:
            names = np.array(self.classes)[values if values.ndim == 1 else values.argmax(1)]
        elif values.dtype.kind == "f":
            names = _bins(values)
        else:
            names = self.array().astype(str)
        return np.where(self.present(), names, "")

    def array(self, rows: Array | slice = slice(None)) -> Array:
        """A copy of some values as users get them, with text as `str`."""
        values = self.values[rows]
        if not self.is_text:
            return np.array(values) if isinstance(rows, slice) else values
        codes = np.ascontiguousarray(values).view(np.uint8)
        if codes.max(initial=0) > 127:
            return np.strings.decode(values, "utf-8")
        return codes.astype(np.uint32).view(f"U{values.itemsize}")  # ten times astype(str)'s speed


def text_array(texts: Iterable[str]) -> NDArray[np.bytes_]:
    encoded = (text.encode(errors="backslashreplace") for text in texts)
    blocks = [np.array([], np.bytes_)]
    while block := list(islice(encoded, _TEXTS_AT_ONCE)):  # a list of all would be far larger
        blocks.append(np.array(block, np.bytes_))
    return np.concatenate(blocks)


def _bins(values: Array) -> NDArray[np.str_]:
    """Bins as wide as a power of ten: ages by decade, and probabilities by tenths."""
    largest = float(np.abs(values).max(initial=0)) or 1
    width = 10.0 ** (np.ceil(np.log10(largest / 2)) - 1)  # up to twenty bins
    starts, bin_of = np.unique(np.floor(values / width + 1e-6) * width, return_inverse=True)
    if width >= 10:
        names = [f"{start:g}-{start + width - 1:g}" for start in starts]
    else:
        names = [f"{start:g} to {start + width:g}" for start in starts]
    return np.asarray(np.array(names, str)[bin_of])
