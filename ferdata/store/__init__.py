"""The ferdata file: its schema, writer and reader. docs/format.md is the specification."""

from ferdata.store.columns import Array, Column, Rows, text_array
from ferdata.store.opening import is_ferdata_file, is_hdf5
from ferdata.store.reader import Store, open_store, verify
from ferdata.store.schema import (
    UNSTATED,
    Count,
    Exported,
    ExportedColumn,
    Metadata,
    fingerprint,
    labels_checksum,
    trimmed,
)
from ferdata.store.writer import Writer, writing

__all__ = [
    "UNSTATED",
    "Array",
    "Column",
    "Count",
    "Exported",
    "ExportedColumn",
    "Metadata",
    "Rows",
    "Store",
    "Writer",
    "fingerprint",
    "is_ferdata_file",
    "is_hdf5",
    "labels_checksum",
    "open_store",
    "text_array",
    "trimmed",
    "verify",
    "writing",
]
