"""The lab in a browser: for its owner by `filmroom view`, and for a team by `filmroom serve`."""

from filmroom.web.local import viewing
from filmroom.web.team import TeamPages

__all__ = ["TeamPages", "viewing"]
