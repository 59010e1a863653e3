"""Rows with labels, over one file or several. No pixels are needed."""

from ferdata.table.table import Table, numbered
from ferdata.table.target import Kind, Target

__all__ = ["Kind", "Table", "Target", "numbered"]
