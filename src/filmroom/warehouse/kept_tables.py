"""The former name of `table_copies`."""

from filmroom.warehouse.table_copies import TABLES_FOLDER
from filmroom.warehouse.table_copies import TableCopies as KeptTables

__all__ = ["TABLES_FOLDER", "KeptTables"]
