"""The ferdata file: its schema, writer and reader. docs/format.md is the specification."""

from ferdata.store.opening import is_hdf5
from ferdata.store.reader import Store, verify
from ferdata.store.schema import (
    EXPRESSIONS,
    Array,
    Column,
    Count,
    Metadata,
    Rows,
    fingerprint,
    text_array,
)
from ferdata.store.writer import Writer, writing

__all__ = [
    "EXPRESSIONS",
    "Array",
    "Column",
    "Count",
    "Metadata",
    "Rows",
    "Store",
    "Writer",
    "fingerprint",
    "is_hdf5",
    "text_array",
    "verify",
    "writing",
]
