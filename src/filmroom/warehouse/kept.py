"""The former name of `integrity`."""

from filmroom.warehouse.integrity import older_rows_warnings

__all__ = ["older_rows_warnings"]
