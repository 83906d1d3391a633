"""The browser replay viewer: static files that draw plain data and ask nothing of other hosts."""

from filmroom.viewer.page import content_policy, folder_of, single_page

__all__ = ["content_policy", "folder_of", "single_page"]
