"""Users' own tables: reading them, and working out what their columns mean."""

from ferdata.own_data.columns import OwnColumns
from ferdata.own_data.labels import own_target
from ferdata.own_data.user_table import TableLike, UserTable, canonical

__all__ = ["OwnColumns", "TableLike", "UserTable", "canonical", "own_target"]
